"""Rows to TFRecord files: the training shards, and one file per evaluation corpus."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import remove
from corpusmill.core.steps.job import Job
from corpusmill.core.training.randomness import generator
from corpusmill.pretraining.data.cutting import FINISHED, Cutter
from corpusmill.pretraining.data.documents import read_corpus
from corpusmill.pretraining.data.encoding import load_pieces
from corpusmill.pretraining.data.instances import Rows, batch_size, features_of, row_type
from corpusmill.pretraining.data.runs import merge_runs
from corpusmill.pretraining.data.tfrecord import RecordEncoder, record_layout

if TYPE_CHECKING:
    from corpusmill.pretraining.data.settings import Instances, Masking

# The more rows are drawn at once, the longer is each read from a run.
BATCHES_PER_DRAW = 8


def write_shard(job: Job, settings: Masking) -> None:
    pieces, size = load_pieces(job.input("vocab")), batch_size(settings.max_seq_length)
    encoder = RecordEncoder(record_layout(settings, pieces.size))
    random, count = generator(job.setting("seed"), "shard", job.setting("shard")), 0
    types = [row_type(settings.max_seq_length, pieces), encoder.type]
    with job.output("records").open("wb") as file:
        for unmasked, finished in merge_runs(job.inputs("runs"), types, BATCHES_PER_DRAW * size, random):
            order = random.permutation(len(unmasked) + len(finished))
            for chosen in np.split(order, range(size, len(order), size)):
                is_cut = chosen < len(unmasked)
                records = finished[chosen[~is_cut] - len(unmasked)]
                if is_cut.any():
                    rows = unmasked.take(chosen[is_cut])
                    records = _interleave(
                        encoder.encode(features_of(rows, settings, pieces, random)), records, is_cut
                    )
                file.write(records.data)
            count += len(order)
    job.count(records=count)
    if job.setting("shard") == 0:
        _remove_surplus(job)


def _interleave(ones: Rows, others: Rows, is_one: NDArray[np.bool_]) -> Rows:
    if not len(others):
        return ones
    rows = np.empty(len(is_one), ones.dtype)
    rows[is_one], rows[~is_one] = ones, others
    return rows


def _remove_surplus(job: Job) -> None:
    """What an earlier, higher count of shards left. Those would pass for part of data/train/*.tfrecord."""
    family, name, _, *long, _ = job.name.split("/")
    home, shards, parts = f"{family}/{name}", job.setting("shards"), len(job.inputs("runs"))
    receipts = job.results.receipt(f"{home}/deal").parent
    data = job.results.root / home / "data"
    for folder, pattern, count in (
        (receipts / "shard", "*.json", shards),
        (receipts / "cut", "*.json", parts),
        (data / "train", "*.tfrecord", shards),
        (data / "cuts", "*/*.runs", shards),
        (data / "cuts", "*", parts),
    ):
        for path in list(folder.joinpath(*long).glob(pattern)):
            if path.stem.isdecimal() and int(path.stem) >= count:
                remove(path)
    if parts == 1 and not long:
        for step, file in (("deal", "documents.jsonl.zst"), ("unigrams", "unigrams.json")):
            remove(receipts / f"{step}.json")
            remove(data / "cuts/00000" / file)


def write_evaluation_records(job: Job, settings: Instances, path: Path | None = None) -> list[Iterable[int]]:
    """The cuts and masks do not depend on the model's seed, so that scores compare across seeds.

    Returns, for each record, the places in the corpus of the documents that it is cut from.
    """
    origins: list[Iterable[int]] = []
    cutter, random = Cutter(job, settings), generator("evaluation")
    encoder = RecordEncoder(record_layout(settings, cutter.pieces.size))
    with (path or job.output("records")).open("wb") as file:
        for cut in cutter.cuts(read_corpus(job.input("documents"), job.setting("format")), 1, random):
            origins += cut.origins()
            for rows in cut.rows(np.arange(cut.size)):
                if cut.kind != FINISHED:
                    rows = encoder.encode(features_of(rows, settings, cutter.pieces, random))
                file.write(rows.tobytes())
    if not job.report["counts"]["records"]:
        raise UserError("This corpus has too few words that the tokeniser keeps. Check that it is text.")
    return origins
