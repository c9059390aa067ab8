"""The share of its time for which the Jasper trainer waits for batches.

The trainer times both in every run, and its receipt has them. A smaller model leaves the reader less time, so
the laptop preset is run beside one with a twentieth of its parameters. The features are first dropped from
the page cache, where the system allows it.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpora import real
from benchmarks.peers import timed
from benchmarks.projects import CORPUSMILL, scratch, write_config
from benchmarks.ratios import Ratio
from corpusmill.core.io.files import read_json
from corpusmill.core.machine import describe_machine

SMALL = {
    "prologue": {"channels": 16, "kernel": 11, "dropout": 0.1},
    "blocks": [{"channels": 16, "kernel": 11, "dropout": 0.1}] * 2,
    "epilogue": [],
}


def forget(folder: Path) -> None:
    for path in folder.rglob("*.*") if sys.platform == "linux" else ():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="an4", help="a folder with NeMo manifests {train,dev}.jsonl")
    parser.add_argument("--steps", type=int, default=300)
    arguments = parser.parse_args(flags)

    corpora = {
        split: {"format": "nemo", "path": str(real(f"{arguments.corpus}/{split}.jsonl"))}
        for split in ("train", "dev")
    }
    model = {"train": "train", "dev": "dev", "steps": arguments.steps}
    models = {"laptop": model, "small": model | SMALL}
    run = [str(CORPUSMILL), "run"]
    print(f"{arguments.steps:,} updates on {describe_machine()}")
    with scratch() as folder:
        write_config(folder, {"corpora": corpora, "speech": models})
        timed([*run, "data"], folder, os.environ)
        for name in models:
            forget(folder / f"results/speech/{name}/data/features")
            timed([*run, f"results/speech/{name}/best"], folder, os.environ)
            spent = read_json(folder / f"results/receipts/speech/{name}/train.json")["seconds_spent"]
            waiting, total = spent["waiting_for_data"], sum(spent.values())
            print(f"{name:7} waited {waiting:.3f} s of {total:.1f} s: {waiting / total:.2%}")
            yield Ratio(f"% of its time that the {name} model waits", 100 * waiting / total, "at most", 5)
