"""The training manifest, checked against the model that will learn from it."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.core.files import read_json_lines, write_json, write_json_lines
from corpusmill.core.job import Job
from corpusmill.corpora.filters import training_records
from corpusmill.corpora.formats.nemo import recording
from corpusmill.corpora.ledger import Filter
from corpusmill.corpora.records import Record
from corpusmill.speech.data_settings import Checking
from corpusmill.speech.features import count_frames
from corpusmill.speech.transcripts import frames_needed, make_labels, normalise


def learnable(settings: Checking) -> Filter:
    def check(data: dict[str, Any]) -> str | None:
        if not data["text"]:
            return "empty"
        if data["duration"] > settings.max_duration:
            return "too_long"
        frames = settings.output_frames(count_frames(data["duration"], settings.sample_rate))
        return "too_short_for_ctc" if frames < frames_needed(data["text"]) else None

    return check


def _normalised(record: Record) -> Record:
    text = normalise(record.data["text"])
    if text == record.data["text"]:
        return record
    return Record(record.source, record.data | {"text": text}, ("normalised",))


def write_manifest(job: Job, settings: Checking) -> None:
    folder = (job.results.root / job.plan["outputs"]["train"]).parent.resolve()
    characters: Counter[str] = Counter()

    def rows() -> Iterator[dict[str, Any]]:
        for _, data, _ in training_records(
            job, [learnable(settings)], leaked_by=recording, duplicate_by=None, repair=_normalised
        ):
            characters.update(data["text"])
            audio = Path(data["audio_filepath"])
            if not audio.is_absolute():
                data["audio_filepath"] = os.path.relpath(_without_dots(audio), folder)
            yield data

    write_json_lines(job.output("train"), rows())
    write_json(job.output("labels"), make_labels(characters))
    job.count(labels=len(characters))


def _without_dots(path: Path) -> Path:
    """`relpath` cancels `..` against the name before it, which is wrong where that is a link."""
    return path.resolve() if ".." in path.parts else path


def read_manifest(path: Path) -> Iterator[dict[str, Any]]:
    for row in read_json_lines(path):
        yield row | {"audio_filepath": str(path.parent / row["audio_filepath"])}
