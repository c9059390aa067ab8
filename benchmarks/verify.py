"""`corpusmill audit verify` beside sha256sum, over the same raw files and results, from a warm page cache.

The project is real: plain parallel text, read and cleaned by the workflow. So besides hashing, verify
decompresses all records to add up the ledgers, and seeks the test sentences in the whole training text.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.corpora import LANGUAGES, joined_lines, multi30k
from benchmarks.peers import timed
from benchmarks.projects import CORPUSMILL, scratch, write_config
from benchmarks.ratios import Ratio
from corpusmill.audit.runs import find_run
from corpusmill.core.machine import describe_machine
from corpusmill.core.provenance.receipts import raw_files, written_files

# Raw, in the corpus's records and in the training text together.
BYTES_PER_PAIR = 440


def build(folder: Path, pairs: int) -> list[Path]:
    """Returns every file that a receipt names."""
    for language in LANGUAGES:
        with (folder / f"train.{language}").open("wb") as file:
            file.writelines(joined_lines(language, pairs))
    corpora = {
        "train": {"format": "parallel", "path": {side: f"train.{side}" for side in LANGUAGES}},
        "dev": multi30k("val"),
        "test": multi30k("test_2016_flickr"),
    }
    model = {"src": "en", "trg": "de", "drop_wrong_language": False} | {name: name for name in corpora}
    write_config(folder, {"corpora": corpora, "translation": {"m": model}})
    timed([CORPUSMILL, "run", "results/translation/m/data/train.tsv.zst"], folder, os.environ)
    run = find_run(folder)
    raw = [run.place(file["path"]) for receipt in run.receipts.values() for file in raw_files(receipt)]
    return raw + [run.root / path for receipt in run.receipts.values() for path in written_files(receipt)]


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2, help="about; the true size is printed")
    parser.add_argument("--rounds", type=int, default=3, help="the two take turns; the median is given")
    arguments = parser.parse_args(flags)

    pairs = round(arguments.gigabytes * 1e9 / BYTES_PER_PAIR)
    with scratch() as folder:
        files = build(folder, pairs)
        size = sum(file.stat().st_size for file in files)
        commands: list[list[str | Path]] = [["sha256sum", *files], [CORPUSMILL, "audit", "verify", "--json"]]
        rounds = [[timed(each, folder, os.environ) for each in commands] for _ in range(arguments.rounds)]
    checked = json.loads(rounds[0][1].output)["checked"]
    if checked["files"] + checked["raw_files"] != len(files) or not checked["training_files"]:
        sys.exit(f"verify did not look at everything: {checked}")
    print(f"{pairs:,} pairs, {size / 1e9:.2f} GB in {len(files)} files, on {describe_machine()}: {checked}")
    for clock, field in (("wall", "seconds"), ("CPU", "cpu_seconds")):
        theirs, ours = (median(getattr(each[side], field) for each in rounds) for side in (0, 1))
        print(f"{clock:5} sha256sum {theirs:.2f} s, verify {ours:.2f} s: {ours / theirs:.2f} times")
        if clock == "wall":
            yield Ratio("time / sha256sum's", ours / theirs, "at most", 1.3)
