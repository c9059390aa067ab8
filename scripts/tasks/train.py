"""Fine-tune a transformers model."""

from pathlib import Path

from corpusmill.core.files import read_json_lines
from corpusmill.core.job import Job, run
from corpusmill.core.legs import Goal, Trainer, train_in_legs
from corpusmill.tasks.settings import FineTuning
from corpusmill.tasks.sources import starting_model


def main(job: Job) -> None:
    train = list(read_json_lines(job.input("train")))
    settings = job.settings(FineTuning)
    steps = settings.updates(job.setting("steps"), len(train))

    def open_trainer(state: Path | None) -> Trainer:
        # A job that only publishes does not wait for the framework to load.
        from corpusmill.tasks.training import FineTuner

        return FineTuner(job, settings, starting_model(job), train, state)

    train_in_legs(job, Goal("accuracy", higher_is_better=True), open_trainer, steps)


if __name__ == "__main__":
    run(main)
