"""The steps from transcribed audio to a scored Jasper model."""

from collections.abc import Iterator

from corpusmill.core.settings import Training
from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.speech.data.steps import Prepared, prepare
from corpusmill.speech.evaluate.steps import decoding_steps
from corpusmill.speech.model.pretrained import find_pretrained
from corpusmill.speech.settings import Architecture, Learning, Masking, Speech


def steps(home: str, model: Speech, around: Surroundings) -> Iterator[Step]:
    if not model.trains:
        model = model.model_copy(update={"train": []})
    data, best = prepare(home, model, around), f"{home}/best"
    yield from data.steps
    yield _best_step(home, model, around, data, best)
    yield from decoding_steps(home, model, data, best, around.results)


def _best_step(home: str, model: Speech, around: Surroundings, data: Prepared, best: str) -> Step:
    """One name serves a model that is trained and one that is only copied, as one rule makes `best`."""
    inputs, raw = ({"pretrained": paths} if paths else {} for paths in find_pretrained(home, model, around))
    if not model.trains:
        return Step(
            name=f"{home}/train",
            script="speech/adopt.py",
            revision=1,
            stage="derive",
            inputs=inputs,
            raw=raw,
            outputs={"best": best},
        )
    assert model.dev
    assert data.labels
    return Step(
        name=f"{home}/train",
        script="speech/train.py",
        revision=3,
        stage="train",
        environment="mindspore",
        threads=model.threads,
        workers=model.workers,
        settings=model.part(Training, Architecture, Learning, Masking),
        inputs={"train": data.train, "dev": [data.evaluation[model.dev]], "labels": [data.labels], **inputs},
        raw=raw,
        outputs={"best": best},
    )
