"""Transcribe a dev or test corpus."""

from corpusmill.core.files import write_json_lines
from corpusmill.core.job import Job, run
from corpusmill.speech.decoding import Recogniser
from corpusmill.speech.runtime import start_mindspore
from corpusmill.speech.store import Store


def main(job: Job) -> None:
    start_mindspore(job)
    store = Store(job.input("features"))
    pairs = zip(store.texts, Recogniser.load(job.input("model")).transcribe(store), strict=True)
    rows = ({"reference": reference, "hypothesis": hypothesis} for reference, hypothesis in pairs)
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
