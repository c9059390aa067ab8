"""Give an entry its own names for the outputs of the step that did its work."""

from corpusmill.core.io.files import files_under, link_or_copy
from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.step import LINKED


def main(job: Job) -> None:
    for key, source in zip(sorted(job.plan["outputs"]), job.inputs(LINKED), strict=True):
        for file in files_under(source):
            link = job.output(key) / file.relative_to(source)
            link.parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(file, link)


if __name__ == "__main__":
    run(main)
