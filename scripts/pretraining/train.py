"""Pretrain BERT, ALBERT or ELECTRA."""

from pathlib import Path

from corpusmill.core.steps.job import Job, run
from corpusmill.core.training.legs import Goal, Trainer, train_in_legs
from corpusmill.pretraining.data.settings import ModelType


def main(job: Job) -> None:
    def open_trainer(state: Path | None) -> Trainer:
        # A job that only publishes does not wait for the framework to load.
        from corpusmill.pretraining.model.training import Pretrainer

        return Pretrainer(job, state)

    # A discriminator's own loss can rise as it learns, since its generator's words get harder to tell.
    metric = "joint_loss" if job.settings(ModelType).model_type == "electra" else "loss"
    train_in_legs(job, Goal(metric, higher_is_better=False), open_trainer)


if __name__ == "__main__":
    run(main)
