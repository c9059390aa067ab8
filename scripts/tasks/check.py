"""Check that a hub model suits its task, before any trainer starts."""

from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.folders import Needs, check_model


def main(job: Job) -> None:
    length = check_model(model_folder(job), Needs(**job.setting("needs")))
    write_json(job.output("check"), job.report["hub"] | {"seq_length": length})


if __name__ == "__main__":
    run(main)
