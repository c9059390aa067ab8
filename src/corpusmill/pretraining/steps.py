"""The steps from records to a scored model, and those that find the model to start from."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from corpusmill.core.hub import fetch_step, require_hub_name
from corpusmill.core.model_folders import model_files
from corpusmill.core.settings import Training
from corpusmill.core.steps.step import Step, Surroundings, score_step
from corpusmill.corpora.paths import at_home, portable
from corpusmill.pretraining.data.settings import Casing, Layout, Masking, ModelType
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
    best = f"{home}/best"
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}
    reading = Masking if model.model_type == "electra" else Layout  # ELECTRA masks as it reads.

    origin = _find_origin(home, model, around)
    yield from origin.fetches
    shards, records, vocab, unigrams = yield from data_steps(home, model, around, origin.vocabulary)
    if model.model and model.model not in around.models:
        yield Step(
            name=f"{home}/check",
            script="pretraining/check.py",
            revision=1,
            settings=model.part(Architecture, Start, Layout) | {"seed": model.seed},
            inputs=origin.inputs | {"vocab": [vocab]},
            raw=origin.raw,
            outputs={"check": f"{home}/data/model.json"},
        )
    yield Step(
        name=f"{home}/train",
        script="pretraining/train.py",
        revision=2,
        stage="train",
        environment="tensorflow",
        threads=model.threads,
        workers=model.workers,
        settings=model.part(Training, Architecture, Start, Updating, Casing, reading),
        inputs=origin.inputs | {"train": shards, "dev": [records[model.dev]], "vocab": [vocab]},
        raw=origin.raw,
        outputs={"best": best},
    )
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/predict/{corpus}",
            script="pretraining/predict.py",
            revision=2,
            stage="score",
            environment="tensorflow",
            settings=model.part(reading) | {"device": model.device},
            inputs={"model": [best], "records": [records[corpus]]},
            outputs={"predictions": predictions[corpus]},
        )
    yield score_step(
        home,
        model.splits,
        predictions,
        revision=2,
        settings=model.part(ModelType),
        inputs={"unigrams": [unigrams]},
    )


def _find_origin(home: str, model: Pretraining, around: Surroundings) -> Origin:
    if not (name := model.model):
        return Origin()
    if name in around.models:
        # Its vocabulary is there before it is trained, so this entry's records need not wait.
        vocabulary = VocabularySource(result=f"{name}/data/vocab.txt")
        return Origin({"model": [f"{name}/best"]}, vocabulary=vocabulary)
    origin = Origin()
    origin.vocabulary = _add_outside(origin, home, "model", name, model.model_revision, around)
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
