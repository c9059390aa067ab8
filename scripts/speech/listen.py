"""Run the network over a dev or test corpus, and store its log-probabilities."""

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.speech.data.store import Store
from corpusmill.speech.export.exported import listen, write_log_probs


def main(job: Job) -> None:
    store = Store(job.input("features"))
    make_once(job, "log_probs", lambda path: write_log_probs(path, listen(job, job.input("model"), store)))
    job.count(utterances=len(store))


if __name__ == "__main__":
    run(main)
