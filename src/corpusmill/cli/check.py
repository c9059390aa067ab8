"""`corpusmill check`: all that can be known before a job is queued. It builds and runs nothing."""

import os
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from snakemake.cli import args_to_api, parse_args

from corpusmill.cli.options import add_configfile
from corpusmill.cli.run import PROGRAM, snakemake
from corpusmill.core.steps.job_specs import JobSpec
from corpusmill.core.training.progress import format_duration
from corpusmill.workflow.checkup import findings
from corpusmill.workflow.seam.driver import Driver
from corpusmill.workflow.tables import print_table


def check(configfiles: Sequence[Path], flags: Sequence[str]) -> int:
    """A dry run in this process, so that the jobs are those of Snakemake, with every flag and profile."""
    command, variables = snakemake(configfiles, [*flags, "--dry-run", "--quiet", "all"])
    os.environ.update(variables)
    sys.argv[1:] = command[len(PROGRAM) :]
    parser, arguments = parse_args(sys.argv[1:])
    if arguments.cores is None:  # A dry run would take it that there is one, and cap each job's threads.
        arguments.cores = (arguments.jobs or 1) if arguments.executor in (None, "local") else sys.maxsize
    with redirect_stdout(StringIO()) as said:  # A dry run prints its errors there too.
        succeeded = args_to_api(arguments, parser)
    if not succeeded or (driver := Driver.latest) is None:
        sys.stderr.write(said.getvalue())
        return 1
    found = list(findings(driver))
    sys.stdout.writelines(f"{line}\n" for line in driver.explanations)
    specs = driver.dispatcher.started
    if jobs := Counter(_row(step, specs[step]) for step in driver.graph.steps if step in specs):
        columns = ("step", "runs", "nodes", "threads", "memory in MB", "time", "GPUs", "partition", "jobs")
        print_table(columns, [(*row, str(count)) for row, count in jobs.items()], sys.stdout)
    rows = [("PROBLEM" if each.is_problem else "ok", each.topic, each.text) for each in found]
    print_table(("", "checked", ""), rows, sys.stdout)
    problems = sum(each.is_problem for each in found)
    print(f"Jobs to run: {jobs.total():,}. Problems: {problems}.")
    return 1 if problems else 0


def _row(step: str, spec: JobSpec) -> tuple[str, ...]:
    """Shards that ask for the same share a row."""
    asked = spec.resources
    stem, _, last = step.rpartition("/")
    return (
        f"{stem}/*" if last.isdigit() else step,
        "queued" if spec.queued else "here",
        str(spec.nodes),
        str(spec.threads),
        f"{asked['mem_mb']:,}" if "mem_mb" in asked else "-",
        format_duration(60 * asked["runtime"]).removesuffix("00s") if "runtime" in asked else "-",
        str(asked.get("gres", asked.get("gpu", 0))).rpartition(":")[2],
        asked.get("slurm_partition", "default") if spec.queued else "-",
    )


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = "corpusmill check [TARGET ...] [--configfile FILE] [the Snakemake flags of the run]"
    add_configfile(parser)
    arguments, flags = parser.parse_known_args(words)
    return check(arguments.configfile, flags)
