"""A run with nothing to do, beside Snakemake on an empty Snakefile.

The demo's four models are trained for a few updates. Each case adds to a copy, and builds what it added.
Only the many models are not built: each is an entry of the demo under another name, with a copy of its files
and receipts.
"""

import argparse
import json
import os
import random
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks.corpora import DIGITS, write_clips
from benchmarks.peers import timed
from benchmarks.projects import CORPUSMILL, scratch, write_config
from benchmarks.ratios import Ratio
from corpusmill.core.io.stamps import SETTLED_AFTER_NS
from corpusmill.core.machine import describe_machine
from corpusmill.core.provenance.receipts import write_receipt
from corpusmill.workflow.config.model import FAMILIES

SNAKEMAKE = CORPUSMILL.with_name("snakemake")
FEW_UPDATES = {"steps": 8, "leg_steps": 2}
Config = dict[str, Any]


def build_demo(folder: Path) -> None:
    timed([CORPUSMILL, "init"], folder, os.environ)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    del config["experiments"]
    for family in FAMILIES:
        for model in config[family].values():
            model.pop("epochs", None)
            model |= FEW_UPDATES
    write_config(folder, config)
    timed([CORPUSMILL, "run"], folder, os.environ)


def add_nothing(folder: Path, config: Config, arguments: argparse.Namespace) -> str:
    return "the demo"


def add_text(folder: Path, config: Config, arguments: argparse.Namespace) -> str:
    choose = random.Random(1).choices
    block = "".join(f"{' '.join(choose(DIGITS, k=20))}\n" for _ in range(10_000)).encode()
    with (folder / "large.txt").open("wb") as file:
        file.writelines([block] * round(arguments.gigabytes * 1e9 / len(block)))
    config["corpora"]["large"] = {"format": "lines", "path": "large.txt"}
    return f"{arguments.gigabytes:g} GB of text"


def add_audio(folder: Path, config: Config, arguments: argparse.Namespace) -> str:
    write_clips(folder / "many.jsonl", arguments.clips, seconds=0.05)
    config["corpora"]["many"] = {"format": "nemo", "path": "many.jsonl"}
    return f"{arguments.clips:,} audio files"


def add_models(folder: Path, config: Config, arguments: argparse.Namespace) -> str:
    results = folder / "results"
    for number, family in zip(range(len(FAMILIES), arguments.models), cycle(FAMILIES)):
        name, model = next(iter(config[family].items()))
        config[family][f"{name}-{number}"] = model
        home, twin = f"{family}/{name}", f"{family}/{name}-{number}"
        for place in (results, results / "logs", results / "checkpoints", results / "receipts"):
            shutil.copytree(place / home, place / twin)
        for receipt in (results / "receipts" / twin).rglob("*.json"):
            status = receipt.stat()
            write_receipt(receipt, json.loads(receipt.read_text().replace(f"{home}/", f"{twin}/")))
            os.utime(receipt, ns=(status.st_atime_ns, status.st_mtime_ns))
    return f"{arguments.models} models"


CASES: dict[str, tuple[Callable[[Path, Config, argparse.Namespace], str], float]] = {
    "demo": (add_nothing, 2),
    "text": (add_text, 2),
    "audio": (add_audio, 5),
    "models": (add_models, 5),
}


def compare(folder: Path, what: str, target: float, rounds: int) -> Iterator[Ratio]:
    empty = folder / "empty"
    empty.mkdir(exist_ok=True)
    (empty / "Snakefile").touch()
    ours: list[str | Path] = [CORPUSMILL, "run", "--cores", "1"]
    time.sleep(SETTLED_AFTER_NS / 1e9)  # Until then, a new file's digest is not kept.
    timed(ours, folder, os.environ)
    turns = [
        (timed([SNAKEMAKE, "--cores", "1"], empty, os.environ), timed(ours, folder, os.environ))
        for _ in range(rounds)
    ]
    if busy := [run.errors for _, run in turns if "Nothing to be done" not in run.errors]:
        sys.exit(f"With {what}, a run had work to do:\n{busy[0]}")
    print(f"{what}: {len(list(folder.glob('results/receipts/**/*.json'))):,} steps")
    for clock, field in (("wall", "seconds"), ("CPU", "cpu_seconds")):
        theirs, own = (median(getattr(turn[side], field) for turn in turns) for side in (0, 1))
        print(f"  {clock:5} empty Snakefile {theirs:.2f} s, corpusmill run {own:.2f} s", flush=True)
        yield Ratio(f"{clock} time with {what} / an empty Snakefile's", own / theirs, "at most", target)


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--models", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=7, help="the two take turns; the median is given")
    parser.add_argument("--keep", type=Path, help="a folder in which the projects stay for the next time")
    arguments = parser.parse_args(flags)

    print(describe_machine())
    with scratch() as temporary:
        projects = (arguments.keep or temporary).resolve()
        trained = projects / "trained"
        if not (trained / "results/report.html").exists():
            trained.mkdir(parents=True)
            build_demo(trained)
        for case in arguments.cases:
            (add, target), folder = CASES[case], projects / case
            if not (label := folder / "case.txt").exists():
                shutil.copytree(trained, folder)
                config = yaml.safe_load((folder / "config.yaml").read_text())
                label.write_text(add(folder, config, arguments))
                write_config(folder, config)
            yield from compare(folder, label.read_text(), target, arguments.rounds)
