"""corpusmill installed away from its checkout, and run in an empty folder."""

import shutil
import subprocess
import sys

import pytest
import yaml

from corpusmill.core.environments.pip_settings import pip_settings, uv_variables
from tests.project import CHECKOUT, TRAINERS, Project

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]


def uv(*arguments):
    subprocess.run(
        [sys.executable, "-m", "uv", "--quiet", *arguments], env=uv_variables(pip_settings()), check=True
    )


def from_wheel(source):
    uv("build", source)  # By way of the source distribution, which must be whole too.
    return next(source.glob("dist/*.whl"))


def from_git(source):
    for command in (["init"], ["add", "."], ["commit", "-m", "all"]):
        subprocess.run([*GIT, *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize(("package", "target"), [(from_wheel, "all"), (from_git, "translation")])
def test_init_and_run(frameworks, tmp_path, package, target):
    ignored = shutil.ignore_patterns(".*", "results", "dist", "__pycache__")
    source = shutil.copytree(CHECKOUT, tmp_path / "source", ignore=ignored)
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv"]
    subprocess.run([*pip, "install", "--quiet", package(source)], check=True)
    shutil.rmtree(source)

    program = tmp_path / "venv/bin/corpusmill"
    project = Project(tmp_path / "empty")
    subprocess.run([program, "init"], cwd=project.folder, check=True)
    project.config = yaml.safe_load((project.folder / "config.yaml").read_text())
    for family in TRAINERS:
        for model in project.config[family].values():
            model.update(steps=4, test=[])
    project.run(target, program=program)
    families = {path.parts[-3] for path in project.results.glob("*/*/scores.tsv")}
    assert families == (set(TRAINERS) if target == "all" else {target})
