"""Take another system's transcripts of a dev or test corpus."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.outputs.aligning import scored_outputs
from corpusmill.speech.evaluate.normalisers import aligned, normaliser_named
from corpusmill.speech.evaluate.predictions import utterances
from corpusmill.speech.evaluate.settings import Normalising


def main(job: Job) -> None:
    normalise = normaliser_named(job.settings(Normalising).normaliser)
    pairs = zip(utterances(job.input("records")), scored_outputs(job), strict=True)
    rows = (aligned(utterance, normalise, output.text) for utterance, output in pairs)
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
