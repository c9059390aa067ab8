"""The example with which each page of the manual begins is run, on small files and for two updates."""

import os
import shutil
import subprocess

import pytest
import yaml

from corpusmill.workflow.config.model import FAMILIES
from tests.acceptance.stand_ins import StandIns
from tests.clusters.conftest import cluster, slurm_folder  # noqa: F401
from tests.project import BIN, Project
from tests.test_manual import FENCED, PAGES, TOPICS

pytestmark = pytest.mark.acceptance

OPENINGS = {page: dict(FENCED.findall(PAGES[page].read_text().partition("\n## ")[0])) for page in TOPICS}
# These install corpusmill, test it or measure it, and are not about a project.
OF_THE_CHECKOUT = {"extending.md", "figures.md", "performance.md"}
INSTALLING = ("python3 -m venv", "pip install", "git pull", "mkdir ~")
BY_THEMSELVES = ["architecture.md", "commands.md", "tutorial.md"]
WITH_A_CONFIG = [page for page in TOPICS if "yaml" in OPENINGS[page]]
OF_ANY_PROJECT = sorted(
    {*TOPICS} - {*WITH_A_CONFIG, *BY_THEMSELVES, *OF_THE_CHECKOUT, "clusters.md", "moving-over.md"}
)


def follow(project, script, **variables):
    lines = [line for line in script.splitlines() if not line.startswith(INSTALLING)]
    done = subprocess.run(
        ["bash", "-exc", "\n".join(lines)],
        cwd=project.folder,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def shortened(config):
    for family in FAMILIES:
        for entry in config.get(family, {}).values():
            if "train" in entry or "steps" in entry:
                entry |= {"epochs": 1} if family == "tasks" else {"steps": 2}
            if entry.get("preset") == "full":
                entry["shards"] = 2
            if "student" in entry:
                entry["student"] = {"size": entry["student"], "steps": 2, "quantization": {"steps": 2}}
    return config


@pytest.mark.parametrize("page", WITH_A_CONFIG)
def test_a_config_is_built(page, real_data, tmp_path):
    example, project = OPENINGS[page], Project(tmp_path)
    project.config = shortened(yaml.safe_load(example["yaml"]))
    project.save_config()
    project.write("my_code.py", example.get("python", ""))
    StandIns(project, real_data, 3000 if "dev: 500" in example["yaml"] else None).of_config(project.config)
    # A full-size model needs GPUs, so only its data is made.
    target = "data" if "preset: full" in example["yaml"] else "all"
    follow(
        project,
        f"corpusmill run {target}\n{example.get('sh', '')}",
        CORPUSMILL_MIRROR=str(tmp_path / "mirror"),
    )
    project.command("audit", "verify")


@pytest.mark.parametrize("page", BY_THEMSELVES)
def test_commands_begin_a_project(page, tmp_path):
    follow(Project(tmp_path), OPENINGS[page]["sh"])
    assert (tmp_path / "config.yaml").exists()


def with_an_experiment(folder):
    project = Project(folder, "translation")
    project.config["experiments"] = {
        "e": {"of": "translation/m", "variants": {"a": {}, "b": {"max_ratio": 2}}}
    }
    project.save_config()
    return project


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    (project := with_an_experiment(tmp_path_factory.mktemp("finished"))).run()
    return project


@pytest.mark.parametrize("page", OF_ANY_PROJECT)
def test_commands_work_in_a_finished_project(page, finished, tmp_path):
    project = Project(shutil.copytree(finished.folder, tmp_path / "copy"))
    follow(project, OPENINGS[page]["sh"])


def test_the_commands_for_a_cluster(cluster, tmp_path):  # noqa: F811
    follow(project := with_an_experiment(tmp_path), OPENINGS["clusters.md"]["sh"])
    assert project.scores() and set(cluster.states()) == {"COMPLETED"}


def test_the_command_in_place_of_megatrons(real_data, tmp_path):
    for part in ("train/middle", "dev/middle", "dev/high"):
        (folder := tmp_path / "RACE" / part).mkdir(parents=True)
        shutil.copy(min((real_data / "race" / part).iterdir(), key=lambda file: file.stat().st_size), folder)
    follow(project := Project(tmp_path), OPENINGS["moving-over.md"]["sh"])
    assert list(project.folder.glob("**/best/model.safetensors"))
