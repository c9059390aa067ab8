"""`backend: torch`, from features to scores, and beside MindSpore."""

import shutil

import numpy as np
import pytest

from corpusmill.speech.model.folders import check_folder
from tests.kills import assert_a_kill_changes_no_bit, legs_on
from tests.project import CHECKOUT, Project, in_environment
from tests.sharing import made_once
from tests.speech.test_decoding import DIGITS, unigrams


def configured(folder):
    project = Project(folder, "speech")
    search = {"language_model": "digits.arpa.gz", "beam_size": 16, "lm_weight": 1, "word_score": 2}
    project.model("speech").update(search, backend="torch", test=[], threads=1, workers=2, micro_batch_size=2)
    project.model("speech").update(steps=60, leg_steps=20)
    project.write("digits.arpa.gz", unigrams(DIGITS))
    return project


@pytest.fixture
def project(frameworks, tmp_path_factory, worker_id, tmp_path):
    """A project to change, in which two workers of two passes each have trained `m`."""
    made, _ = made_once(
        tmp_path_factory, worker_id, "jasper torch", lambda to: configured(to).build("speech/m/score")
    )
    return configured(shutil.copytree(made, tmp_path / "project"))


def log_probs(project, name):
    return np.concatenate(list(np.load(project.results / f"speech/{name}/log_probs/digits-dev.npz").values()))


def test_its_scores_are_those_of_validation_and_a_language_model_betters_them(project):
    receipt = project.receipt("speech/m/train")
    legs = receipt["legs"]
    assert legs[0]["ran_on"]["lock"]["name"].startswith("torch")
    assert legs[-1]["loss"] < 0.7 * legs[0]["loss"]
    scores = {(each.model, each.metric): each.value for each in project.scores("speech/m/scores.tsv")}
    (chosen,) = (leg["metrics"] for leg in legs if leg["step"] == receipt["best_step"])
    assert {metric: scores["jasper", metric] for metric in chosen} == pytest.approx(chosen, abs=1e-3)
    assert scores["jasper-lm", "wer"] < scores["jasper", "wer"]


def test_either_backend_opens_the_others_model(project):
    shape = {
        key: value for key, value in project.model("speech").items() if key not in ("backend", "workers")
    }
    project.config["speech"] |= {
        "theirs": shape | {"steps": 5},
        "ours-there": {"pretrained": "speech/m", "test": "digits-dev", "device": "cpu"},
        "theirs-here": {
            "pretrained": "speech/theirs",
            "test": "digits-dev",
            "device": "cpu",
            "backend": "torch",
        },
    }
    steps = [f"speech/{name}/listen/digits-dev" for name in project.config["speech"]]
    project.build(*steps)
    used = [project.receipt(step)["plan"]["environment"] for step in steps]
    assert used == ["torch", "mindspore", "mindspore", "torch"]
    for pair in (("m", "ours-there"), ("theirs", "theirs-here")):
        np.testing.assert_allclose(*(log_probs(project, name) for name in pair), atol=1e-4)
    # The same first weights, batches and dropout.
    first, theirs = (legs_on("cpu", project, f"speech/{name}")[0]["first_loss"] for name in ("m", "theirs"))
    assert first == pytest.approx(theirs, rel=1e-5)


def test_log_probabilities_are_the_same_bytes_on_other_threads(project):
    entry = {
        "pretrained": "speech/m",
        "test": "digits-dev",
        "device": "cpu",
        "backend": "torch",
        "threads": 3,
    }
    project.config["speech"]["wide"] = entry
    shutil.rmtree(project.results / "checkpoints")
    project.build("speech/wide/listen/digits-dev")
    assert project.digests("speech/wide/log_probs") == project.digests("speech/m/log_probs")


@pytest.mark.parametrize("optimizer", ["adamw", "novograd"])
def test_a_kill_changes_no_bit(frameworks, tmp_path, optimizer, capfd):
    project = configured(tmp_path)
    project.model("speech").update(
        optimizer=optimizer, steps=12, leg_steps=4, workers=1 + (optimizer == "adamw")
    )
    assert_a_kill_changes_no_bit(project, "speech/m", capfd, "cpu")


def test_a_rehearsal_has_the_hardest_batch_in_every_pass(project, tmp_path):
    found = in_environment("torch", CHECKOUT / "tests/speech/probe_rehearsal.py", project.results, tmp_path)
    assert [step for step, _, _ in found["rehearsed"]] == [1, 2, 3]
    assert found["rehearsed"][-1][1] < found["rehearsed"][0][1]
    assert found["sizes"][:3] == [[np.max(found["sizes"][3:])] * 4] * 3
    assert found["metrics"].keys() == {"wer", "cer"}
    check_folder(tmp_path)
