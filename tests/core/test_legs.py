"""The shared loop, on a trainer whose state is the list of legs that it has trained."""

import json
import os
import shutil
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import pytest

from corpusmill.core.errors import DiskFault, UserError
from corpusmill.core.steps.attempts import Attempts
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.step import Results
from corpusmill.core.training.checkpoints import read_checkpoints
from corpusmill.core.training.legs import Goal, Update, train_in_legs
from tests.runs.small_disk import files_up_to


class Killed(Exception):
    pass


class Run:
    def __init__(self, root, *, dev=lambda step: step, loss=lambda step: 1.0, data="a", **settings):
        self.dev, self.loss, self.trained, self.state = dev, loss, [], []
        plan = {
            "step": "family/m/train",
            "revision": 1,
            "settings": {"seed": 1, "steps": 30, "leg_steps": 10} | settings,
            "raw": {},
            "outputs": {"best": "best"},
        }
        self.job = Job(plan, Results(root), {"train": [data]}, {}, Path(os.devnull))
        shutil.rmtree(self.job.output("best"), ignore_errors=True)
        train_in_legs(self.job, Goal("score", higher_is_better=True), self.open)
        self.best = json.loads((self.job.output("best") / "model").read_text())

    def open(self, state):
        self.state = json.loads((state / "legs").read_text()) if state else []
        return self

    def train(self, start, end):
        for step in range(start + 1, end + 1):
            yield Update(step, self.loss(step), 0.1)
        self.state.append(end)
        self.trained.append(end)

    def validate(self):
        return {"score": self.dev(self.state[-1])}

    def save(self, state):
        (state / "legs").write_text(json.dumps(self.state))

    def export(self, best):
        (best / "model").write_text(json.dumps(self.state))


def peak_at(best):
    return lambda step: -abs(step - best)


def kill_at(fatal):
    def loss(step):
        if step == fatal:
            raise Killed
        return 1.0

    return loss


def checkpoints(root):
    return sorted(root.glob("checkpoints/family/m/train/*/step-*"))


def test_the_best_leg_is_published_and_only_two_checkpoints_stay(tmp_path):
    run = Run(tmp_path, steps=50, dev=peak_at(20))
    assert (run.trained, run.best, run.job.report["best_step"]) == ([10, 20, 30, 40, 50], [10, 20], 20)
    assert [path.name for path in checkpoints(tmp_path)] == ["step-000000040", "step-000000050"]


def test_the_latest_of_equal_legs_is_best_but_is_no_improvement(tmp_path):
    assert Run(tmp_path, steps=90, patience=2, dev=lambda step: 0).best == [10, 20, 30]


def test_a_kill_costs_one_leg(tmp_path):
    with pytest.raises(Killed):
        Run(tmp_path, loss=kill_at(25))
    run = Run(tmp_path)
    assert (run.trained, run.best) == ([30], [10, 20, 30])


def test_a_finished_job_only_publishes(tmp_path):
    Run(tmp_path, steps=25)
    run = Run(tmp_path, steps=25, patience=9, device="cpu")
    assert (run.trained, run.best) == ([], [10, 20, 25])


def test_raising_steps_forgets_a_short_last_leg(tmp_path):
    Run(tmp_path, steps=25, dev=peak_at(24))
    run = Run(tmp_path, steps=40, dev=peak_at(24))
    assert (run.trained, run.best) == ([30, 40], [10, 20])


def test_lowering_steps_gives_the_shorter_runs_model_and_keeps_the_longer_run(tmp_path):
    Run(tmp_path, steps=50)
    assert Run(tmp_path, steps=20).best == [10, 20]
    assert Run(tmp_path, steps=50).trained == []


def test_lowering_steps_to_past_the_best_leg_only_publishes(tmp_path):
    Run(tmp_path, steps=60, dev=peak_at(20))
    run = Run(tmp_path, steps=30, dev=peak_at(20))
    assert (run.trained, run.best, len(run.job.report["legs"])) == ([], [10, 20], 3)


def test_patience_stops_and_more_patience_carries_on(tmp_path):
    assert Run(tmp_path, steps=90, patience=2, dev=peak_at(20)).trained == [10, 20, 30, 40]
    assert Run(tmp_path, steps=90, patience=3, dev=peak_at(20)).trained == [50]


@pytest.mark.parametrize("change", [{"seed": 2}, {"data": "b"}, {"leg_steps": 15}])
def test_a_changed_job_starts_afresh_and_leaves_the_old_one(tmp_path, change):
    Run(tmp_path)
    assert Run(tmp_path, **change).trained[0] <= 15
    assert Run(tmp_path).trained == []


def flip(path, place):
    """In place, as a disk would, and not by a new file that breaks a hard link."""
    with path.open("r+b") as file:
        byte = os.pread(file.fileno(), 1, place)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 2]), place)


DAMAGE = {
    "flipped": lambda path: flip(path, path.stat().st_size // 2),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "missing": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", ["state/legs", "best/model", "checkpoint.json"])
def test_a_damaged_checkpoint_costs_one_leg(tmp_path, capsys, file, damage):
    Run(tmp_path, dev=peak_at(10))  # Both checkpoints then hold the same best model.
    DAMAGE[damage](checkpoints(tmp_path)[-1] / file)
    run = Run(tmp_path, steps=40, dev=peak_at(10))
    assert (run.trained, run.state, run.best) == ([30, 40], [10, 20, 30, 40], [10])
    assert "step-000000030 is damaged" in capsys.readouterr().out


def test_no_flipped_byte_in_a_checkpoints_own_record_is_believed(tmp_path):
    Run(tmp_path)
    newest = checkpoints(tmp_path)[-1]
    whole = read_checkpoints(newest.parent, print)
    for place in range((newest / "checkpoint.json").stat().st_size):
        flip(newest / "checkpoint.json", place)
        assert read_checkpoints(newest.parent, print) in (whole, whole[:1])
        flip(newest / "checkpoint.json", place)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", ["progress.json", "metrics.jsonl"])
def test_damage_beside_the_checkpoints_costs_nothing(tmp_path, file, damage):
    Run(tmp_path)
    (path,) = tmp_path.rglob(file)
    DAMAGE[damage](path)
    assert Attempts(Results(tmp_path), "family/m/train", "run").verdict(0, trains=True) is None
    assert Run(tmp_path, steps=40).trained == [40]


def test_a_state_that_its_writer_cut_short_without_a_word_is_not_committed(tmp_path):
    class Careless(Run):
        def save(self, state):
            super().save(state)
            with suppress(OSError):
                (state / "weights").write_bytes(bytes(4000 * len(self.state)))

    with (
        redirect_stdout(StringIO()),
        files_up_to(10_000),
        pytest.raises(DiskFault, match="weights: File too"),
    ):
        Careless(tmp_path)
    assert Careless(tmp_path).trained == [30]


def test_a_checkpoint_from_a_later_release_is_refused(tmp_path):
    Run(tmp_path)
    (checkpoints(tmp_path)[-1] / "checkpoint.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="Upgrade corpusmill"):
        Run(tmp_path)


@pytest.mark.parametrize(
    "fault",
    [
        {"loss": lambda step: float("nan") if step == 15 else 1.0},
        {"loss": lambda step: 1e6 if step > 10 else 1.0},
        {"dev": lambda step: float("inf") if step > 10 else 1.0},
    ],
)
def test_a_leg_that_diverges_is_not_committed(tmp_path, fault):
    with pytest.raises(UserError, match="diverged"):
        Run(tmp_path, **fault)
    assert [path.name for path in checkpoints(tmp_path)] == ["step-000000010"]
