"""Each data step's CPU time and peak memory, at a usual size and at ten times that.

The figures are those of the steps' receipts, on one thread. Dev and test sets keep their size, so the steps
that read only those are left out, and a step's shards count as one.
"""

import argparse
import csv
import json
import random
import re
from collections.abc import Callable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import (
    LANGUAGES,
    joined_lines,
    multi30k,
    real,
    wikitext_sentences,
    write_clips,
    write_documents,
)
from benchmarks.projects import Cost, run_data_steps, scratch
from benchmarks.ratios import Ratio
from corpusmill.core.io.compression import create_zst, read_blocks
from corpusmill.core.io.files import read_json
from corpusmill.core.machine import describe_machine

GROWTH, MOST_TIME, MOST_BYTES = 10, 12, 32
# Buffers and caches of a fixed size may not be full yet at the usual size.
FLAT = 1.3
CLIP_SECONDS = 0.5
# No data step opens the model that a task starts from.
MODEL = "google-bert/bert-base-uncased"
Config = dict[str, Any]


def _write_pairs(folder: Path, size: int) -> Config:
    for language in LANGUAGES:
        with create_zst(folder / f"train.{language}.zst", 1) as file:
            file.writelines(joined_lines(language, size))
    train = {"format": "parallel", "path": {side: f"train.{side}.zst" for side in LANGUAGES}}
    # With shards, only the larger size would have those steps. `cores` measures them.
    model = {"src": "en", "trg": "de", "train": "train", "dev": "dev", "shards": 1}
    return {"corpora": {"train": train, "dev": multi30k("val")}, "translation": {"m": model}}


def _write_aligned(folder: Path, size: int) -> Config:
    config = _write_pairs(folder, size)
    config["corpora"]["mono"] = {"format": "lines", "path": "train.de.zst"}
    tags = {"modifiers": {"Tags": 0.01}}  # These need the original pairs aligned.
    samples = {"align_sample": 2000, "vocab_sample": 2000}
    config["translation"]["m"] |= {"mono_trg": "mono", **tags, **samples}
    return config


def _write_text(folder: Path, size: int) -> Config:
    write_documents(folder / "train.txt", size)
    write_documents(folder / "dev.txt", 0.2)
    corpora = {name: {"format": "text", "path": f"{name}.txt"} for name in ("train", "dev")}
    # With this many shards the text is dealt into parts, so that every kind of step runs.
    model = {"train": "train", "dev": "dev", "max_seq_length": 128, "dupe_factor": 1, "shards": 17}
    return {"corpora": corpora, "pretraining": {"m": model}}


def _write_parquet(folder: Path, size: int) -> Config:
    """Ten files, each one row group that is not compressed: the worst case for a reader's memory."""
    write_documents(text := folder / "train.txt", size / 10)
    table = pa.table({"content": text.read_text(encoding="utf-8").split("\n\n")})
    text.unlink()
    for number in range(10):
        pq.write_table(
            table, folder / f"{number}.parquet", len(table), compression="none", use_dictionary=False
        )
    return {"corpora": {"train": {"format": "parquet", "path": "*.parquet", "columns": {"text": "content"}}}}


