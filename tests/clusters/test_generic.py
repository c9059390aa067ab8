"""The generic profile. PBS, SGE and LSF cannot be had here, so scripts stand in for their commands."""

import json
import os
import shlex
import shutil

import pytest

from corpusmill.workflow import batch
from tests.clusters.cluster import program
from tests.project import Project

# Each: its programs, what it answers to a submission, of a running job and of a lost one, and our request.
SCHEDULERS = {
    "pbs": (
        ("qsub", "qstat"),
        ("17.head", "job_state = R", "qstat: Unknown Job Id 17.head"),
        "-V -j oe -l select=1:ncpus=4:mem=9000mb:ngpus=2 -l walltime=1:30:00 -q cards -A lab",
    ),
    "sge": (
        ("qsub", "qstat"),
        ("17", "job_number: 17", "Following jobs do not exist: 17"),
        "-terse -V -S /bin/sh -j y -l h_rt=1:30:00,mem_free=2250M,gpu=2 -pe smp 4 -q cards -P lab",
    ),
    "lsf": (
        ("bsub", "bjobs"),
        ("Job <17> is submitted to queue <cards>.", "RUN", "EXIT"),
        "-n 4 -W 1:30 -R 'span[hosts=1] rusage[mem=9000MB]' -gpu num=2:j_exclusive=yes -q cards -P lab",
    ),
}


@pytest.mark.parametrize("kind", SCHEDULERS)
def test_a_job_is_submitted_and_is_missed_when_its_time_limit_ends_it(tmp_path, monkeypatch, kind):
    (submit, ask), (accepted, running, lost), request = SCHEDULERS[kind]
    program(tmp_path, submit, f"#!/bin/sh\nprintf '%s\\n' \"$@\" > asked\necho '{accepted}'\n")
    program(tmp_path, ask, "#!/bin/sh\ncat answer\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CORPUSMILL_SCHEDULER", kind)
    resources = {"mem_mb": 9000, "runtime": 90, "gpu": 2, "slurm_partition": "cards", "slurm_account": "lab"}
    properties = json.dumps({"threads": 4, "resources": resources})
    job = batch.submit(program(tmp_path, "job.sh", f"#!/bin/sh\n# properties = {properties}\n"))
    assert (tmp_path / "asked").read_text().splitlines()[:-2] == shlex.split(request)
    assert job.startswith("17")

    monkeypatch.setattr(batch, "LATENCY_SECONDS", 0)
    for answer, expected in ((running, "running"), ("cannot connect to server", "running"), (lost, "failed")):
        (tmp_path / "answer").write_text(answer)
        batch.status(job)
        assert batch.status(job) == expected


def test_a_model_is_trained_through_the_profile(trained, tmp_path):
    project = Project(tmp_path / "project", "translation")
    queue = f"#!/bin/sh\ncd {tmp_path}\ncat > job-$$\nsh job-$$ > log 2>&1 &\necho $$.head\n"
    program(tmp_path / "bin", "qsub", queue)
    program(tmp_path / "bin", "qstat", "#!/bin/sh\necho 'job_state = R'\n")
    best = "translation/m/teacher-0/best"
    flags = ("--profile", "generic", "--seconds-between-status-checks", "1")
    project.run(f"results/{best}", *flags, env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})
    assert len(list(tmp_path.glob("job-*"))) == 1
    assert project.digests(best) == trained.digests(best)


def test_a_failed_audit_or_build_is_not_retried(finished, tmp_path):
    (finished.results / "corpora/pairs/ledger.json").write_text("{}")
    unusable = {"CORPUSMILL_CACHE": str(finished.folder / "config.yaml")}
    for command in (("run", "audit"), ("prepare",)):
        done = finished.command(*command, "--profile", "generic", env=unusable, succeeds=False, timeout=300)
        assert "Trying to restart" not in done.stderr


def test_check_misses_the_schedulers_commands_and_a_misspelt_module(tmp_path):
    project = Project(tmp_path / "project", "translation")
    if shutil.which("qsub") or shutil.which("bsub"):
        pytest.skip("This machine has a scheduler")
    program(tmp_path / "bin", "sinfo", "#!/bin/sh\nexit 1\n")  # A site may have an idle Slurm too.
    env = {"CORPUSMILL_MODULES_MARIAN": "nosuch", "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    said = " ".join(project.command("check", "--profile", "generic", env=env, succeeds=False).stdout.split())
    assert "Neither qsub nor bsub is on PATH" in said
    assert "The modules nosuch could not be loaded" in said
