"""Train Jasper."""

from pathlib import Path

from corpusmill.core.steps.job import Job, run
from corpusmill.core.training.legs import Goal, Trainer, train_in_legs
from corpusmill.speech.evaluate.settings import Choosing


def main(job: Job) -> None:
    def open_trainer(state: Path | None) -> Trainer:
        # A job that only publishes does not wait for the framework to load.
        from corpusmill.speech.model.training import JasperTrainer

        return JasperTrainer(job, state)

    train_in_legs(job, Goal(job.settings(Choosing).best_model_metric, higher_is_better=False), open_trainer)


if __name__ == "__main__":
    run(main)
