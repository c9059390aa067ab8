"""The steps from corpora to a model's vocabulary and TFRecords."""

from collections.abc import Generator
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.steps import Step, Surroundings
from corpusmill.corpora.paths import find_files
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.pretraining.data_settings import Casing, Data, Instances, Sharding, Vocabulary


class VocabularySource(NamedTuple):
    """A vocabulary that a model must use. Give one of the two."""

    raw: str | None = None
    """A user's file, from the working folder."""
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
    documents = f"{home}/data/documents.jsonl.zst"
    paths = DataPaths(
        shards=[f"{home}/data/train/{shard:05d}.tfrecord" for shard in range(model.shards)],
        evaluation={corpus: f"{home}/data/eval/{corpus}.tfrecord" for corpus in model.held_out},
        vocab=f"{home}/data/vocab.txt",
        unigrams=f"{home}/data/unigrams.json",
    )
    given = vocabulary or VocabularySource(raw=model.vocab)
    yield data_step(home, model, revision=1, settings={}, outputs={"documents": "documents.jsonl.zst"})
    yield Step(
        name=f"{home}/vocab",
        script="pretraining/vocab.py",
        revision=1,
        settings=model.part(Casing if any(given) else Vocabulary),
        raw={"vocab": _given_vocabulary(home, given.raw, around)} if given.raw else {},
        inputs={"documents": [documents]} | ({"vocab": [given.result]} if given.result else {}),
        outputs={"vocab": paths.vocab, "unigrams": paths.unigrams},
    )
    for shard, path in enumerate(paths.shards):
        yield Step(
            name=f"{home}/shard/{shard:05d}",
            script="pretraining/shard.py",
            revision=1,
            settings=model.part(Instances, Sharding) | {"seed": model.seed, "shard": shard},
            inputs={"documents": [documents], "vocab": [paths.vocab]},
            outputs={"records": path},
        )
    for corpus, path in paths.evaluation.items():
        yield Step(
            name=f"{home}/eval/{corpus}",
            script="pretraining/eval_set.py",
            revision=1,
            settings=model.part(Instances),
            inputs={"documents": records_of([corpus]), "vocab": [paths.vocab]},
            outputs={"records": path},
        )
    return paths


def _given_vocabulary(home: str, path: str, around: Surroundings) -> list[str]:
    key = f"{home.replace('/', '.', 1)}.vocab"
    files = find_files([path], key, around.results)
    if len(files) > 1:
        raise UserError(f"{key}: {path} stands for {len(files)} files. Name the one vocab.txt.")
    return files
