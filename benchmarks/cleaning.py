"""Raw parallel files to a training TSV (length, ratio, duplicates), by corpusmill and by OpusFilter.

Times are CPU seconds, user and system, of each command and all its children. Needs `zstd` and `paste`.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import yaml

from benchmarks.corpora import LANGUAGES, joined_lines, multi30k
from benchmarks.peers import install_peer, timed
from benchmarks.projects import CORPUSMILL, scratch, write_config
from benchmarks.ratios import Ratio
from corpusmill.core.io.compression import create_zst, open_zst
from corpusmill.core.io.files import read_json, remove
from corpusmill.core.machine import describe_machine

MAX_WORDS, MAX_RATIO = 150, 3
OURS = "results/translation/m/data/train.tsv.zst"
THEIRS = "opusfilter.tsv.zst"

# OpusFilter reads no zstd and writes no TSV. Plain files between its steps are its fastest way.
PEER = f"""
zstd -qdf train.en.zst train.de.zst
"$PEER" --overwrite opusfilter.yaml
paste unique.en unique.de | zstd -q -1 --single-thread > {THEIRS}
"""
FLOOR = "paste <(zstd -dc train.en.zst) <(zstd -dc train.de.zst) > /dev/null; wait"
WHOLE_RUN = f'"$CORPUSMILL" run {OURS} --cores 1'
# What Snakemake runs, and what a cluster job is: every step behind the TSV, each with its launcher.
STEPS = """
for step in corpora/train corpora/dev translation/m/data; do
  "$PYTHON" -P -m corpusmill.core.launch results/plans/$step.json --threads 1
done
"""


def write_inputs(folder: Path, pairs: int, check_language: bool) -> None:
    for language in LANGUAGES:
        with create_zst(folder / f"train.{language}.zst") as file:
            file.writelines(joined_lines(language, pairs))
    limits = {"max_words": MAX_WORDS, "max_ratio": MAX_RATIO, "drop_wrong_language": check_language}
    ours = {
        "corpora": {
            "train": {"format": "parallel", "path": {side: f"train.{side}.zst" for side in LANGUAGES}},
            "dev": multi30k("val"),
        },
        "translation": {"m": {"src": "en", "trg": "de", "train": "train", "dev": "dev", **limits}},
    }
    filters = [
        {"LengthFilter": {"unit": "word", "min_length": 1, "max_length": MAX_WORDS}},
        # Its limit is the least ratio that is dropped, and ours the greatest that is kept.
        {"LengthRatioFilter": {"unit": "word", "threshold": MAX_RATIO + 1e-9}},
    ]
    raw, filtered, unique = ([f"{stem}.{side}" for side in LANGUAGES] for stem in ("train", "kept", "unique"))
    steps = [
        {"type": "filter", "parameters": {"inputs": raw, "outputs": filtered, "filters": filters}},
        {"type": "remove_duplicates", "parameters": {"inputs": filtered, "outputs": unique}},
    ]
    write_config(folder, ours)
    (folder / "opusfilter.yaml").write_text(yaml.safe_dump({"steps": steps}))


def compare_outputs(folder: Path, pairs: int) -> str:
    with open_zst(folder / OURS) as one, open_zst(folder / THEIRS) as other:
        ours, theirs = list(map(hash, one)), list(map(hash, other))
    if len(ours) < 0.95 * pairs:
        sys.exit(f"Only {len(ours):,} of {pairs:,} pairs were kept.")
    differing = len(set(ours) ^ set(theirs))
    agreement = "the same lines in the same order" if ours == theirs else f"{differing:,} are in one alone"
    dropped = read_json((folder / OURS).with_name("ledger.json"))["dropped"]
    return f"Kept: corpusmill {len(ours):,} (dropped: {dropped}), OpusFilter {len(theirs):,}; {agreement}."


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="the commands take turns; the median is given")
    parser.add_argument("--check-language", action="store_true", help="leave that filter on, in ours alone")
    arguments = parser.parse_args(flags)

    programs = {
        "PEER": install_peer(Path(__file__).with_suffix(".in")) / "opusfilter",
        "CORPUSMILL": CORPUSMILL,
    }
    variables = os.environ | {name: str(path) for name, path in programs.items()} | {"PYTHON": sys.executable}
    scripts = {
        "OpusFilter": PEER,
        "corpusmill run, with Snakemake": WHOLE_RUN,
        "corpusmill's steps alone": STEPS,
        "zstd -dc | paste": FLOOR,
    }
    times: dict[str, list[float]] = {name: [] for name in scripts}
    with scratch() as folder:
        write_inputs(folder, arguments.pairs, arguments.check_language)
        for _ in range(arguments.rounds):
            remove(folder / "results")
            for name, script in scripts.items():
                times[name].append(
                    timed(["bash", "-eo", "pipefail", "-c", script], folder, variables).cpu_seconds
                )
        print(f"{arguments.pairs:,} pairs on {describe_machine()}")
        print(compare_outputs(folder, arguments.pairs))
    for name, seconds in times.items():
        speed = median(times["OpusFilter"]) / median(seconds)
        spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"{name:32}{median(seconds):7.2f} s {spread:18}{speed:5.1f} times OpusFilter's speed")
    speed = median(times["OpusFilter"]) / median(times["corpusmill run, with Snakemake"])
    yield Ratio("speed / OpusFilter's", speed, "at least", 8)
