"""Offline nodes, a site's own software, and the workflow as part of another."""

import os
import subprocess

import pytest

from corpusmill.core.environments import venvs
from corpusmill.core.environments.software import interpreter
from corpusmill.core.errors import Crash, UserError
from tests.clusters.cluster import program
from tests.project import BIN, CHECKOUT, Project

ONLY_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
HUB_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def run_offline(project, *arguments, env=None):
    if subprocess.run([*ONLY_LOOPBACK, "true"], capture_output=True).returncode:
        pytest.skip("this machine cannot make a network namespace with `unshare` and `ip`")
    command = [*ONLY_LOOPBACK, BIN / "corpusmill", "run", *arguments, "--cores", "2"]
    return subprocess.run(
        command, cwd=project.folder, env=os.environ | (env or {}), capture_output=True, text=True
    )


def test_after_prepare_a_run_needs_only_loopback(frameworks, real_data, tmp_path):
    project = Project(tmp_path, "tasks")
    project.model("tasks").update(model=HUB_MODEL, steps=2, leg_steps=2, test=[])
    project.command("prepare")
    assert [path.parent.name for path in project.results.glob("receipts/**/*.json")] == ["hub"]
    done = run_offline(project, env={"HF_HOME": str(tmp_path / "empty")})
    assert done.returncode == 0, done.stderr
    assert project.scores()


def test_a_missing_compiler_is_named_before_anything_is_downloaded(frameworks, tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUSMILL_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"lacks a C\+\+ compiler \(c\+\+\) and make. Install them with"):
        venvs.ensure(venvs.Lock("horovod-cpu", 1))
    assert not list(tmp_path.glob("envs/*/bin"))


def test_a_sites_modules_replace_an_environment(tmp_path, monkeypatch):
    python = program(tmp_path, "python3", "#!/bin/sh\n")
    module = f'() {{ [ "$*" = "load cuda/12 torch" ] && export PATH={tmp_path}:$PATH CUDA_HOME="/opt/a b"; }}'
    monkeypatch.setenv("BASH_FUNC_module%%", module)
    monkeypatch.setenv("CORPUSMILL_MODULES_TORCH", "cuda/12 torch")
    software = interpreter("torch", "gpu")
    assert (software.python, software.lock, software.variables["CUDA_HOME"]) == (python, None, "/opt/a b")
    monkeypatch.setenv("CORPUSMILL_MODULES_TORCH", "troch")
    with pytest.raises(UserError, match="The modules troch could not be loaded"):
        interpreter("torch", "gpu")


def test_snakemakes_lint_is_clean(tmp_path):
    project = Project(tmp_path, "translation", "speech", "pretraining", "tasks")
    done = project.command("--lint", "--snakefile", CHECKOUT / "Snakefile", program="snakemake")
    assert "Congratulations" in done.stdout + done.stderr


def test_the_workflow_is_a_module_of_another(frameworks, tmp_path):
    project = Project(tmp_path, "translation")
    project.config = {"mine": "no key of corpusmill's", "ours": project.config | {"results": "made"}}
    project.write(
        "Snakefile",
        f"""configfile: "config.yaml"

module ours:
    snakefile: {str(CHECKOUT / "Snakefile")!r}
    config: config["ours"]

use rule * from ours as ours_*

use rule train_marian from ours as ours_train_marian with:
    resources:
        mem_mb=1234

rule count:
    input: "made/translation/m/scores.tsv"
    output: "count.txt"
    shell: "grep -c teacher-0 {{input}} > {{output}}"
""",
    )
    assert "mem_mb=1234" in project.command("count.txt", "--cores", "2", program="snakemake").stderr
    assert int((tmp_path / "count.txt").read_text()) > 0
    assert "Nothing to be done" in project.command("count.txt", "--cores", "2", program="snakemake").stderr


def test_check_finds_what_a_run_would_and_runs_nothing(frameworks, tmp_path):
    project = Project(tmp_path, "translation", "speech")
    env = {"CORPUSMILL_CACHE": str(tmp_path / "cache"), "CUDA_VISIBLE_DEVICES": ""}
    assert "marian: to build, 670 MB" in project.command("check", env=env).stdout
    project.model("translation")["device"] = "gpu"
    project.write("data/dev.de", "")
    next((tmp_path / "data/audio").iterdir()).unlink()
    problems = [
        line
        for line in project.command("check", env=env, succeeds=False).stdout.splitlines()
        if "PROBLEM" in line
    ]
    for expected in ("data/dev.de is empty", "files it names are missing", "teacher-0/train needs 1"):
        assert any(expected in line for line in problems), problems
    assert not (tmp_path / "cache").exists() and not (project.results / "receipts").exists()


def test_a_marian_that_the_kernel_kills_is_worth_another_attempt_with_more_memory(
    frameworks, prepared, tmp_path
):
    project = Project(tmp_path / "project", "translation").take_data(prepared)
    for name in ("marian", "marian-decoder", "marian-scorer", "marian-conv"):
        program(tmp_path / "build", name, "#!/bin/sh\nkill -9 $$\n")
    project.model("translation")["marian_dir"] = str(tmp_path / "build")
    with pytest.raises(Crash, match="Marian was ended by SIGKILL") as crash:
        project.build("translation/m/teacher-0/train")
    assert crash.value.outcome == "out_of_memory"
