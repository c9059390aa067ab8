"""The training manifest, checked against the model that will learn from it."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.core.files import read_json_lines, write_json_lines
from corpusmill.core.job import Job
from corpusmill.corpora.filters import training_records
from corpusmill.corpora.formats.nemo import recording
from corpusmill.corpora.ledger import Filter
from corpusmill.corpora.records import Record
from corpusmill.speech.data_settings import Checking
from corpusmill.speech.features import count_frames
from corpusmill.speech.transcripts import Labels, frames_needed, normalise


def learnable(settings: Checking, labels: Labels | None) -> Filter:
    def check(data: dict[str, Any]) -> str | None:
        if not data["text"]:
            return "empty"
        if data["duration"] > settings.max_duration:
            return "too_long"
        if labels and not labels.codes.keys() >= set(data["text"]):
            return "unknown_character"
        frames = settings.output_frames(
            count_frames(data["duration"] / max(settings.speeds), settings.sample_rate)
        )
        return "too_short_for_ctc" if frames < frames_needed(data["text"]) else None

    return check


def _normalised(labels: Labels | None, record: Record) -> Record:
    text = normalise(record.data["text"], labels)
    if text == record.data["text"]:
        return record
    return Record(record.source, record.data | {"text": text}, ("normalised",))


def write_manifest(job: Job, settings: Checking) -> None:
    folder = (job.results.root / job.plan["outputs"]["train"]).parent.resolve()
    characters: Counter[str] = Counter()
    labels = settings.given_labels()

    def rows() -> Iterator[dict[str, Any]]:
        for _, data, _ in training_records(
            job,
            [learnable(settings, labels)],
            leaked_by=recording,
            duplicate_by=None,
            repair=partial(_normalised, labels),
        ):
            characters.update(data["text"])
            audio = Path(data["audio_filepath"])
            if not audio.is_absolute():
                data["audio_filepath"] = os.path.relpath(_without_dots(audio), folder)
            yield data

    write_json_lines(job.output("train"), rows())
    (labels or Labels.derived(characters)).write(job.output("labels"))
    job.count(labels=len(characters))


def _without_dots(path: Path) -> Path:
    """`relpath` cancels `..` against the name before it, which is wrong where that is a link."""
    return path.resolve() if ".." in path.parts else path


def read_shard(manifest: Path, shard: int, shards: int) -> Iterator[dict[str, Any]]:
    """One of `shards` runs of neighbouring rows that last about as long as each other."""
    durations = np.fromiter((row["duration"] for row in read_json_lines(manifest)), np.float64)
    middles = np.cumsum(durations) - durations / 2
    start, end = np.searchsorted(middles, durations.sum() * np.array([shard, shard + 1]) / shards)
    for row in islice(read_json_lines(manifest), start, end):
        yield row | {"audio_filepath": str(manifest.parent / row["audio_filepath"])}
