"""The steps from transcribed audio to a scored Jasper model, or to a scored public one."""

from collections.abc import Iterator

from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.speech.data.steps import Prepared, prepare
from corpusmill.speech.evaluate.language_model_steps import estimating_step
from corpusmill.speech.evaluate.steps import decoding_steps
from corpusmill.speech.model.pretrained import find_pretrained
from corpusmill.speech.public.settings import PublicSpeech
from corpusmill.speech.public.steps import public_steps
from corpusmill.speech.settings import Speech


def steps(home: str, model: Speech | PublicSpeech, around: Surroundings) -> Iterator[Step]:
    if isinstance(model, PublicSpeech):
        yield from public_steps(home, model, around)
        return
    if not model.trains:
        model = model.model_copy(update={"train": []})
    data = prepare(home, model, around)
    yield from data.steps
    yield (best := _best_step(home, model, around, data))
    yield from decoding_steps(
        home, model, data, best.output, around.results, estimating_step(home, model, around)
    )


def _best_step(home: str, model: Speech, around: Surroundings, data: Prepared) -> Step:
    """One name serves a model that is trained and one that is only copied, as one rule makes `best`."""
    inputs, raw = ({"pretrained": paths} if paths else {} for paths in find_pretrained(home, model, around))
    if not model.trains:
        return new_step("train_jasper", home, "given", inputs=inputs, raw=raw)
    assert model.dev
    assert data.labels
    inputs |= {"sizes": [data.sizes]} if data.sizes else {}
    return new_step(
        "train_jasper",
        home,
        model.backend or "mindspore",
        threads=model.threads,
        workers=model.workers,
        settings=model.training,
        inputs={"train": data.train, "dev": [data.evaluation[model.dev]], "labels": [data.labels], **inputs},
        raw=raw,
    )
