"""Take another system's last words for a dev or test corpus."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.outputs.lines import last_words


def main(job: Job) -> None:
    job.count(predictions=write_json_lines(job.output("predictions"), last_words(job)))


if __name__ == "__main__":
    run(main)
