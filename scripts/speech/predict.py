"""Transcribe a dev or test corpus."""

from corpusmill.core.files import write_json_lines
from corpusmill.core.job import Job, run
from corpusmill.speech.decoding import Recogniser
from corpusmill.speech.runtime import start_mindspore
from corpusmill.speech.store import Store


def main(job: Job) -> None:
    start_mindspore(job)
    store = Store(job.input("features"))
    hypotheses = Recogniser.load(job.input("model")).transcribe(store)
    rows = (
        {"recording": recording, "reference": reference, "hypothesis": hypothesis}
        for recording, reference, hypothesis in zip(store.recordings, store.texts, hypotheses, strict=True)
    )
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
