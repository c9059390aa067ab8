"""The steps from documents to a scored BERT."""

from collections.abc import Iterator

from corpusmill.core.errors import UserError
from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Training
from corpusmill.core.steps import Step, Surroundings, score_step
from corpusmill.corpora.paths import find_files
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.pretraining.settings import (
    Architecture,
    Casing,
    Instances,
    Layout,
    Pretraining,
    Sharding,
    Start,
    Vocabulary,
)


def steps(home: str, model: Pretraining, around: Surroundings) -> Iterator[Step]:
    documents, best = f"{home}/data/documents.jsonl.zst", f"{home}/best"
    vocab, unigrams = f"{home}/data/vocab.txt", f"{home}/data/unigrams.json"
    shards = [f"{home}/data/train/{shard:05d}.tfrecord" for shard in range(model.shards)]
    records = {corpus: f"{home}/data/eval/{corpus}.tfrecord" for corpus in model.held_out}
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}

    yield data_step(home, model, revision=1, settings={}, outputs={"documents": "documents.jsonl.zst"})
    yield Step(
        name=f"{home}/vocab",
        script="pretraining/vocab.py",
        revision=1,
        settings=model.part(Casing if model.vocab else Vocabulary),
        raw={"vocab": _given_vocabulary(home, model.vocab, around)} if model.vocab else {},
        inputs={"documents": [documents]},
        outputs={"vocab": vocab, "unigrams": unigrams},
    )
    for shard, path in enumerate(shards):
        yield Step(
            name=f"{home}/shard/{shard:05d}",
            script="pretraining/shard.py",
            revision=1,
            settings=model.part(Instances, Sharding) | {"seed": model.seed, "shard": shard},
            inputs={"documents": [documents], "vocab": [vocab]},
            outputs={"records": path},
        )
    yield Step(
        name=f"{home}/train",
        script="pretraining/train.py",
        revision=1,
        stage="train",
        environment="tensorflow",
        threads=model.threads,
        settings=model.part(Training, Architecture, Start, Optimizer, Layout, Casing),
        inputs={"train": shards, "dev": [records[model.dev]], "vocab": [vocab]},
        outputs={"best": best},
    )
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/eval/{corpus}",
            script="pretraining/eval_set.py",
            revision=1,
            settings=model.part(Instances),
            inputs={"documents": records_of([corpus]), "vocab": [vocab]},
            outputs={"records": records[corpus]},
        )
        yield Step(
            name=f"{home}/predict/{corpus}",
            script="pretraining/predict.py",
            revision=1,
            stage="score",
            environment="tensorflow",
            settings=model.part(Architecture, Layout) | {"device": model.device},
            inputs={"model": [best], "records": [records[corpus]]},
            outputs={"predictions": predictions[corpus]},
        )
    yield score_step(home, model.splits, predictions, revision=1, inputs={"unigrams": [unigrams]})


def _given_vocabulary(home: str, path: str, around: Surroundings) -> list[str]:
    key = f"{home.replace('/', '.', 1)}.vocab"
    files = find_files([path], key, around.results)
    if len(files) > 1:
        raise UserError(f"{key}: {path} stands for {len(files)} files. Name the one vocab.txt.")
    return files
