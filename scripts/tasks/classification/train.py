"""Fine-tune a classifier."""

from typing import Any

from corpusmill.core.hub import model_folder
from corpusmill.core.pretrained.fine_tuning import fine_tune
from corpusmill.core.steps.job import Job, run
from corpusmill.core.training.legs import Goal
from corpusmill.tasks.classification.settings import Labelling


def main(job: Job) -> None:
    folder = model_folder(job)

    def open_objective(runtime: Any) -> Any:
        from corpusmill.tasks.classification.model import Classifier

        return Classifier(folder, job.settings(Labelling), runtime, trained=False)

    fine_tune(job, Goal("accuracy", higher_is_better=True), open_objective)


if __name__ == "__main__":
    run(main)
