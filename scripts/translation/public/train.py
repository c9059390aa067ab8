"""Fine-tune a public model."""

from typing import Any

from corpusmill.core.hub import model_folder
from corpusmill.core.pretrained.fine_tuning import fine_tune
from corpusmill.core.steps.job import Job, run
from corpusmill.core.training.legs import Goal
from corpusmill.translation.public.settings import PairTuning


def main(job: Job) -> None:
    folder, settings = model_folder(job), job.settings(PairTuning)

    def open_objective(runtime: Any) -> Any:
        from corpusmill.translation.public.jobs import open_codec
        from corpusmill.translation.public.objective import PairObjective

        return PairObjective(folder, open_codec(job, folder), settings, runtime)

    metric = settings.best_model_metric
    fine_tune(job, Goal(metric, higher_is_better=metric != "loss"), open_objective)


if __name__ == "__main__":
    run(main)
