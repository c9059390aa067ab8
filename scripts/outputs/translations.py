"""Take another system's translations of a dev or test corpus."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.outputs.aligning import scored_outputs
from corpusmill.translation.evaluate.decoding import Decoded, predict


def main(job: Job) -> None:
    predict(job, lambda sources: Decoded(([output.text] for output in scored_outputs(job)), 0))
    del job.report["speed"]  # Nothing was timed.


if __name__ == "__main__":
    run(main)
