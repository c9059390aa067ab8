"""The steps of one Marian model: taken from the user, tried, trained, and run on a dev or test corpus.

`home` is the folder that the model's steps are named after, such as translation/en-de/teacher-0.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.core.settings import Training
from corpusmill.core.steps.step import Step
from corpusmill.translation.roles import Decoding, Network, Role, Runtime

Inputs = Mapping[str, Sequence[str]]


def runtime(role: Role) -> dict[str, Any]:
    gpus = role.gpus or list(range(role.workers))
    return role.part(Runtime) | ({"gpus": gpus} if gpus != [0] else {})


def given_step(home: str, files: Inputs, languages: Sequence[str], ctranslate2: bool = False) -> Step:
    return Step(
        name=f"{home}/adopt",
        script="translation/adopt.py",
        revision=1,
        settings={"languages": list(languages), "ctranslate2": ctranslate2},
        raw=files,
        outputs={"model": f"{home}/given"},
    )


def trial_steps(
    home: str, role: Role, lesson: Mapping[str, Any], vocabs: Sequence[str], ctranslate2: bool = False
) -> list[Step]:
    """Trainers wait for it, and do not depend on it. There is none where all options are our own."""
    if not (role.marian_options or role.decoder_options or role.marian_dir):
        return []
    step = Step(
        name=f"{home}/trial",
        script="translation/trial.py",
        revision=1,
        stage="fetch",
        environment="marian",
        settings=role.part(Network, Decoding) | runtime(role) | dict(lesson) | {"ctranslate2": ctranslate2},
        inputs={"vocabs": vocabs},
        outputs={"options": f"{home}/options.yml"},
    )
    return [step]


def train_step(home: str, role: Role, lesson: Mapping[str, Any], inputs: Inputs) -> Step:
    """`lesson` has the keys that `Lesson` adds to `Network`."""
    return Step(
        name=f"{home}/train",
        script="translation/train.py",
        revision=1,
        stage="train",
        environment="marian",
        threads=role.threads * role.workers,  # One Marian process drives all its devices.
        settings=role.part(Training, Network) | runtime(role) | dict(lesson),
        inputs=inputs,
        outputs={"best": f"{home}/best"},
    )


def predict_step(home: str, role: Role, models: Sequence[str], corpus: str, pairs: str) -> Step:
    return Step(
        name=f"{home}/predict/{corpus}",
        script=f"translation/predict{'_ctranslate2' if home.endswith('-ctranslate2') else ''}.py",
        revision=1,
        stage="score",
        environment="marian",
        settings=role.part(Decoding) | runtime(role) | {"reverse": home.endswith("/backward")},
        inputs={"model": models, "pairs": [pairs]},
        outputs={"predictions": f"{home}/predictions/{corpus}.jsonl"},
    )
