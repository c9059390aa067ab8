"""Normalise transcripts and their references alike, and align them."""

from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.speech.evaluate.normalisers import aligned, normaliser_named
from corpusmill.speech.evaluate.predictions import utterances
from corpusmill.speech.evaluate.settings import Normalising


def main(job: Job) -> None:
    normalise = normaliser_named(job.settings(Normalising).normaliser)
    pairs = zip(utterances(job.input("records")), read_json_lines(job.input("transcripts")), strict=True)
    rows = (aligned(utterance, normalise, **written) for utterance, written in pairs)
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
