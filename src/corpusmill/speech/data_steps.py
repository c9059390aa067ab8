"""The steps from transcribed audio to a checked manifest, labels and features."""

import os
from dataclasses import dataclass

from corpusmill.core.steps import Step, Surroundings
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.speech.data_settings import Checking, Features
from corpusmill.speech.settings import Speech


@dataclass(frozen=True)
class Prepared:
    """The steps that ready a model's data, and where under the results they leave it."""

    steps: list[Step]
    manifest: str
    labels: str
    train: list[str]
    """The shards of the training features."""
    evaluation: dict[str, str]
    """The features of each dev and test corpus."""


def prepare(home: str, model: Speech, around: Surroundings) -> Prepared:
    manifest, labels, train = f"{home}/data/train.jsonl", f"{home}/data/labels.json", f"{home}/data/features"
    evaluation = {corpus: f"{home}/data/eval/{corpus}" for corpus in model.held_out}
    outputs = {"train": "train.jsonl", "labels": "labels.json"}
    # The manifest's paths lead from the results to the audio, so they change if only one of the two moves.
    settings = model.part(Checking) | {"working_folder": os.path.relpath(".", around.results.resolve())}
    steps = [
        data_step(home, model, revision=1, settings=settings, outputs=outputs),
        Step(
            name=f"{home}/features",
            script="speech/features.py",
            revision=1,
            settings=model.part(Features),
            inputs={"manifest": [manifest]},
            outputs={"features": train},
        ),
    ]
    steps += (
        Step(
            name=f"{home}/eval/{corpus}",
            script="speech/eval_set.py",
            revision=1,
            settings=model.part(Features),
            inputs={"records": records_of([corpus])},
            outputs={"features": features},
        )
        for corpus, features in evaluation.items()
    )
    return Prepared(steps, manifest, labels, [train], evaluation)
