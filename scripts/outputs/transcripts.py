"""Take another system's transcripts of a dev or test corpus."""

from functools import partial

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.outputs.aligning import scored_outputs
from corpusmill.speech.data import transcripts
from corpusmill.speech.data.settings import Spelling
from corpusmill.speech.evaluate.normalisers import aligned, normaliser_named
from corpusmill.speech.evaluate.predictions import utterances
from corpusmill.speech.evaluate.settings import Normalising


def main(job: Job) -> None:
    name, labels = job.settings(Normalising).normaliser, job.settings(Spelling).given_labels()
    normalise = partial(transcripts.normalise, labels=labels) if name == "labels" else normaliser_named(name)
    pairs = zip(utterances(job.input("records")), scored_outputs(job), strict=True)
    rows = (aligned(utterance, normalise, output.text) for utterance, output in pairs)
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
