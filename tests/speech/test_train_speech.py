"""`corpusmill train-speech`."""

import json
import os
from argparse import ArgumentParser

import pytest
import yaml

from corpusmill.cli import flag_runs, train_speech
from corpusmill.core.errors import UserError
from tests.project import TINY, Project

SPLITS = ["--train_manifest", "data/train.jsonl", "--val_manifest", "data/dev.jsonl"]


@pytest.fixture
def config_from(tmp_path, monkeypatch):
    """The config that the command would hand to the workflow."""
    Project(tmp_path, "speech")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    files = []
    monkeypatch.setattr(flag_runs, "run", lambda configs, flags: files.extend(configs))

    def parse(*words):
        train_speech.main(ArgumentParser(), list(words))
        return yaml.safe_load(files[-1].read_text())

    return parse


def test_the_originals_flags_become_settings(config_from):
    flags = ["--pre_trained_model_path", "", "--is_distributed", "--device_target", "CPU"]
    model = config_from(*SPLITS, *flags, "--speeds", "[0.9, 1]", "--batch-size", "8")["speech"]["jasper"]
    splits = {"train": ["jasper-train"], "dev": ["jasper-dev"]}
    assert model == splits | {"device": "cpu", "workers": 2, "speeds": [0.9, 1], "batch_size": "8"}
    assert config_from(*SPLITS, "--is_distributed", "--workers", "4")["speech"]["jasper"]["workers"] == "4"
    os.environ["CUDA_VISIBLE_DEVICES"] = "3,5"
    config_from(*SPLITS, "--device_id", "1")
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "5"


def test_a_manifests_format_is_told_from_its_contents(config_from, project):
    files = {
        "jasper": ("a", ' [{"files": []}]'),
        "deepspeech": ("b", "a.wav,a.txt"),
        "commonvoice": ("c", "sentence\tpath"),
        "librispeech": ("d/1/2/1-2.trans.txt", "1-2-0 A"),
        "kaldi": ("e/wav.scp", "a a.wav"),
    }
    for name, content in (*files.values(), ("e/text", "a A")):
        project.write(name, content)
    paths = [str(project.folder / name[0]) for name, _ in files.values()]
    corpora = config_from(*SPLITS, "--test_manifest", *paths)["corpora"]
    assert [corpus["format"] for corpus in corpora.values()] == ["nemo", "nemo", *files]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (SPLITS[:2], "^--val_manifest: this flag is required"),
        (SPLITS[2:], "^--train_manifest: this flag is required, unless --pre_trained_model_path"),
        ([*SPLITS, "--test_manifest", "gone.json"], "^--test_manifest: gone.json does not exist"),
        ([*SPLITS, "--format", "nemo", "--test_manifest", "gone"], "^--test_manifest: gone does not exist"),
        ([*SPLITS, "--labels_path", "gone.json"], "^--labels_path: gone.json is not a file"),
        ([*SPLITS, "--pre_trained_model_path", "gone.ckpt"], "^--pre_trained_model_path: .*gone.ckpt"),
        ([*SPLITS, "--steps", "many"], "^--steps: "),
    ],
)
def test_errors_name_the_flag(config_from, tmp_path, flags, message):
    with pytest.raises(UserError, match=message):
        config_from(*flags)
    assert not (tmp_path / "results").exists()


def test_it_trains_on_from_an_earlier_model_with_the_blank_first(trained, tmp_path):
    project, earlier = Project(tmp_path, "speech"), trained.results / "speech/m/best"
    labels = ["<blank>", *trained.json("speech/m/best/labels.json")[:-1]]
    project.write("labels.json", json.dumps(["_", *labels[1:]]))
    flags = ["--pre_trained_model_path", earlier, "--labels_path", "labels.json", "--device_target", "CPU"]
    flags += ["--steps", 2, "--batch_size", TINY["speech"]["batch_size"], "--threads", 1]
    project.command("train-speech", *SPLITS, *flags, "--", "results/speech/jasper/best")
    assert project.json("speech/jasper/best/labels.json") == labels
    shapes = (
        run.json(f"speech/{name}/best/config.json") for run, name in ((trained, "m"), (project, "jasper"))
    )
    assert next(shapes)["architecture"] == next(shapes)["architecture"]
