"""Transcribe the files given to `corpusmill transcribe`."""

from pathlib import Path

from corpusmill.core.files import write_json
from corpusmill.core.job import Job, run
from corpusmill.speech.exported import LABELS, Listener
from corpusmill.speech.store import Store
from corpusmill.speech.transcribing import greedy, tuned_search
from corpusmill.speech.transcripts import Labels


def main(job: Job) -> None:
    export, search = Path(job.setting("export")), job.setting("search")
    labels, listener = Labels.read(export / LABELS), Listener.of(job, export)
    decode = tuned_search(labels, *map(Path, search)) if search else greedy(labels)
    store = Store(job.input("features"))
    texts = [decode(listener.log_probs(store.features(index))) for index in range(len(store))]
    write_json(job.output("transcripts"), texts)


if __name__ == "__main__":
    run(main)
