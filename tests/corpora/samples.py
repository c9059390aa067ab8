"""A small corpus in every format, and the step that reads one, run inside this process."""

import io
import json
import wave
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np

from corpusmill.core.io.files import fresh_folder
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.step import Results
from corpusmill.corpora.reading import read_corpus
from corpusmill.corpora.records import read_records
from corpusmill.corpora.settings import KINDS, Corpus, Reading
from corpusmill.corpora.steps import read_step
from corpusmill.pretraining.data.tfrecord import Feature, RecordEncoder

FOLDER = Path("""it's "{a}" $HOME é [1]""")
TEXTS = ["Grüße aus Köln", "a second one", "the café is shut"]


class File(NamedTuple):
    row: str
    """With a record's `$text` and its number `$n`."""
    head: str = ""
    tail: str = ""
    between: str = ""

    def holding(self, texts):
        rows = (Template(self.row).substitute(n=n, text=text) for n, text in enumerate(texts))
        return self.head + self.between.join(rows) + self.tail


def _array(item):
    return File(item, "[\n", "\n]\n", ",\n")


# The first file of each holds the texts.
SAMPLES = {
    "parallel": {"c.en": File("$text\n"), "c.de": File("Satz $n\n")},
    "tsv": {"c.tsv": File("$text\tSatz $n\n", "en\tde\n")},
    "tmx": {
        "c.tmx": File(
            '<tu><tuv xml:lang="en"><seg>$text</seg></tuv><tuv xml:lang="de"><seg>Satz $n</seg></tuv></tu>\n',
            '<?xml version="1.0"?>\n<tmx version="1.4"><header/><body>\n',
            "</body></tmx>\n",
        )
    },
    "lines": {"c.txt": File("$text\n")},
    "nemo": {"c.jsonl": File('{"audio_filepath": "1-2-$n.wav", "duration": 0.25, "text": "$text"}\n')},
    "librispeech": {"1-2.trans.txt": File("1-2-$n $text\n")},
    "commonvoice": {"c.tsv": File("s$n\t1-2-$n.wav\t$text\t2\n", "client_id\tpath\tsentence\tup_votes\n")},
    "kaldi": {
        "text": File("u$n $text\n"),
        "wav.scp": File("r$n 1-2-$n.wav\n"),
        "segments": File("u$n r$n 0.05 0.2\n"),
        "utt2spk": File("u$n s$n\n"),
    },
    "jasper": {"c.json": _array('{"files": [{"fname": "1-2-$n.wav", "speed": 1}], "transcript": "$text"}')},
    "deepspeech": {"c.csv": File("1-2-$n.wav,4044,$text\n", "wav_filename,wav_filesize,transcript\n")},
    "audiofolder": {"metadata.csv": File("1-2-$n.wav,$text\n", "file_name,transcription\n")},
    "text": {"c.txt": File("$text\n", between="\n")},
    "wikitext": {"c.txt": File(" \n = $text = \n \n")},
    "jsonl": {"c.jsonl": File('{"id": $n, "text": "$text"}\n')},
    "csv": {"c.csv": File("$n,$text\n", "id,Body\n")},
    "tfrecord": {"c.tfrecord": None},
    "mnli": {"c.tsv": File("$n\t$text\tSo it is.\tneutral\n", "index\tsentence1\tsentence2\tgold_label\n")},
    "qqp": {"c.tsv": File("$n\t$text\tWhy?\t1\n", "id\tquestion1\tquestion2\tis_duplicate\n")},
    "race": {
        "c.jsonl": File(
            '{"id": "e$n", "article": "$text", "questions": ["Why?"], '
            '"options": [["w", "x", "y", "z"]], "answers": ["C"]}\n'
        )
    },
    "lambada": {"c.jsonl": File('{"text": "$text"}\n')},
    "dpr-passages": {"c.tsv": File("$n\t$text\tTitle $n\n", "id\ttext\ttitle\n")},
    "dpr-questions": {"c.tsv": File("$text\t['a', \"b's\"]\n")},
    "dpr-train": {
        "c.json": _array(
            '{"question": "$text", "answers": ["a"], "positive_ctxs": [{"title": "T", "text": "p"}]}'
        )
    },
}
TEXT_FORMATS = [form for form in SAMPLES if form != "tfrecord"]


class Outcome(NamedTuple):
    records: list
    ledger: dict
    drops: list

    @property
    def data(self):
        return [record.data for record in self.records]

    @property
    def fates(self):
        return [(drop["source"], drop["reason"]) for drop in self.drops]


def _silence():
    with wave.open(content := io.BytesIO(), "wb") as audio:
        audio.setparams((1, 2, 8000, 0, "NONE", ""))
        audio.writeframes(bytes(4000))
    return content.getvalue()


def contents(form, texts=TEXTS):
    """By file name. A surrogate in a text is a byte that is not UTF-8."""
    if form == "tfrecord":
        ids = np.array([[len(text), n] for n, text in enumerate(texts)])
        return {
            "c.tfrecord": RecordEncoder({"input_ids": Feature(2, 2**20)}).encode({"input_ids": ids}).tobytes()
        }
    return {
        name: file.holding(texts).encode(errors="surrogateescape") for name, file in SAMPLES[form].items()
    }


def write_sample(form, texts=TEXTS, saved=bytes):
    """Into FOLDER, below the working folder. Returns the files, each as `saved` leaves its content."""
    fresh_folder(FOLDER)
    for n in range(len(texts)) if KINDS.get(form) == "utterances" else ():
        (FOLDER / f"1-2-{n}.wav").write_bytes(_silence())
    for name, content in contents(form, texts).items():
        (FOLDER / name).write_bytes(saved(content))
    return [FOLDER / name for name in SAMPLES[form]]


def entry(form, **settings):
    """The sample as a config names it."""
    first, *others = (str(FOLDER / name) for name in SAMPLES[form])
    path = {"en": first, "de": others[0]} if form == "parallel" else first
    languages = {"languages": ["en", "de"]} if form in ("tsv", "tmx") else {}
    columns = {"columns": {"text": "Body"}} if form == "csv" else {}
    return {"format": form, "path": path, **languages, **columns, **settings}


def job_of(step):
    """As the launcher would give it to the step's script, less the digests."""
    results = Results(Path("results"))
    raw = {side: [{"path": path} for path in paths] for side, paths in step.raw.items()}
    plan = {"step": step.name, "settings": step.settings, "inputs": step.inputs, "outputs": step.outputs}
    console = fresh_folder(results.staging(step.name)) / "console"
    return Job(plan | {"raw": raw}, results, {}, {"threads": 1}, console)


def read_sample(form, **settings):
    """What `corpusmill cat` does, without Snakemake."""
    job = job_of(read_step("c", Corpus(**entry(form, **settings)), Path("results")))
    read_corpus(job, job.settings(Reading))
    return Outcome(
        list(read_records(job.output("records"))),
        json.loads(job.output("ledger").read_bytes()),
        [json.loads(line) for line in job.output("dropped").read_bytes().splitlines()],
    )
