"""The steps from transcribed audio to a scored Jasper model."""

import os
from collections.abc import Iterator

from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Training
from corpusmill.core.steps import Step, Surroundings, score_step
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.speech.settings import Architecture, Checking, Features, Masking, Speech


def steps(home: str, model: Speech, around: Surroundings) -> Iterator[Step]:
    manifest, labels, best = f"{home}/data/train.jsonl", f"{home}/data/labels.json", f"{home}/best"
    train = f"{home}/data/features"
    features = {corpus: f"{home}/data/eval/{corpus}" for corpus in model.held_out}
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}

    outputs = {"train": "train.jsonl", "labels": "labels.json"}
    # The manifest's paths lead from the results to the audio, so they change if only one of the two moves.
    settings = model.part(Checking) | {"working_folder": os.path.relpath(".", around.results.resolve())}
    yield data_step(home, model, revision=1, settings=settings, outputs=outputs)
    yield Step(
        name=f"{home}/features",
        script="speech/features.py",
        revision=1,
        settings=model.part(Features),
        inputs={"manifest": [manifest]},
        outputs={"features": train},
    )
    yield Step(
        name=f"{home}/train",
        script="speech/train.py",
        revision=1,
        stage="train",
        environment="mindspore",
        threads=model.threads,
        settings=model.part(Training, Architecture, Optimizer, Masking),
        inputs={"train": [train], "dev": [features[model.dev]], "labels": [labels]},
        outputs={"best": best},
    )
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/eval/{corpus}",
            script="speech/eval_set.py",
            revision=1,
            settings=model.part(Features),
            inputs={"records": records_of([corpus])},
            outputs={"features": features[corpus]},
        )
        yield Step(
            name=f"{home}/predict/{corpus}",
            script="speech/predict.py",
            revision=1,
            stage="score",
            environment="mindspore",
            settings={"device": model.device},
            inputs={"model": [best], "features": [features[corpus]]},
            outputs={"predictions": predictions[corpus]},
        )
    yield score_step(home, model.splits, predictions, revision=1, inputs={"manifest": [manifest]})
