"""Jasper in PyTorch on a real GPU, through the launcher alone. `make gpu-test` runs these."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from tests.kills import assert_a_kill_changes_no_bit, legs_on
from tests.project import Project

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("shared_card")]
DEVICE = "gpu"
UTTERANCES, SECONDS = 512, (8, 16.7)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project", "speech")
    project.model("speech").update(device=DEVICE, backend="torch")
    yield project
    shutil.rmtree(project.results, ignore_errors=True)  # A published size leaves gigabytes.


def on_noise(project, utterances, **settings):
    """Utterances as long and as wordy as LibriSpeech's. Returns their mean length in seconds."""
    random = np.random.default_rng(0)
    for corpus, count in (("digits-dev", 2), ("digits", utterances)):
        audio, durations = f"{corpus}.wav", random.uniform(*SECONDS, count).round(2)
        soundfile.write(project.folder / "data" / audio, random.normal(0, 0.1, 60 * 16000), 16000)
        rows = (
            {
                "audio_filepath": audio,
                "offset": round(random.uniform(0, 40), 3),
                "duration": duration,
                "text": "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz' "), int(15 * duration))),
            }
            for duration in durations.tolist()
        )
        project.write(project.config["corpora"][corpus]["path"], "\n".join(map(json.dumps, rows)))
    entry = {"train": "digits", "dev": "digits-dev", "device": DEVICE, "backend": "torch", "shards": 1}
    project.config["speech"]["m"] = entry | settings
    return durations.mean()


@pytest.mark.parametrize(
    ("precision", "optimizer"), [("float32", "adamw"), ("bfloat16", "novograd"), ("float16", "adamw")]
)
def test_a_kill_changes_no_bit(project, precision, optimizer, capfd):
    project.model("speech").update(precision=precision, optimizer=optimizer)
    assert_a_kill_changes_no_bit(project, "speech/m", capfd, DEVICE)


def test_a_kill_changes_no_bit_of_a_published_size(project, capfd):
    """A real model's sizes get other kernels than a tiny one's."""
    on_noise(project, 32, preset="5x3", batch_size=8, steps=4, leg_steps=2)
    assert_a_kill_changes_no_bit(project, "speech/m", capfd, DEVICE)


def test_it_learns_in_bfloat16_as_in_float32(project):
    project.config["speech"] = {
        precision: project.model("speech") | {"precision": precision} for precision in ("bfloat16", "float32")
    }
    project.build("speech/bfloat16/train", "speech/float32/train")
    mixed, plain = (legs_on(DEVICE, project, f"speech/{name}") for name in project.config["speech"])
    assert mixed[0]["first_loss"] != plain[0]["first_loss"]
    assert mixed[0]["first_loss"] == pytest.approx(plain[0]["first_loss"], rel=0.02)
    assert mixed[-1]["loss"] == pytest.approx(plain[-1]["loss"], rel=0.25)
    assert all(legs[-1]["loss"] < 0.5 * legs[0]["loss"] for legs in (mixed, plain))


def test_its_log_probabilities_are_those_of_a_cpu(project):
    entry = {"pretrained": "speech/m", "test": "digits-dev", "backend": "torch", "device": "cpu"}
    project.config["speech"]["cpu"] = entry
    project.build("speech/m/listen/digits-dev")
    shutil.rmtree(project.results / "checkpoints/speech/m/listen")  # Else they would be taken as they are.
    project.build("speech/cpu/listen/digits-dev")
    assert project.receipt("speech/m/listen/digits-dev")["ran_on"]["device"] == DEVICE
    assert "reused" not in project.receipt("speech/cpu/listen/digits-dev")
    ours, theirs = (
        np.load(project.results / f"speech/{each}/log_probs/digits-dev.npz") for each in ("m", "cpu")
    )
    np.testing.assert_allclose(*(np.concatenate(list(each.values())) for each in (ours, theirs)), atol=1e-3)


def test_jasper_10x5_says_how_fast_it_trains(project, capsys):
    """The first leg pays for choosing the kernels, so the second is timed."""
    updates, batch_size = 8, 256
    mean = on_noise(
        project, UTTERANCES, preset="full", batch_size=batch_size, steps=2 * updates, leg_steps=updates
    )
    project.build("speech/m/train")
    first, second = legs_on(DEVICE, project, "speech/m")
    spent = project.receipt("speech/m/train")["seconds_spent"]
    speed = updates * batch_size * mean / 3600 / second["seconds"]
    hours, waiting = 400 * 960 / speed / 3600, spent["waiting_for_data"] / sum(spent.values())
    with capsys.disabled():
        print(
            f"\nJasper 10x5 trains on {speed:.3g} hours of audio a second, and waits {waiting:.1%} for data."
        )
        print(f"At that speed, `full` takes {hours:,.0f} GPU hours on LibriSpeech.")
    assert second["loss"] < first["first_loss"]
