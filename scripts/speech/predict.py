"""Transcribe a dev or test corpus."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.speech.data.store import Store
from corpusmill.speech.evaluate.transcribing import predict


def main(job: Job) -> None:
    make_once(job, "predictions", lambda path: write_json_lines(path, predict(job)))
    job.count(predictions=len(Store(job.input("features"))))


if __name__ == "__main__":
    run(main)
