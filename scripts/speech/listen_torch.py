"""Run the network in PyTorch over a dev or test corpus, and store its log-probabilities."""

from corpusmill.core.steps.job import run
from corpusmill.speech.export.exported import store_log_probs
from corpusmill.speech.pytorch.listening import listen

if __name__ == "__main__":
    run(lambda job: store_log_probs(job, listen))
