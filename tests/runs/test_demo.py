"""The demo, from a corpusmill that is installed away from its checkout, and from plain Snakemake in one."""

import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.project import CHECKOUT, Project, uv
from tests.sharing import made_once

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
# For each family: its metric, and how far the model must be from its baseline, beyond its own interval.
MARGINS = {
    "translation": ("chrf", 40),
    "speech": ("wer", -40),
    "pretraining": ("loss", -1),
    "tasks": ("accuracy", 25),
}


def checkout(folder):
    ignored = shutil.ignore_patterns(".*", "results", "dist", "__pycache__")
    return shutil.copytree(CHECKOUT, folder, ignore=ignored)


def opened(folder):
    project = Project(folder)
    project.config = yaml.safe_load((folder / "config.yaml").read_text())
    return project


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, worker_id):
    def build(folder):
        # By way of the source distribution, which must be whole too.
        uv("build", checkout(folder / "source"), "--out-dir", folder)
        shutil.rmtree(folder / "source")

    return next(made_once(tmp_path_factory, worker_id, "wheel", build)[0].glob("*.whl"))


def test_its_four_models_beat_their_baselines_from_a_wheel_and_a_checkout_agrees(frameworks, wheel, tmp_path):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", wheel)
    program = tmp_path / "venv/bin/corpusmill"
    subprocess.run([program, "init"], cwd=Project(tmp_path / "empty").folder, check=True)
    installed = opened(tmp_path / "empty")
    assert "| all pairs | **" in installed.run(program=program).stdout
    scores = installed.scores()
    assert all(score.corpus.startswith("synthetic-") for score in scores)
    for family, (metric, margin) in MARGINS.items():
        own = [score for score in scores if score.name in installed.config[family]]
        model, baseline = (s for s in own if (s.family, s.split, s.metric) == (family, "test", metric))
        assert baseline.model.startswith("baseline-")
        assert model.low > baseline.value + margin if margin > 0 else model.high < baseline.value + margin

    demo = opened(checkout(tmp_path / "checkout"))
    shutil.copytree(installed.results, demo.results, ignore=shutil.ignore_patterns("scores.tsv"))
    shutil.rmtree(demo.results / "translation/en-de/teacher-0")
    demo.command("--cores", "2", program="snakemake")
    assert [score.value for score in demo.scores()] == [score.value for score in scores]
    assert "Nothing to be done" in demo.command("--cores", "2", program="snakemake").stderr


def test_a_users_config_replaces_the_demos_where_snakemake_would_merge_the_two(tmp_path):
    demo = opened(checkout(tmp_path / "checkout"))
    demo.write("mine.yaml", "results: mine\ncorpora: {own: {format: text, path: demo/words.yaml}}")
    demo.command("--cores", "2", "--configfile", "mine.yaml", program="snakemake")
    assert [path.name for path in (demo.folder / "mine/corpora").iterdir()] == ["own"]


def test_pip_installs_from_git_what_the_wheel_holds(wheel, tmp_path):
    source, site = checkout(tmp_path / "source"), tmp_path / "site"
    for command in (["init"], ["add", "."], ["commit", "-m", "all"]):
        subprocess.run([*GIT, *command], cwd=source, check=True, capture_output=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", site]
    subprocess.run([*pip, f"git+{source.as_uri()}"], check=True)
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith(("/RECORD", "/WHEEL"))]
        assert "corpusmill/_workflow/rules/speech.yaml" in names
        assert [name for name in names if (site / name).read_bytes() != archive.read(name)] == []


def test_the_demos_corpora_stay_under_five_megabytes():
    assert sum(file.stat().st_size for file in (CHECKOUT / "demo").rglob("*") if file.is_file()) < 5_000_000
