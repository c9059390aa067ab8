"""Transcribe a dev or test corpus with Jasper, for a later step to normalise."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.speech.evaluate.transcribing import predict


def main(job: Job) -> None:
    rows = (
        {"transcript": row["hypothesis"]}
        | ({"greedy": row["greedy"]["hypothesis"]} if "greedy" in row else {})
        for row in predict(job)
    )
    make_once(job, "transcripts", lambda path: write_json_lines(path, rows))


if __name__ == "__main__":
    run(main)
