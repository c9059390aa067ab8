"""Each real trainer: a kill, a raised `steps` and another seed, set against an unbroken run's bytes."""

import os
import signal
import time

import pytest

from tests.project import TRAINERS, Project

pytestmark = pytest.mark.parametrize("family", TRAINERS)


@pytest.fixture
def fresh(prepared, trained, tmp_path, family):
    """Nothing is trained yet. A task starts from the unbroken run's BERT, as a folder."""
    project = Project(tmp_path, family).take_data(prepared)
    if family == "tasks":
        project.model(family)["model"] = str(trained.results / "pretraining/m/best")
    return project, f"{TRAINERS[family]}/best", f"{TRAINERS[family]}/train"


def states(project, step):
    return [(leg["step"], leg["state_sha256"]) for leg in project.receipt(step)["legs"]]


def test_neither_raising_steps_nor_a_kill_in_mid_leg_changes_a_bit(fresh, trained, family):
    project, best, step = fresh
    model = project.model(family)
    whole, model["steps"] = model["steps"], model["leg_steps"] * 3 // 2
    project.build(step)
    first_leg = project.receipt(step)["legs"][0]

    model["steps"] = whole
    run = project.start(f"results/{best}")
    try:
        project.wait_for(run, f"checkpoints/{step}/*/step-{2 * model['leg_steps']:09}")
        project.wait_for(run, f"checkpoints/{step}/*/pending")
        time.sleep(0.03)
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    assert not (project.results / best).exists()

    again = project.run(f"results/{best}")
    assert "found 2 finished legs" in again.stderr
    assert again.stderr.count(" committed at step ") == 1
    assert project.receipt(step)["legs"][0] == first_leg  # Its seconds too: it was not trained again.
    assert states(project, step) == states(trained, step)
    assert project.digests(best) == trained.digests(best)


def test_another_seed_gives_other_weights(fresh, trained, family):
    """A first leg does not depend on `steps`, as the test above shows."""
    project, _, step = fresh
    project.config["seed"] = 2
    project.model(family)["steps"] = project.model(family)["leg_steps"]
    project.build(step)
    ours, theirs = (each.receipt(step)["legs"][0] for each in (project, trained))
    assert ours["step"] == theirs["step"]
    assert ours["loss"] != theirs["loss"]


def test_a_trainer_that_diverges_fails_the_run_and_shows_its_log(fresh, family):
    project, best, step = fresh
    project.model(family)["learning_rate"] = 1e30
    output = project.run(f"results/{best}", succeeds=False).stderr
    assert f"Error in {step}: Training diverged" in output
    last_line = (project.results / f"logs/{step}.log").read_text().splitlines()[-1]
    assert f"  | {last_line}" in output
    assert not (project.results / best).exists()
    assert "failed" in project.command("status").stdout
