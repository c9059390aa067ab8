"""Transcribe the files given to `corpusmill transcribe` with a public model."""

from pathlib import Path

from corpusmill.core.steps.job import Job, run
from corpusmill.speech.public.recogniser import write_transcripts


def main(job: Job) -> None:
    write_transcripts(job, Path(job.setting("model")), Path(job.setting("check")), job.output("transcripts"))


if __name__ == "__main__":
    run(main)
