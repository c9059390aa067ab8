"""Run the network over a dev or test corpus, and store its log-probabilities."""

from corpusmill.core.job import Job, run
from corpusmill.core.reuse import make_once
from corpusmill.speech.exported import listen, write_log_probs
from corpusmill.speech.store import Store


def main(job: Job) -> None:
    store = Store(job.input("features"))
    make_once(job, "log_probs", lambda path: write_log_probs(path, listen(job, job.input("model"), store)))
    job.count(utterances=len(store))


if __name__ == "__main__":
    run(main)
