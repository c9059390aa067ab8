"""Run the network over a dev or test corpus, and store its log-probabilities."""

from pathlib import Path

from corpusmill.core.job import Job, run
from corpusmill.core.reuse import make_once
from corpusmill.speech.exported import Listener, write_log_probs
from corpusmill.speech.store import Store


def main(job: Job) -> None:
    store = Store(job.input("features"))

    def listen(path: Path) -> None:
        listener = Listener.of(job, job.input("model"))
        write_log_probs(path, (listener.log_probs(store.features(index)) for index in range(len(store))))

    make_once(job, "log_probs", listen)
    job.count(utterances=len(store))


if __name__ == "__main__":
    run(main)
