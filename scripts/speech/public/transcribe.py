"""Transcribe a dev or test corpus with a public model."""

from pathlib import Path

from corpusmill.core.hub import model_folder
from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once


def main(job: Job) -> None:
    folder = model_folder(job)

    def make(path: Path) -> None:
        from corpusmill.speech.public.recogniser import write_transcripts

        write_transcripts(job, folder, job.input("check"), path)

    make_once(job, "transcripts", make)


if __name__ == "__main__":
    run(main)
