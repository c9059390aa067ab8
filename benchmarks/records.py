"""Text to BERT's TFRecords, by corpusmill and by Google's create_pretraining_data.

Times are CPU seconds, user and system, of each command and all its children. Ours count every data step
with its launcher, from reading the corpus to the dev set's records.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import yaml

from benchmarks.peers import install_peer, timed
from corpusmill.core import environments
from corpusmill.core.files import read_json, remove
from corpusmill.core.home import WORKFLOW
from corpusmill.core.lines import read_lines
from corpusmill.core.machine import describe_machine
from corpusmill.corpora.formats import tfrecord
from corpusmill.pretraining.wordpiece import read_vocabulary
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.loading import load_config
from corpusmill.workflow.plans import Plans

SETTINGS = {"max_seq_length": 128, "max_predictions_per_seq": 20, "dupe_factor": 5}
UNIQUE_SHARE, SENTENCES_PER_DOCUMENT, DEV_MEGABYTES = 0.02, (5, 60), 0.2
COMPARED_RECORDS = 50_000
# GNU time is not everywhere, and a parent's figure is the most of all its children so far.
PEER = """
import resource, runpy
try:
    runpy.run_module("bert.create_pretraining_data", run_name="__main__", alter_sys=True)
finally:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
"""


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float


def write_text(path: Path, sentences: list[str], megabytes: float) -> None:
    """New documents of real sentences in random order, in which some words get a suffix of their own."""
    chance, serials, left = random.Random(path.name), count(), megabytes * 1e6
    with path.open("wb") as file:
        while left > 0:
            text = "\n".join(chance.choices(sentences, k=chance.randint(*SENTENCES_PER_DOCUMENT)))
            text = re.sub(
                r"\S+",
                lambda word: f"{word[0]}{next(serials):x}" if chance.random() < UNIQUE_SHARE else word[0],
                text,
            )
            left -= file.write(f"{text}\n\n".encode())


def ours(folder: Path, vocabulary: Mapping[str, Any], variables: Mapping[str, str]) -> dict[str, Cost]:
    """By step. Each is launched as Snakemake would launch it."""
    config = {
        "corpora": {name: {"format": "text", "path": f"{name}.txt"} for name in ("train", "dev")},
        "pretraining": {"m": {"train": "train", "dev": "dev", **SETTINGS, **vocabulary}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    remove(folder / "results")
    costs = {}
    with chdir(folder):
        loaded = load_config([])
        graph, results = Graph(loaded), loaded.folder
        steps = graph.with_ancestors(graph.target("data"))
        Plans(graph, results, steps).write()
        for step in steps:
            launch = [sys.executable, "-P", "-m", "corpusmill.core.launch", str(results.plan(step.name))]
            seconds = timed([*launch, "--threads", "1"], folder, variables).cpu_seconds
            costs[step.name] = Cost(seconds, read_json(results.receipt(step.name))["peak_memory_mb"])
    ledger = read_json(folder / "results/pretraining/m/data/ledger.json")
    if ledger["kept"] < 0.95 * ledger["read"]:
        sys.exit(f"Only {ledger['kept']:,} of {ledger['read']:,} documents were kept.")
    return costs


def theirs(folder: Path, vocab: Path, variables: Mapping[str, str]) -> Cost:
    lock = environments.choose_lock("tensorflow", "cpu")
    requirements = WORKFLOW / "envs" / f"{lock.name}.lock", Path(__file__).with_suffix(".in")
    python = install_peer(*requirements, python=environments.ensure(lock)) / "python"
    flags = {"input_file": "train.txt", "output_file": "google.tfrecord", "vocab_file": vocab, **SETTINGS}
    timing = timed(
        [python, "-c", PEER, *(f"--{key}={value}" for key, value in flags.items())], folder, variables
    )
    return Cost(timing.cpu_seconds, float(timing.output.split()[-1]))


def distribution(path: Path, mask: int) -> dict[str, float]:
    """Of a shuffled file's first records."""
    rows = [record.data for record, _ in zip(tfrecord.read(path, ""), range(COMPARED_RECORDS), strict=False)]
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    lengths, chosen = column["input_mask"].sum(axis=1), column["masked_lm_weights"] > 0
    shown = np.take_along_axis(column["input_ids"], column["masked_lm_positions"], axis=1)[chosen]
    return {
        "chosen, % of pieces": 100 * chosen.sum() / lengths.sum(),
        "[MASK], % of chosen": 100 * np.mean(shown == mask),
        "unchanged, % of chosen": 100 * np.mean(shown == column["masked_lm_ids"][chosen]),
        "false next sentence, %": 100 * column["next_sentence_labels"].mean(),
        "mean length": lengths.mean(),
        "full length, %": 100 * np.mean(lengths == column["input_mask"].shape[1]),
        "mean length of segment B": column["segment_ids"].sum(axis=1).mean(),
    }


