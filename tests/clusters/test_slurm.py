"""Runs through the Slurm profile, on real daemons."""

import os
import signal

import pytest

from corpusmill.core.environments import venvs
from tests.clusters.cluster import PROFILE, TWO_CARDS, on_the_cpu, program
from tests.project import TRAINERS, Project

BEST, STEP = "translation/m/teacher-0/best", "translation/m/teacher-0/train"


def test_training_outlives_its_time_limit_a_scancel_an_edit_and_its_driver(cluster, prepared, tmp_path):
    project = Project(tmp_path / "a 'b' $c", "translation")
    project.model("translation").update(steps=100)
    project.config["cluster"] = {"account": "lab", "max_runtime": "30m"}
    driver = cluster.start(project, f"results/{BEST}")

    first = cluster.freeze_after_a_new_leg(project, STEP)
    assert first in project.command("status").stdout.split("training")[1]
    project.write("config.yaml", "translation: [not even YAML")
    cluster.ask("scontrol", "update", f"JobId={first}", "EndTime=now")
    cluster.ask("scancel", cluster.freeze_after_a_new_leg(project, STEP))
    cluster.freeze_after_a_new_leg(project, STEP)
    attempts = project.json(f"logs/{STEP}.attempts.json")["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["stopped", "stopped", "killed"]
    assert {attempt["resources"]["runtime"] for attempt in attempts} == {30}

    os.killpg(driver.pid, signal.SIGKILL)
    driver.wait()
    cluster.start(project, f"results/{BEST}")
    assert "stopping the job that an earlier run left behind" in cluster.finish(project)
    assert cluster.states() == ["TIMEOUT", "CANCELLED", "FAILED", "COMPLETED"]  # No data step was queued.

    unbroken = Project(tmp_path / "unbroken", "translation").take_data(prepared)
    unbroken.model("translation").update(steps=100)
    unbroken.build(STEP)
    assert project.digests(BEST) == unbroken.digests(BEST)


def test_a_permanent_fault_costs_one_job(cluster, prepared, tmp_path):
    project = Project(tmp_path, "translation").take_data(prepared)
    project.model("translation")["learning_rate"] = 1e30
    output = project.run(f"results/{BEST}", *PROFILE, succeeds=False).stderr
    assert f"Error in {STEP}: Training diverged" in output
    assert cluster.states() == ["FAILED"]


def test_a_trainer_that_never_ends_a_leg_gets_more_memory_and_is_then_given_up(cluster, prepared, tmp_path):
    project = Project(tmp_path / "project", "translation").take_data(prepared)
    project.config["resources"] = {"*/train": {"mem_mb": "6 GB"}}
    killed = program(tmp_path, "python", "#!/bin/sh\nkill -9 $$\n")
    env = {"CORPUSMILL_PYTHON_MARIAN": str(killed)}
    output = project.run(f"results/{BEST}", *PROFILE, env=env, succeeds=False).stderr
    assert "2 attempts in a row finished no new leg. It was killed" in output
    assert [job["MinMemoryNode"] for job in cluster.jobs()] == ["6000M", "10000M"]  # All that a node gives.


def test_a_job_on_two_gpus_starts_once_and_sees_both(cluster, prepared, tmp_path):
    project = Project(tmp_path / "project", "translation").take_data(prepared)
    project.model("translation").update(workers=2, device="auto", steps=20)
    project.config["cluster"] = {"gpu_partition": "cards", "gpu_model": "toy"}
    python = venvs.ensure(venvs.choose_lock("marian", "cpu"))
    env = {"CORPUSMILL_PYTHON_MARIAN": str(on_the_cpu(tmp_path, python))}
    env["PATH"] = f"{program(tmp_path / 'bin', 'nvidia-smi', TWO_CARDS).parent}:{os.environ['PATH']}"
    project.run(f"results/{BEST}", *PROFILE, env=env)
    assert (tmp_path / "seen").read_text() == "0,1\n"
    (job,) = cluster.jobs()
    assert (job["Partition"], job["NumNodes"], job["TresPerJob"]) == ("cards", "1", "gres:gpu:toy:2")
    assert project.receipt(STEP)["ran_on"]["device"] == "gpu"


@pytest.mark.parametrize("family", ["pretraining", "speech", "tasks"])
def test_a_framework_trains_across_two_nodes(cluster, prepared, trained, tmp_path, family):
    project = Project(tmp_path / "project", family).take_data(prepared)
    project.model(family).update(workers=2, nodes=2, steps=6, leg_steps=3)
    if family == "tasks":
        project.model(family)["model"] = str(trained.results / "pretraining/m/best")
    ssh = program(tmp_path / "bin", "ssh", f"#!/bin/sh\ntouch {tmp_path}/ssh\nexit 1\n")
    project.run(
        f"results/{TRAINERS[family]}/best", *PROFILE, env={"PATH": f"{ssh.parent}:{os.environ['PATH']}"}
    )
    receipt = project.receipt(f"{TRAINERS[family]}/train")
    assert receipt["ranks"] == ["n1", "n2"]
    assert [leg["step"] for leg in receipt["legs"]] == [3, 6]
    assert [job["NumNodes"] for job in cluster.jobs()][-1] == "2"
    assert not (tmp_path / "ssh").exists()


def test_check_shows_the_jobs_and_what_slurm_could_never_start(cluster, tmp_path):
    project = Project(tmp_path, "translation")
    project.model("translation").update(workers=3, device="gpu")
    project.config["cluster"] = {"partition": "short"}
    flags = [*PROFILE, "--set-resources", "train_marian:mem_mb=1234"]
    lines = [line.split() for line in project.command("check", *flags, succeeds=False).stdout.splitlines()]
    assert [STEP, "queued", "1", "3", "1,234", "1m", "3", "short", "1"] in lines
    assert ["corpora/pairs", "here"] in [line[:2] for line in lines]
    misfit = f"{STEP} needs 3 GPUs on a node, and partition short has 2."
    assert any(" ".join(line).startswith(f"PROBLEM cluster {misfit}") for line in lines)
    assert misfit in project.command("run", *PROFILE, succeeds=False).stderr
    assert not cluster.jobs()
    assert not (project.results / "receipts").exists()


def test_a_trial_goes_through_the_queue(cluster, prepared, tmp_path):
    project = Project(tmp_path, "translation").take_data(prepared)
    assert "All passed" in project.command("trial", *PROFILE).stdout
    assert cluster.states() == ["COMPLETED"]
    assert not list(project.results.glob("**/best"))
