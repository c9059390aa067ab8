"""The steps of one Marian model: taken from the user, tried, trained, and run on a dev or test corpus.

`home` is the folder that the model's steps are named after, such as translation/en-de/teacher-0.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.core.settings import Training
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.translation.roles import Decoding, Network, Role, Runtime

Inputs = Mapping[str, Sequence[str]]


def runtime(role: Role) -> dict[str, Any]:
    gpus = role.gpus or list(range(role.workers))
    return role.part(Runtime) | ({"gpus": gpus} if gpus != [0] else {})


def given_step(
    home: str, files: Inputs, languages: Sequence[str], ctranslate2: bool = False, **more: Any
) -> Step:
    settings = {"languages": list(languages), "ctranslate2": ctranslate2, **more}
    return new_step("adopt_marian_model", home, settings=settings, raw=files)


def trial_steps(
    home: str, role: Role, lesson: Mapping[str, Any], vocabs: Sequence[str], ctranslate2: bool = False
) -> list[Step]:
    """Trainers wait for it, and do not depend on it. There is none where all options are our own."""
    if not (role.marian_options or role.decoder_options or role.marian_dir):
        return []
    settings = role.part(Network, Decoding) | runtime(role) | dict(lesson) | {"ctranslate2": ctranslate2}
    return [new_step("try_marian_options", home, settings=settings, inputs={"vocabs": vocabs})]


def train_step(home: str, role: Role, lesson: Mapping[str, Any], inputs: Inputs) -> Step:
    """`lesson` has the keys that `Lesson` adds to `Network`."""
    settings = role.part(Training, Network) | runtime(role) | dict(lesson)
    if role.batch_size == "fit":  # `workspace` is in no key, but here it sets the batches.
        settings["fitted_to"] = role.workspace
    threads = role.threads * role.workers  # One Marian process drives all its devices.
    return new_step("train_marian", home, "marian", settings=settings, inputs=inputs, threads=threads)


def predict_step(
    home: str, role: Role, models: Sequence[str], corpus: str, pairs: str, about: str | None = None
) -> Step:
    variant = "ctranslate2" if home.endswith("-ctranslate2") else "marian"
    settings = role.part(Decoding) | runtime(role) | {"reverse": home.endswith("/backward")}
    inputs = {"model": models, "pairs": [pairs]} | ({"about": [about]} if about else {})
    return new_step("translate", home, variant, corpus=corpus, settings=settings, inputs=inputs)