def compare_records(folder: Path, vocab: Path) -> None:
    mask, shards = read_vocabulary(vocab).index("[MASK]"), folder / "results/receipts/pretraining/m/shard"
    mine = distribution(folder / "results/pretraining/m/data/train/00000.tfrecord", mask)
    google = distribution(folder / "google.tfrecord", mask)
    mine["records"] = sum(read_json(receipt)["counts"]["records"] for receipt in shards.iterdir())
    google["records"] = sum(1 for _ in tfrecord.read(folder / "google.tfrecord", ""))
    print(f"{'':32}{'corpusmill':>12}{'Google':>12}")
    for name in mine:
        print(f"{name:32}{mine[name]:12,.1f}{google[name]:12,.1f}")


def total(steps: Mapping[str, Cost]) -> Cost:
    return Cost(
        sum(cost.cpu_seconds for cost in steps.values()), max(cost.megabytes for cost in steps.values())
    )


def show(name: str, cost: Cost, remark: str = "") -> None:
    print(f"{name:40}{cost.cpu_seconds:8.2f} s{cost.megabytes:7.0f} MB  {remark}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with wikitext/sentences.txt.gz and bert/vocab.txt")
    parser.add_argument("--megabytes", type=float, default=20)
    parser.add_argument(
        "--large", type=float, default=200, help="megabytes to compare our memory at; 0 skips"
    )
    parser.add_argument("--rounds", type=int, default=3, help="of ours; the median is given")
    parser.add_argument("--without-peer", action="store_true")
    arguments = parser.parse_args()

    # An installed program has its bytecode, and a checkout writes it on first use.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    vocab = arguments.data.resolve() / "bert/vocab.txt"
    vocabularies: dict[str, dict[str, Any]] = {
        "trained": {"vocab_size": len(read_vocabulary(vocab))},
        "given": {"vocab": str(vocab)},
    }
    sentences = list(filter(None, map(str.strip, read_lines(arguments.data / "wikitext/sentences.txt.gz"))))
    print(f"{arguments.megabytes:g} MB of text on {describe_machine()}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, peaks = Path(scratch), {}
        write_text(folder / "dev.txt", sentences, DEV_MEGABYTES)
        write_text(folder / "train.txt", sentences, arguments.megabytes)
        peer = None if arguments.without_peer else theirs(folder, vocab, variables)
        if peer:
            show("Google, with its own vocabulary", peer)
        for name, vocabulary in vocabularies.items():
            rounds = [ours(folder, vocabulary, variables) for _ in range(arguments.rounds)]
            seconds = [total(steps).cpu_seconds for steps in rounds]
            remark = f"({min(seconds):.2f} to {max(seconds):.2f} s)"
            remark += f" {peer.cpu_seconds / median(seconds):.1f} times Google's speed" if peer else ""
            peaks[name] = total(rounds[-1]).megabytes
            show(f"corpusmill, {name} vocabulary", Cost(median(seconds), peaks[name]), remark)
            for step, cost in rounds[-1].items():
                show(f"  {step}", cost)
        if peer:
            compare_records(folder, vocab)
        write_text(folder / "train.txt", sentences, arguments.large)
        for name, vocabulary in vocabularies.items() if arguments.large else ():
            steps = ours(folder, vocabulary, variables)
            growth = f"{total(steps).megabytes / peaks[name]:.2f} times the memory"
            show(f"corpusmill, {name} vocabulary, {arguments.large:g} MB", total(steps), growth)
            for step, cost in steps.items():
                show(f"  {step}", cost)


if __name__ == "__main__":
    main()
