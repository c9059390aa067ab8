"""Sentence pairs as Marian reads them: source, a tab, target."""

from typing import Any

from corpusmill.core.job import Job
from corpusmill.corpora.filters import fold, training_records
from corpusmill.corpora.ledger import Filter
from corpusmill.corpora.records import read_records, write_lines
from corpusmill.translation.settings import Cleaning, Languages

UNSPACED = ("zh", "ja", "ko", "th")


def base_language(code: str) -> str:
    return code.lower().replace("_", "-").partition("-")[0]


def _line(data: dict[str, Any], languages: Languages) -> str:
    return f"{data['translation'][languages.src]}\t{data['translation'][languages.trg]}\n"


def quality(settings: Cleaning) -> Filter:
    unspaced_src, unspaced_trg = (base_language(code) in UNSPACED for code in (settings.src, settings.trg))

    def check(data: dict[str, Any]) -> str | None:
        source, target = data["translation"][settings.src], data["translation"][settings.trg]
        words_src = (len(source) + 1) // 2 if unspaced_src else len(source.split())
        words_trg = (len(target) + 1) // 2 if unspaced_trg else len(target.split())
        shorter, longer = sorted((words_src, words_trg))
        if longer > settings.max_words:
            return "length"
        if longer > settings.max_ratio * shorter:
            return "ratio"
        return "identical" if settings.drop_identical and source == target else None

    return check


def write_training_pairs(job: Job, settings: Cleaning) -> None:
    kept = training_records(
        job,
        [quality(settings)],
        leaked_by=lambda data: fold(data["translation"][settings.src]),
        duplicate_by=lambda data: _line(data, settings),
    )
    write_lines(job.output("train"), (_line(record.data, settings).encode() for record in kept))


def write_evaluation_pairs(job: Job, languages: Languages) -> None:
    lines = [_line(record.data, languages).encode() for record in read_records(job.input("records"))]
    job.output("pairs").write_bytes(b"".join(lines))
    job.count(pairs=len(lines))


def write_monolingual(job: Job, settings: Cleaning, language: str) -> None:
    def text(data: dict[str, Any]) -> str:
        return str(data["text"] if "text" in data else data["translation"][language])

    kept = training_records(
        job,
        [lambda data: "length" if len(text(data).split()) > settings.max_words else None],
        leaked_by=lambda data: fold(text(data)),
        duplicate_by=text,
    )
    write_lines(job.output("text"), (f"{text(record.data)}\n".encode() for record in kept))
