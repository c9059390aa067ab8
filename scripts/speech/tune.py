"""Choose the language model's weights on dev."""

from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.speech.evaluate.transcribing import choose_weights


def main(job: Job) -> None:
    make_once(job, "search", lambda path: write_json(path, choose_weights(job)))


if __name__ == "__main__":
    run(main)
