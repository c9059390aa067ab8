"""Run the exported network over a dev or test corpus, and store its log-probabilities."""

from corpusmill.core.steps.job import run
from corpusmill.speech.export.exported import listen, store_log_probs

if __name__ == "__main__":
    run(lambda job: store_log_probs(job, listen))
