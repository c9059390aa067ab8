"""Each real trainer: a kill, a raised `steps` and another seed, set against an unbroken run's bytes."""

import os
import signal
import time

import pytest

from tests.project import TRAINERS, Project

pytestmark = pytest.mark.parametrize("family", TRAINERS)


def fresh(trained, folder, family):
    """Nothing is trained yet. A task starts from the unbroken run's BERT, as a folder."""
    project = Project(folder, family)
    if family == "tasks":
        project.model(family)["model"] = str(trained.results / "pretraining/m/best")
    return project, f"{TRAINERS[family]}/best", f"{TRAINERS[family]}/train"


def states(project, step):
    return [(leg["step"], leg["state_sha256"]) for leg in project.receipt(step)["legs"]]


def test_a_kill_in_mid_leg_changes_no_bit(trained, tmp_path, family):
    project, best, step = fresh(trained, tmp_path, family)
    run = project.start(f"results/{best}")
    try:
        project.wait_for(run, f"checkpoints/{step}/*/step-*")
        project.wait_for(run, f"checkpoints/{step}/*/pending")
        time.sleep(0.03)
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    committed = len(list(project.results.glob(f"checkpoints/{step}/*/step-*")))
    assert not (project.results / best).exists()

    again = project.run(f"results/{best}")
    assert f"found {committed} finished legs" in again.stderr
    assert again.stderr.count(" committed at step ") == 3 - committed > 0
    assert states(project, step) == states(trained, step)
    assert project.digests(best) == trained.digests(best)


def test_raising_steps_carries_on_to_the_longer_runs_bytes(trained, tmp_path, family):
    project, best, step = fresh(trained, tmp_path, family)
    model = project.model(family)
    whole, model["steps"] = model["steps"], model["leg_steps"] * 3 // 2
    project.build(step)
    first_leg = project.receipt(step)["legs"][0]

    model["steps"] = whole
    project.run(f"results/{best}")
    assert project.receipt(step)["legs"][0] == first_leg  # Its seconds too: it was not trained again.
    assert states(project, step) == states(trained, step)
    assert project.digests(best) == trained.digests(best)


def test_another_seed_gives_other_weights(trained, tmp_path, family):
    project, best, step = fresh(trained, tmp_path, family)
    project.config["seed"] = 2
    project.build(step)
    ours, theirs = project.digests(best), trained.digests(best)
    (weights,) = (name for name in ours if name.endswith((".npz", ".safetensors")))
    assert ours[weights] != theirs[weights]


def test_a_trainer_that_diverges_fails_the_run_and_shows_its_log(trained, tmp_path, family):
    project, best, step = fresh(trained, tmp_path, family)
    project.model(family)["learning_rate"] = 1e30
    output = project.run(f"results/{best}", succeeds=False).stderr
    assert f"Error in {step}: Training diverged" in output
    last_line = (project.results / f"logs/{step}.log").read_text().splitlines()[-1]
    assert f"  | {last_line}" in output
    assert not (project.results / best).exists()
    assert "failed" in project.command("status").stdout
