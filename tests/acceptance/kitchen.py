"""Running a recipe on the real corpora, and printing what it measured."""

import csv
import resource
import subprocess
import time

import yaml

from tests.project import BIN, Project


def timed_run(project, title):
    def cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, cpu = time.monotonic(), cpu_seconds()
    table = project.run(timeout=None).stdout
    print(
        f"\n{title}: {time.monotonic() - started:.0f} s, and {cpu_seconds() - cpu:.0f} CPU seconds\n{table}"
    )
    return project


def begin_recipe(recipe, real_data, folder):
    """As a user does, with the files that come with it."""
    project = Project(folder)
    (folder / "data").symlink_to(real_data)
    subprocess.run([BIN / "corpusmill", "init", recipe], cwd=folder, check=True)
    project.config = yaml.safe_load((folder / "config.yaml").read_text())
    return project


def cook_recipe(recipe, real_data, folder):
    return timed_run(begin_recipe(recipe, real_data, folder), recipe)


def summary(project, experiment, metric):
    """Each variant's row for the test corpus."""
    with (project.results / f"experiments/{experiment}/summary.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["variant"]: row for row in rows if (row["split"], row["metric"]) == ("test", metric)}
