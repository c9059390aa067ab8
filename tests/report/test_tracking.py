"""Metrics for TensorBoard, and for Weights & Biases in its offline mode, each read back by its own code."""

import json
import struct
import time
from pathlib import Path

import pytest
from wandb.proto.wandb_internal_pb2 import Record

from corpusmill.core.io.files import read_json
from corpusmill.core.launch import run_step
from corpusmill.core.training import tracking
from corpusmill.core.training.checkpoints import Leg
from corpusmill.core.training.metrics import read_metrics, rewind_metrics
from tests.project import TRAINERS, in_environment
from tests.report.training import STEP, Training

ORACLE = Path(__file__).with_name("oracle_tensorboard.py")
WANDB = {"project": "tests", "tags": ["tiny"], "mode": "offline"}
DEV = [[10, -10], [20, 0], [30, -10]]


def tensorboard(results):
    return in_environment("tensorflow", ORACLE, results / "logs/tensorboard")


def wandb_records(file):
    """After a heading of seven bytes, LevelDB's framing. These files are too short to have a split record."""
    content, position = file.read_bytes(), 7
    while position < len(content):
        _, size, whole = struct.unpack_from("<IHB", content, position)
        assert whole == 1
        position += 7 + size
        yield Record.FromString(content[position - size : position])


def test_every_real_trainer_reaches_tensorboard(trained):
    runs = tensorboard(trained.results)
    assert len(runs) == len(TRAINERS)
    for home in TRAINERS.values():
        receipt = trained.receipt(f"{home}/train")
        run, metric = runs[f"{home}/{receipt['key']}"], receipt["best_by"]
        expected = [[leg["step"], pytest.approx(leg["metrics"][metric])] for leg in receipt["legs"]]
        assert run[f"dev/{metric}"] == expected
        steps = [step for step, _ in run["train/loss"]]
        assert steps == sorted(set(steps))
        assert len(steps) > len(expected)
        assert steps[-1] == expected[-1][0]


def test_points_come_live_and_a_kill_leaves_one_run_with_each_point_once(frameworks, tmp_path):
    training = Training(root := tmp_path / "results", WANDB)
    with training.halted(16):
        training.wait_for("logs/tensorboard/**/events.*", b"train/loss", times=15)
        training.wait_for("logs/wandb/**/offline-run-*/run-*.wandb")
    (first,) = root.glob("logs/wandb/**/offline-run-*/run-*.wandb")
    assert "passed over" not in training.finish()

    losses = [[step, pytest.approx(1 / step)] for step in range(1, 31)]
    (run,) = tensorboard(root).values()
    assert (run["train/loss"], run["dev/score"]) == (losses, DEV)

    (file,) = root.glob("logs/wandb/**/offline-run-*/run-*.wandb")
    assert file.name == first.name
    records = list(wandb_records(file))
    (about,) = (record.run for record in records if record.HasField("run"))
    assert (about.project, about.display_name, list(about.tags)) == ("tests", "speech/m", ["tiny"])
    assert {item.key: item.value_json for item in about.config.update}["leg_steps"] == "10"
    history = [
        {item.key or item.nested_key[0]: json.loads(item.value_json) for item in record.history.item}
        for record in records
        if record.HasField("history")
    ]
    assert [[row["_step"], row["train/loss"]] for row in history] == losses
    assert [[row["_step"], row["dev/score"]] for row in history if "dev/score" in row] == DEV


def test_raising_steps_extends_a_run_and_another_seed_starts_one(frameworks, tmp_path):
    training = Training(tmp_path / "results")
    for settings in ({"steps": 15}, {"steps": 30}, {"steps": 10, "seed": 2}):
        training.plan(**settings)
        training.finish()
    runs = tensorboard(training.results.root).values()
    assert sorted(run["dev/score"] for run in runs) == [DEV[:1], DEV]
    assert not (training.results.root / "logs/wandb").exists()


@pytest.mark.parametrize(
    ("library", "complaint"),
    [("raise OSError('no server')", "it failed"), ("import time; time.sleep(600)", "it had not finished")],
)
def test_trackers_that_fail_or_hang_fail_no_training(tmp_path, monkeypatch, capfd, library, complaint):
    training = Training(tmp_path / "results", WANDB)
    (tmp_path / "wandb.py").write_text(library)
    (tmp_path / "results/logs").mkdir()
    (tmp_path / "results/logs/tensorboard").write_text("A file, where the folder should be.")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    if "sleep" in library:
        monkeypatch.setattr(tracking, "UPLOAD_SECONDS", 0.1)
    run_step(read_json(training.results.plan(STEP)), training.results, 1)
    assert read_json(training.results.receipt(STEP))["best_step"] == 20
    said = capfd.readouterr().err
    assert f"Weights & Biases is passed over, and training is not affected: {complaint}" in said
    assert "TensorBoard is passed over" in said


def test_turning_wandb_on_retrains_nothing(finished):
    finished.config["wandb"] = WANDB
    assert finished.steps_run_by() == set()


def test_rewinding_mends_a_cut_line_and_a_missing_leg_end(tmp_path):
    point = {"step": 10, "train_loss": 2.0, "learning_rate": 0.1, "time": time.time()}
    heading = {"format_version": 1, "run": "abc"}
    path = tmp_path / "metrics.jsonl"
    path.write_text(f'{json.dumps(heading)}\n{json.dumps(point)}\n{{"step": 10, "tra')
    rewind_metrics(path, [Leg(10, 3.0, 2.5, {"wer": 7.0}, "", 1.0, {})])
    end = {"step": 10, "train_loss": 2.5, "dev": {"wer": 7.0}, "time": point["time"]}
    assert list(read_metrics(path)) == [heading, point, end]
