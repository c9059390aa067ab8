"""The steps from corpora to a model's vocabulary and TFRecords."""

from collections.abc import Generator, Iterator
from math import ceil
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.corpora.paths import at_home, find_files
from corpusmill.corpora.settings import KINDS
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.pretraining.data.plain_settings import spelt_out
from corpusmill.pretraining.data.settings import (
    SUPPLIED,
    Casing,
    Cutting,
    Data,
    Instances,
    Masking,
    Sharding,
    Vocabulary,
)

# Each part of the text leaves a file for each shard, so parts must be far fewer than shards.
SHARDS_PER_PART, MOST_PARTS = 16, 32
TOKENIZER_FILES = ("vocab.txt", "tokenizer.json", "tokenizer_config.json")


class VocabularySource(NamedTuple):
    """A vocabulary that a model must use. Give one of the two."""

    raw: str | None = None
    """A user's file or transformers folder, from the working folder."""
    result: str | None = None
    """Another step's output, from the results folder: a file, or a transformers folder."""


class DataPaths(NamedTuple):
    """From the results folder."""

    shards: list[str]
    evaluation: dict[str, str]
    """The records of each dev and test corpus."""
    vocab: str
    unigrams: str


def data_steps(
    home: str, model: Data, around: Surroundings, vocabulary: VocabularySource | None = None
) -> Generator[Step, None, DataPaths]:
    """`vocabulary` takes the place of the entry's `vocab`."""
    key, documents = f"{home.replace('/', '.', 1)}.vocab", f"{home}/data/documents.jsonl.zst"
    paths = DataPaths(
        shards=[f"{home}/data/train/{shard:05d}.tfrecord" for shard in range(model.shards)],
        evaluation={corpus: f"{home}/data/eval/{corpus}.tfrecord" for corpus in model.held_out},
        vocab=f"{home}/data/vocab.txt",
        unigrams=f"{home}/data/unigrams.json",
    )
    given = vocabulary or VocabularySource(raw=model.vocab)
    formats = {name: around.corpora[name].settings["format"] for name in (*model.train, *model.held_out)}
    if not any(given) and (supplied := [name for name, form in formats.items() if KINDS[form] == SUPPLIED]):
        raise UserError(f"{key}: '{supplied[0]}' holds ids, not text. Give the vocab.txt that they are from.")

    yield data_step(
        home,
        model,
        revision=2,
        settings={"model_type": model.model_type, "formats": [formats[name] for name in model.train]},
        outputs={"documents": "documents.jsonl.zst"},
    )
    yield Step(
        name=f"{home}/vocab",
        script="pretraining/vocab.py",
        revision=2,
        settings=spelt_out(model, Casing if any(given) else Vocabulary),
        raw={"vocab": _vocabulary_files(given.raw, key, around)} if given.raw else {},
        inputs={"vocab": [given.result]} if given.result else {} if given.raw else {"documents": [documents]},
        outputs={"vocab": paths.vocab},
    )
    yield from _shard_steps(home, model, documents, paths)
    for corpus, path in paths.evaluation.items():
        yield Step(
            name=f"{home}/eval/{corpus}",
            script="pretraining/eval_set.py",
            revision=3,
            settings=spelt_out(model, Instances) | {"format": formats[corpus]},
            inputs={"documents": records_of([corpus]), "vocab": [paths.vocab]},
            outputs={"records": path},
        )
    return paths


def _shard_steps(home: str, model: Data, documents: str, paths: DataPaths) -> Iterator[Step]:
    """Each part of the text is tokenised once and scattered over all shards. A shard reads only its own."""
    parts = [f"{part:05d}" for part in range(min(ceil(model.shards / SHARDS_PER_PART), MOST_PARTS))]
    shards = [f"{shard:05d}" for shard in range(model.shards)]
    cuts = f"{home}/data/cuts"
    texts = {part: f"{cuts}/{part}/documents.jsonl.zst" if parts[1:] else documents for part in parts}
    if parts[1:]:
        yield Step(
            name=f"{home}/deal",
            script="pretraining/deal.py",
            revision=1,
            inputs={"documents": [documents]},
            outputs=texts,
        )
    for index, part in enumerate(parts):
        counts = {"counts": f"{cuts}/{part}/unigrams.json"} if parts[1:] else {"unigrams": paths.unigrams}
        yield Step(
            name=f"{home}/cut/{part}",
            script="pretraining/cut.py",
            revision=3,
            settings=spelt_out(model, Cutting, Sharding) | {"seed": model.seed, "part": index},
            inputs={"documents": [texts[part]], "vocab": [paths.vocab]},
            outputs=counts | {shard: f"{cuts}/{part}/{shard}.runs" for shard in shards},
        )
    if parts[1:]:
        yield Step(
            name=f"{home}/unigrams",
            script="pretraining/unigrams.py",
            revision=1,
            inputs={"counts": [f"{cuts}/{part}/unigrams.json" for part in parts], "vocab": [paths.vocab]},
            outputs={"unigrams": paths.unigrams},
        )
    for index, shard in enumerate(shards):
        yield Step(
            name=f"{home}/shard/{shard}",
            script="pretraining/shard.py",
            revision=3,
            settings=spelt_out(model, Masking) | {"seed": model.seed, "shard": index, "shards": model.shards},
            inputs={"runs": [f"{cuts}/{part}/{shard}.runs" for part in parts], "vocab": [paths.vocab]},
            outputs={"records": paths.shards[index]},
        )


def _vocabulary_files(path: str, key: str, around: Surroundings) -> list[str]:
    files = find_files([path], key, around.results)
    if len(files) > 1 and at_home(path).is_dir():
        inside = [file for file in files if Path(file).parent.samefile(at_home(path))]
        if tokenizer := [file for file in inside if Path(file).name in TOKENIZER_FILES]:
            return tokenizer
    if len(files) > 1:
        raise UserError(f"{key}: {path} stands for {len(files)} files. Name the one vocab.txt.")
    return files
