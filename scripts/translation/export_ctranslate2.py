"""Export a teacher to CTranslate2."""

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.export.ctranslate import export


def main(job: Job) -> None:
    export(job.input("model"), job.output("model"), job.scratch)


if __name__ == "__main__":
    run(main)
