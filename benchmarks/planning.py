"""The dry run of an experiment of 200 trainings, beside that of plain Snakemake with as many jobs."""

import argparse
import os
import re
from collections.abc import Iterator
from typing import Any

import yaml

from benchmarks.peers import timed
from benchmarks.projects import CORPUSMILL, scratch, write_config
from benchmarks.ratios import Ratio

TARGET_SECONDS = 15
CASES: dict[str, dict[str, Any]] = {
    "4 variants, 5 seeds and 10 rates": {
        "variants": {f"ratio-{ratio}": {"max_ratio": ratio} for ratio in (2, 3, 4, 5)},
        "seeds": [1, 2, 3, 4, 5],
        "grid": {"learning_rate": [rate / 1000 for rate in range(1, 11)]},
    },
    "200 ways to clean": {"grid": {"max_words": list(range(100, 300))}},
}
PLAIN = """
rule all:
    input: expand("{{job}}.txt", job=range({jobs}))
rule one:
    output: "{{job}}.txt"
    shell: "touch {{output}}"
"""


def measure(flags: list[str]) -> Iterator[Ratio]:
    argparse.ArgumentParser(description=__doc__).parse_args(flags)
    for case, experiment in CASES.items():
        with scratch() as folder, scratch() as plain:
            timed([CORPUSMILL, "init"], folder, os.environ)
            config = yaml.safe_load((folder / "config.yaml").read_text())
            write_config(folder, config | {"experiments": {"big": {"of": "translation/en-de"} | experiment}})
            ours = timed([CORPUSMILL, "run", "experiments", "-n"], folder, os.environ)
            jobs = int(re.findall(r"^total +(\d+)", ours.output + ours.errors, re.MULTILINE)[0])
            (plain / "Snakefile").write_text(PLAIN.format(jobs=jobs - 1))
            theirs = timed([CORPUSMILL.with_name("snakemake"), "-n"], plain, os.environ)
        print(f"{case}: {jobs:,} jobs in {ours.cpu_seconds:.1f} CPU s; plain, {theirs.cpu_seconds:.1f}")
        yield Ratio(f"CPU seconds to plan {case}", ours.cpu_seconds, "at most", TARGET_SECONDS)
