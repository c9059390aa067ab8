"""Fine-tune a public speech model."""

from typing import Any

from corpusmill.core.hub import model_folder
from corpusmill.core.pretrained.fine_tuning import fine_tune
from corpusmill.core.steps.job import Job, run
from corpusmill.core.training.legs import Goal
from corpusmill.speech.public.settings import SpeechTuning


def main(job: Job) -> None:
    folder = model_folder(job)

    def open_objective(runtime: Any) -> Any:
        from corpusmill.speech.public.recogniser import open_recogniser

        return open_recogniser(job, runtime, folder, job.input("check"))

    goal = Goal(job.settings(SpeechTuning).best_model_metric, higher_is_better=False)
    fine_tune(job, goal, open_objective, SpeechTuning)


if __name__ == "__main__":
    run(main)