def _write_table(folder: Path, size: int) -> Config:
    sides = ((line.decode().strip() for line in joined_lines(language, size)) for language in LANGUAGES)
    with (folder / "train.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(chain([LANGUAGES], zip(*sides, strict=True)))
    (folder / "own.py").write_text("def same(record):\n    return record\n", encoding="utf-8")
    train = {"format": "csv", "path": "train.csv", "languages": list(LANGUAGES)}
    parts = {"from": "train", "split": {"test": 1000, "train": "rest"}}
    return {"corpora": {"train": train, "applied": {"from": "train", "apply": "own.py:same"}, "split": parts}}


def _write_utterances(folder: Path, size: int) -> Config:
    write_clips(folder / "train.jsonl", size, CLIP_SECONDS)
    write_clips(folder / "dev.jsonl", 100, CLIP_SECONDS)
    corpora = {name: {"format": "nemo", "path": f"{name}.jsonl"} for name in ("train", "dev")}
    with (folder / "train.jsonl").open() as rows:
        files = {name: (folder / name).open("w") for name in ("wav.scp", "text", "utt2spk")}
        for number, row in enumerate(map(json.loads, rows)):
            for file, key in zip(files.values(), ("audio_filepath", "text", "speaker"), strict=True):
                print(f"utterance-{number:07}", row[key], file=file)
        for file in files.values():
            file.close()
    corpora["train-kaldi"] = {"format": "kaldi", "path": "wav.scp"}
    return {"corpora": corpora, "speech": {"m": {"train": "train", "dev": "dev"}}}


def _task(name: str, form: str, dev: str, **more: Any) -> Config:
    corpora = {"train": {"format": form, "path": "train"}, "dev": {"format": form, "path": str(real(dev))}}
    model = {"task": name, "model": MODEL, "train": "train", "dev": "dev"}
    return {"corpora": corpora, "tasks": {"m": model | more}}


def _write_mnli(folder: Path, size: int) -> Config:
    header, *rows = real("mnli/train.tsv").read_bytes().splitlines(keepends=True)
    with (folder / "train").open("wb") as file:
        file.write(header)
        file.writelines(islice(cycle(rows), size))
    return _task("MNLI", "mnli", "mnli/dev.tsv")


def _write_questions(folder: Path, size: int) -> Config:
    questions = json.loads(b"".join(read_blocks(real("nq/biencoder-train.json.gz"))))
    with (folder / "train").open("w") as file:
        for number, question in enumerate(islice(cycle(map(json.dumps, questions)), size)):
            file.write(f"{',' if number else '['}\n{question}")
        file.write("]\n")
    return _task("RET-FINETUNE-NQ", "dpr-train", "nq/biencoder-dev.json.gz")


def _write_passages(folder: Path, size: int) -> Config:
    plain = [
        each for each in wikitext_sentences() if each[0].isupper() and each[-1] == "." and '"' not in each
    ]
    choose = random.Random(1).choices
    with (folder / "train").open("w", encoding="utf-8") as file:
        file.write("id\ttext\ttitle\n")
        file.writelines(f"{number}\t{' '.join(choose(plain, k=4))}\tTitle\n" for number in range(size))
    config = _task("ICT", "dpr-passages", "nq/passages.tsv")
    del config["corpora"]["dev"], config["tasks"]["m"]["dev"]  # It then sets some of `train` aside.
    return config


class Case(NamedTuple):
    write: Callable[[Path, int], Config]
    usual: int
    unit: str
    deduplicating: tuple[str, ...] = ()
    """The steps that remember each record."""
    most_bytes: int = MOST_BYTES


CASES = {
    "pairs": Case(_write_pairs, 1_000_000, "pairs", ("translation/m/data",)),
    "aligned": Case(_write_aligned, 20_000, "pairs"),
    "text": Case(_write_text, 100, "MB"),
    "parquet": Case(_write_parquet, 500, "MB"),
    "table": Case(
        _write_table,
        200_000,
        "pairs",
        ("corpora/applied", "corpora/split", "corpora/split.test", "corpora/split.train"),
        most_bytes=200,
    ),
    "speech": Case(_write_utterances, 10_000, "utterances"),
    "mnli": Case(_write_mnli, 100_000, "examples"),
    "questions": Case(_write_questions, 10_000, "questions"),
    "passages": Case(_write_passages, 100_000, "passages", ("corpora/train", "tasks/m/data")),
}


def costs_at(case: Case, size: int) -> tuple[dict[str, Cost], int]:
    """By step, and the records that were read."""
    costs: dict[str, Cost] = {}
    with scratch() as folder:
        for step, (cost, _) in run_data_steps(folder, case.write(folder, size)).items():
            stem = re.sub(r"(/shards)?/\d+$", "", step)
            seconds, megabytes = costs.get(stem, (0, 0))
            if not step.endswith("/dev"):
                costs[stem] = Cost(seconds + cost.cpu_seconds, max(megabytes, cost.megabytes))
        return costs, read_json(folder / "results/corpora/train/ledger.json")["read"]


def compare(name: str, case: Case, size: int) -> Iterator[Ratio]:
    (usual, fewer), (large, more) = (costs_at(case, each) for each in (size, GROWTH * size))
    print(f"{name}: {size:,} and {GROWTH * size:,} {case.unit}")
    for step, (seconds, megabytes) in large.items():
        before = usual[step]
        print(
            f"  {step:36}{before.cpu_seconds:7.1f} s{seconds:8.1f} s"
            f"{before.megabytes:7.0f} MB{megabytes:6.0f} MB",
            flush=True,
        )
    slowest = max(large, key=lambda step: large[step].cpu_seconds / usual[step].cpu_seconds)
    growth = large[slowest].cpu_seconds / usual[slowest].cpu_seconds
    yield Ratio(f"{name}: most growth in time ({slowest})", growth, "at most", MOST_TIME)
    if flat := {
        step: large[step].megabytes / usual[step].megabytes for step in large.keys() - case.deduplicating
    }:
        largest = max(sorted(flat), key=flat.__getitem__)
        yield Ratio(f"{name}: most growth in memory ({largest})", flat[largest], "at most", FLAT)
    for step in case.deduplicating:
        each = 1e6 * (large[step].megabytes - usual[step].megabytes) / (more - fewer)
        yield Ratio(f"{name}: bytes for each further record ({step})", each, "at most", case.most_bytes)


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument(
        "--share", type=float, default=1, help="of the usual sizes; in full, it needs 8 GB of disk"
    )
    arguments = parser.parse_args(flags)

    print(describe_machine())
    for name in arguments.cases:
        yield from compare(name, CASES[name], max(1, round(CASES[name].usual * arguments.share)))
