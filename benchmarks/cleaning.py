"""Raw parallel files to a training TSV (length, ratio, duplicates), by corpusmill and by OpusFilter.

Times are CPU seconds, user and system, of each command and all its children. Needs `zstd` and `paste`.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import yaml

from corpusmill.core.compression import create_zst, open_zst
from corpusmill.core.digests import digest_file
from corpusmill.core.files import read_json, remove
from corpusmill.core.home import cache_folder
from corpusmill.core.lines import read_lines
from corpusmill.core.machine import describe_machine
from corpusmill.core.pip_settings import pip_settings, uv_options, uv_variables

LANGUAGES = ("en", "de")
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


def install_peer() -> Path:
    requirements = Path(__file__).with_suffix(".in")
    folder = cache_folder() / "benchmarks" / f"cleaning-{digest_file(requirements)[:16]}"
    if not (folder / "ready").exists():
        remove(folder)
        uv, variables = [sys.executable, "-m", "uv", "--quiet"], uv_variables(pip_settings())
        options = ["--python", str(folder), "--compile-bytecode", *uv_options(pip_settings())]
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], env=variables, check=True)
        subprocess.run([*uv, "pip", "install", *options, "-r", requirements], env=variables, check=True)
        (folder / "ready").touch()
    return folder / "bin" / "opusfilter"


def write_inputs(folder: Path, multi30k: Path, pairs: int, check_language: bool) -> None:
    """Each pair is two random ones of Multi30k, joined."""
    for language in LANGUAGES:
        lines = [" ".join(line.split()) for line in read_lines(multi30k / f"train.{language}.gz")]
        choose = random.Random(1).choice
        with create_zst(folder / f"train.{language}.zst") as file:
            file.writelines(f"{choose(lines)} {choose(lines)}\n".encode() for _ in range(pairs))
    limits = {"max_words": MAX_WORDS, "max_ratio": MAX_RATIO, "drop_wrong_language": check_language}
    ours = {
        "corpora": {
            "train": {"format": "parallel", "path": {side: f"train.{side}.zst" for side in LANGUAGES}},
            "dev": {"format": "parallel", "path": {side: f"{multi30k}/val.{side}.gz" for side in LANGUAGES}},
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
    (folder / "config.yaml").write_text(yaml.safe_dump(ours, sort_keys=False))
    (folder / "opusfilter.yaml").write_text(yaml.safe_dump({"steps": steps}))


def cpu_seconds(script: str, folder: Path, variables: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"This failed:\n{script}\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_outputs(folder: Path, pairs: int) -> str:
    with open_zst(folder / OURS) as one, open_zst(folder / THEIRS) as other:
        ours, theirs = list(map(hash, one)), list(map(hash, other))
    if len(ours) < 0.95 * pairs:
        sys.exit(f"Only {len(ours):,} of {pairs:,} pairs were kept.")
    differing = len(set(ours) ^ set(theirs))
    agreement = "the same lines in the same order" if ours == theirs else f"{differing:,} are in one alone"
    dropped = read_json((folder / OURS).with_name("ledger.json"))["dropped"]
    return f"Kept: corpusmill {len(ours):,} (dropped: {dropped}), OpusFilter {len(theirs):,}; {agreement}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path, help="a folder with {train,val}.{en,de}.gz")
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="the commands take turns; the median is given")
    parser.add_argument("--check-language", action="store_true", help="leave that filter on, in ours alone")
    arguments = parser.parse_args()

    # An installed program has its bytecode, and a checkout writes it on first use.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    programs = {"PEER": install_peer(), "CORPUSMILL": Path(sys.executable).with_name("corpusmill")}
    variables |= {name: str(path) for name, path in programs.items()} | {"PYTHON": sys.executable}
    scripts = {
        "OpusFilter": PEER,
        "corpusmill run, with Snakemake": WHOLE_RUN,
        "corpusmill's steps alone": STEPS,
        "zstd -dc | paste": FLOOR,
    }
    times: dict[str, list[float]] = {name: [] for name in scripts}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, arguments.multi30k.resolve(), arguments.pairs, arguments.check_language)
        for _ in range(arguments.rounds):
            remove(folder / "results")
            for name, script in scripts.items():
                times[name].append(cpu_seconds(script, folder, variables))
        print(f"{arguments.pairs:,} pairs on {describe_machine()}")
        print(compare_outputs(folder, arguments.pairs))
    for name, seconds in times.items():
        speed = median(times["OpusFilter"]) / median(seconds)
        spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"{name:32}{median(seconds):7.2f} s {spread:18}{speed:5.1f} times OpusFilter's speed")


if __name__ == "__main__":
    main()
