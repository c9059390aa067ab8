"""The steps from records to a scored model, and those that find the model to start from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.hub import fetch_step, require_hub_name
from corpusmill.core.model_folders import DESCRIPTIONS, model_files
from corpusmill.core.settings import Training
from corpusmill.core.steps.kinds import new_step, scoring
from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.corpora.paths import at_home, portable
from corpusmill.corpora.settings import KINDS
from corpusmill.pretraining.choosing import Choosing
from corpusmill.pretraining.data.checkpoint_tokenizer import has_own_tokenizer
from corpusmill.pretraining.data.settings import SUPPLIED, Casing, Layout, LongPhase, Masking, ModelType
from corpusmill.pretraining.data.steps import VocabularySource, data_steps
from corpusmill.pretraining.model.shapes import GENERATOR
from corpusmill.pretraining.settings import Architecture, Pretraining, Start, Updating


@dataclass
class Origin:
    """What an entry starts from, as its steps take it: other steps' outputs, and the user's own files."""

    inputs: dict[str, list[str]] = field(default_factory=dict)
    raw: dict[str, list[str]] = field(default_factory=dict)
    fetches: list[Step] = field(default_factory=list)
    vocabulary: VocabularySource | None = None


def steps(home: str, model: Pretraining, around: Surroundings) -> Iterator[Step]:
    reading = Masking if model.model_type == "electra" else Layout  # ELECTRA masks as it reads.

    model = _with_fixed_records(home, model, around)
    origin = _find_origin(home, model, around)
    yield from origin.fetches
    shards, records, vocab, unigrams, long = yield from data_steps(home, model, around, origin.vocabulary)
    if model.model and model.model not in around.models:
        settings = model.part(Architecture, Start, Layout, LongPhase, Choosing) | {"seed": model.seed}
        inputs = origin.inputs | {"vocab": [vocab]}
        yield new_step("check_checkpoint", home, settings=settings, inputs=inputs, raw=origin.raw)
    if model.trains:
        assert model.dev
        train = new_step(
            "train_encoder",
            home,
            "trained",
            threads=model.threads,
            workers=model.workers,
            settings=model.part(Training, Architecture, Start, Updating, Casing, LongPhase, reading)
            | model.part(Choosing)
            | model.mixing,
            inputs=origin.inputs
            | {"train": shards, "dev": [records[model.dev]], "vocab": [vocab]}
            | ({"long": long} if long else {}),
            raw=origin.raw,
        )
    else:
        settings = model.part(Architecture, Start, Casing, Layout)
        settings |= {"seed": model.seed, "dropout": model.dropout, "device": "cpu"}
        inputs = origin.inputs | {"vocab": [vocab]}
        train = new_step("train_encoder", home, "given", settings=settings, inputs=inputs, raw=origin.raw)
    predict = {
        corpus: new_step(
            "predict_masked_words",
            home,
            corpus=corpus,
            settings=model.part(reading) | {"device": model.device},
            inputs={"model": [train.output], "records": [records[corpus]]},
        )
        for corpus in model.held_out
    }
    yield from (train, *predict.values())
    settings, inputs = scoring(model.splits, predict, **model.part(ModelType))
    inputs |= {"unigrams": [unigrams]} if unigrams else {"vocab": [vocab]}
    yield new_step("score_masked_words", home, settings=settings, inputs=inputs)


def _with_fixed_records(home: str, model: Pretraining, around: Surroundings) -> Pretraining:
    """Supplied records cannot be cut to another length, so with them `full` does without its long phase."""
    supplied = [name for name in model.train if KINDS.get(around.contents[name].format) == SUPPLIED]
    if not (supplied and model.long_seq_length):
        return model
    if model.preset != "full":
        raise UserError(
            f"{home.replace('/', '.', 1)}.long_seq_length: the records of '{supplied[0]}' have one length. "
            "Remove this key, and train on longer ones in a second entry that has this one as its `model`."
        )
    return model.model_copy(update=dict.fromkeys(LongPhase.model_fields))


def _find_origin(home: str, model: Pretraining, around: Surroundings) -> Origin:
    if not (name := model.model):
        return Origin()
    if name in around.models:
        # Its vocabulary is there before it is trained, so this entry's records need not wait.
        vocabulary = VocabularySource(result=f"{name}/data/vocab.txt")
        return Origin({"model": [f"{name}/best"]}, vocabulary=vocabulary)
    origin = Origin()
    origin.vocabulary = _add_outside(origin, home, "model", name, model.model_revision, around)
    if "model" in origin.raw and has_own_tokenizer(at_home(name), model.lowercase):
        described = [file for file in origin.raw["model"] if any(map(Path(file).match, DESCRIPTIONS))]
        origin.vocabulary = VocabularySource(raw=name, own=described)
    within = at_home(name) / GENERATOR
    if generator := model.generator or (model.model_type == "electra" and within.is_dir() and str(within)):
        _add_outside(origin, home, "generator", generator, None, around)
    return origin


def _add_outside(
    origin: Origin, home: str, key: str, name: str, revision: str | None, around: Surroundings
) -> VocabularySource:
    """Add a folder or a hub model to `origin`. Returns where its tokenizer is."""
    where = f"{home.replace('/', '.', 1)}.{key}"
    if (folder := at_home(name)).is_dir():
        origin.raw[key] = list(map(portable, model_files(folder, f"{where}: {name}")))
        return VocabularySource(raw=name)
    require_hub_name(name, where, ("pretraining",), (other for other in around.models if other != home))
    origin.fetches.append(fetch := fetch_step(name, revision))
    origin.inputs[key] = [fetch.name]
    return VocabularySource(result=fetch.name)
