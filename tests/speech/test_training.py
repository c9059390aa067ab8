"""Whole training steps: several workers, and starting from an earlier model."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir

import numpy as np
import psutil
import pytest

from corpusmill.core.errors import UserError
from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.model.pretrained import relabelled
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import Project
from tests.sharing import made_once

NOVOGRAD = {"optimizer": "novograd", "learning_rate": 0.03, "steps": 24, "leg_steps": 8, "threads": 1}


def configured(folder):
    project = Project(folder, "speech")
    project.model("speech").update(NOVOGRAD, workers=2)
    return project


@pytest.fixture
def spread(frameworks, tmp_path_factory, worker_id, tmp_path):
    """A project to change, in which two workers have trained `m`."""
    made, _ = made_once(
        tmp_path_factory,
        worker_id,
        "jasper workers",
        lambda folder: configured(folder).build("speech/m/train"),
    )
    return configured(shutil.copytree(made, tmp_path / "project"))


def add(project, name, **entry):
    project.config["speech"][name] = entry


def legs(project, name):
    return project.receipt(f"speech/{name}/train")["legs"]


def weights(project, name):
    stored = (project.results / f"speech/{name}/best/model.safetensors").read_bytes()
    start = 8 + int.from_bytes(stored[:8], "little")
    return {
        key: np.frombuffer(stored[start:][slice(*tensor["data_offsets"])], np.float32)
        for key, tensor in json.loads(stored[8:start]).items()
    }


def test_two_workers_make_the_updates_of_two_accumulated_passes(spread):
    losses = [leg["loss"] for leg in legs(spread, "m")]
    spread.model("speech").update(workers=1, accumulation_steps=2)
    spread.build("speech/m/train")
    assert "workers" not in spread.receipt("speech/m/train")["plan"]
    assert losses == [leg["loss"] for leg in legs(spread, "m")]
    assert losses[-1] < 0.8 * losses[0]


def test_a_workers_death_ends_every_process_and_changes_no_bit(spread):
    unbroken = [leg["state_sha256"] for leg in legs(spread, "m")]
    for folder in ("checkpoints/speech/m/train", "speech/m/best"):
        shutil.rmtree(spread.results / folder)
    launch = [
        sys.executable,
        "-m",
        "corpusmill.core.launch",
        "results/plans/speech/m/train.json",
        "--threads=2",
    ]
    with spread.write("started.log", "").open("w") as log:
        run = subprocess.Popen(launch, cwd=spread.folder, stderr=log)
    try:
        spread.wait_for(run, "checkpoints/speech/m/train/*/step-*")
        started = psutil.Process(run.pid).children(recursive=True)
        workers = [each for each in started if each.environ().get("MS_ROLE") == "MS_WORKER"]
        workers[-1].suspend()
        listening = {c.laddr.ip for each in started for c in each.net_connections() if c.status == "LISTEN"}
        workers[-1].kill()
        assert run.wait(timeout=300) == 1
    finally:
        run.kill()
    assert (len(workers), listening) == (2, {"127.0.0.1"})
    _, alive = psutil.wait_procs(started, timeout=60)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert not (spread.results / "speech/m/best").exists()

    resumed = subprocess.run(launch, cwd=spread.folder, capture_output=True, text=True, check=True)
    assert "finished legs" in resumed.stderr
    assert "committed at step 24" in resumed.stderr
    assert [leg["state_sha256"] for leg in legs(spread, "m")] == unbroken


def test_scoring_only_trains_nothing_and_gives_the_dev_score_of_both_workers(spread):
    shutil.copytree(spread.results / "speech/m/best", spread.folder / "earlier")
    add(spread, "folder", pretrained="earlier", test="digits-dev")
    add(spread, "entry", pretrained="speech/m", train="digits", dev="digits-dev", steps=0)
    spread.build("speech/folder/score", "speech/entry/train")
    for name in ("folder", "entry"):
        assert spread.digests(f"speech/{name}/best") == spread.digests("speech/m/best")
        assert not (spread.results / f"checkpoints/speech/{name}/train").exists()
    # The workers each validated half, with their own copy of the model.
    chosen = next(
        leg for leg in legs(spread, "m") if leg["step"] == spread.receipt("speech/m/train")["best_step"]
    )
    scores = {score.metric: score.value for score in spread.scores("speech/folder/scores.tsv")}
    assert scores == pytest.approx(chosen["metrics"], abs=1e-3)


def test_other_labels_get_a_new_output_layer_on_the_earlier_weights(spread):
    labels = ["_", *"ZYXWVUTSRQPONMLKJIHGFEDCBA' "]
    gently = {"steps": 1, "learning_rate": 1e-9, "labels": labels, "speeds": 1, "batch_size": 4}
    add(spread, "tuned", pretrained="speech/m", train="digits", dev="digits-dev", device="cpu", **gently)
    spread.build("speech/tuned/train")
    assert spread.json("speech/tuned/best/labels.json") == ["<blank>", *labels[1:]]
    assert spread.json("speech/tuned/best/config.json") == spread.json("speech/m/best/config.json")
    before, after = weights(spread, "m"), weights(spread, "tuned")
    assert len(after["output.bias"]) == 29 != len(before["output.bias"])
    np.testing.assert_allclose(after["prologue.0.weight"], before["prologue.0.weight"], atol=1e-6)
    assert after["output.bias"][0] == pytest.approx(before["output.bias"][-1], abs=1e-6)


def test_a_new_output_layer_keeps_the_rows_of_shared_labels():
    earlier = {"output.weight": np.array([[1], [2], [3]]), "output.bias": np.array([4, 5, 6]), "rest": 7}
    fresh = {"output.weight": np.full((4, 1), 9), "output.bias": np.zeros(4, int), "rest": 0}
    found = relabelled(earlier, Labels.derived("ab"), fresh, Labels(("<blank>", "c", "B", "d")))
    np.testing.assert_equal(
        found, {"output.weight": [[3], [9], [2], [9]], "output.bias": [6, 0, 5, 0], "rest": 7}
    )


def load(project):
    project.save_config()
    with chdir(project.folder):
        config = load_config([])
        Graph(config)
    return config


def test_the_architecture_follows_a_chain_of_models_and_dropout_may_change(spread):
    prologue = spread.model("speech")["prologue"] | {"dropout": 0.3}
    add(spread, "a", pretrained="results/speech/m", test="digits-dev", preset="full")
    add(spread, "b", pretrained="speech/a", train="digits", dev="digits-dev", prologue=prologue)
    models = load(spread).speech
    assert (models["b"].mels, models["b"].stride, models["b"].blocks) == (16, 2, models["m"].blocks)
    assert models["b"].prologue.dropout == 0.3


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"pretrained": None}, r"x.train: this key is required, unless `pretrained`"),
        ({"pretrained": None, "train": "digits", "steps": 0}, r"x.steps: 0 only scores"),
        ({"train": "digits"}, r"x.dev: this key is required"),
        ({"test": None}, r"x.test: this key is required"),
        ({"pretrained": "speech/mm"}, r"x.pretrained: speech/mm is neither .* Did you mean 'speech/m'"),
        ({"pretrained": "speech/x"}, r"x.pretrained: these models start from each other"),
        ({"pretrained": "jasper.ckpt"}, r"x.pretrained: jasper.ckpt is neither"),
        ({"pretrained": "data"}, r"x.pretrained: data has no config.json"),
        ({"mels": 40}, r"x.mels: speech/m has 16, .* Remove this key"),
        ({"train": "digits", "dev": "digits-dev", "workers": 9, "accumulation_steps": 9}, r"among 81 passes"),
    ],
)
def test_bad_settings_are_refused_as_the_config_loads(tmp_path, entry, message):
    project = Project(tmp_path, "speech")
    add(project, "x", **{"pretrained": "speech/m", "test": "digits-test"} | entry)
    with pytest.raises(UserError, match=message):
        load(project)


@pytest.mark.parametrize(
    ("file", "spoil", "message"),
    [
        ("model.safetensors", lambda data: data[:-1], "is damaged or cut short"),
        ("model.safetensors", lambda data: b"version https://git-lfs", "is damaged or cut short"),
        ("config.json", lambda data: b'{"model_type": "bert"}', "describe no Jasper"),
        (
            "labels.json",
            lambda data: b'["a", "<blank>"]',
            r"does not fit .* output.bias is \[\d+\], not \[2\]",
        ),
    ],
)
def test_a_spoilt_folder_is_refused_as_the_config_loads(spread, file, spoil, message):
    earlier = shutil.copytree(spread.results / "speech/m/best", spread.folder / "earlier")
    (earlier / file).write_bytes(spoil((earlier / file).read_bytes()))
    add(spread, "x", pretrained="earlier", test="digits-test")
    with pytest.raises(UserError, match=f"speech.x.pretrained: .*{message}"):
        load(spread)
