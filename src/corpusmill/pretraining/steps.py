"""The steps from documents to a scored BERT."""

from collections.abc import Iterator

from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Training
from corpusmill.core.steps import Step, Surroundings, score_step
from corpusmill.pretraining.data_settings import Casing, Layout
from corpusmill.pretraining.data_steps import data_steps
from corpusmill.pretraining.settings import Architecture, Pretraining, Start


def steps(home: str, model: Pretraining, around: Surroundings) -> Iterator[Step]:
    best = f"{home}/best"
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}

    shards, records, vocab, unigrams = yield from data_steps(home, model, around)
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
