"""The steps from transcribed audio to a scored Jasper model."""

from collections.abc import Iterator

from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Training
from corpusmill.core.steps import Step, Surroundings
from corpusmill.speech.data_steps import prepare
from corpusmill.speech.decoding_steps import decoding_steps
from corpusmill.speech.settings import Architecture, Masking, Speech


def steps(home: str, model: Speech, around: Surroundings) -> Iterator[Step]:
    data, best = prepare(home, model, around), f"{home}/best"
    yield from data.steps
    yield Step(
        name=f"{home}/train",
        script="speech/train.py",
        revision=1,
        stage="train",
        environment="mindspore",
        threads=model.threads,
        settings=model.part(Training, Architecture, Optimizer, Masking),
        inputs={"train": data.train, "dev": [data.evaluation[model.dev]], "labels": [data.labels]},
        outputs={"best": best},
    )
    yield from decoding_steps(home, model, data, best, around.results)
