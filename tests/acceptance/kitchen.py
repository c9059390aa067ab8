"""Running a recipe on the real corpora, and printing what it measured."""

import resource
import time

import yaml

from tests.project import CHECKOUT, Project


def timed_run(project, title):
    def cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, cpu = time.monotonic(), cpu_seconds()
    table = project.run(timeout=None).stdout
    print(
        f"\n{title}: {time.monotonic() - started:.0f} s, and {cpu_seconds() - cpu:.0f} CPU seconds\n{table}"
    )
    return project


def cook_recipe(recipe, real_data, folder):
    project = Project(folder)
    (folder / "data").symlink_to(real_data)
    project.config = yaml.safe_load((CHECKOUT / f"recipes/{recipe}.yaml").read_text())
    return timed_run(project, recipe)
