"""Finished work is never done twice, and changed work is never missed."""

import os
import shutil

import pytest

from corpusmill.core.io.digests import digest_file
from tests.project import TRAINERS, Project

TEACHER = "translation/m/teacher-0"
DOWNSTREAM = {
    f"{TEACHER}/predict/pairs-dev",
    f"{TEACHER}/predict/pairs-test",
    "translation/m/score",
    "scores",
}


def edit_keeping_size_and_backdating(path, old, new):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    assert path.stat().st_size == before.st_size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns - 10**15))


def test_a_moved_project_has_nothing_to_do_even_without_snakemakes_folder(finished):
    assert finished.steps_run_by() == set()
    shutil.rmtree(finished.folder / ".snakemake")
    for file in (finished.folder / "data").rglob("*"):
        file.touch()
    assert finished.steps_run_by() == set()


def test_unrelated_settings_retrain_nothing(finished):
    finished.model("speech")["threads"] = 4
    finished.config["corpora"]["spare"] = {"format": "text", "path": "data/dev.en"}
    assert finished.steps_run_by() == {"corpora/spare"}


def test_a_setting_that_is_changed_and_changed_back_does_nothing(finished):
    finished.model("translation")["dim"] = 32
    assert "train_marian" in finished.run("--dry-run").stdout
    finished.model("translation")["dim"] = 16
    shutil.rmtree(finished.folder / ".snakemake")
    assert finished.steps_run_by() == set()


def test_a_changed_setting_redoes_only_what_depends_on_it(finished):
    finished.model("translation")["beam_size"] = 2
    shutil.rmtree(finished.folder / ".snakemake")
    assert finished.steps_run_by() == DOWNSTREAM
    finished.model("translation")["learning_rate"] = 0.001
    assert finished.steps_run_by() == {f"{TEACHER}/train", *DOWNSTREAM}
    assert len(list(finished.results.glob(f"checkpoints/{TEACHER}/train/*/step-000000060"))) == 2


def test_changed_content_is_noticed_under_an_older_mtime(finished):
    before = finished.digests(f"{TEACHER}/best")
    edit_keeping_size_and_backdating(finished.folder / "data/train.de", b"Hund", b"Wolf")
    redone = {"corpora/pairs", "translation/m/data", "translation/m/vocab", f"{TEACHER}/train", *DOWNSTREAM}
    assert finished.steps_run_by() == redone
    assert finished.digests(f"{TEACHER}/best") != before


def test_changed_audio_is_noticed_behind_an_unchanged_manifest(prepared, tmp_path):
    project = Project(tmp_path, "speech").take_data(prepared)
    before = project.digests("speech/m/data/features")
    shutil.copyfile(tmp_path / "data/audio/m7.flac", tmp_path / "data/audio/m1.flac")
    os.utime(tmp_path / "data/audio/m1.flac", (1, 1))
    assert project.steps_run_by("data") == {"corpora/digits", "speech/m/data", "speech/m/features/0"}
    assert project.digests("speech/m/data/features") != before


def test_a_changed_test_set_is_scored_without_training(finished, trained):
    edit_keeping_size_and_backdating(finished.folder / "data/test.de", b"Hund", b"Wolf")
    output = finished.run("translation").stderr
    assert " committed at step " not in output
    assert finished.digests(f"{TEACHER}/best") == trained.digests(f"{TEACHER}/best")
    assert finished.scores("translation/m/scores.tsv") != trained.scores("translation/m/scores.tsv")


def test_a_new_best_pretrained_model_makes_the_task_run_again(finished, trained):
    finished.model("pretraining")["learning_rate"] = 0.002
    assert finished.steps_run_by("results/tasks/m/best") == {"pretraining/m/train", "tasks/m/train"}
    assert finished.digests("pretraining/m/best") != trained.digests("pretraining/m/best")
    assert finished.digests("tasks/m/best") != trained.digests("tasks/m/best")


def test_results_from_a_fast_clock_neither_block_a_change_nor_redo_the_rest(finished):
    for path in finished.results.rglob("*"):
        os.utime(path, ns=(path.stat().st_mtime_ns + 7200 * 10**9,) * 2)
    finished.run("--dry-run")
    finished.model("translation")["beam_size"] = 2
    assert finished.steps_run_by() == DOWNSTREAM


def test_a_project_can_move_away_from_its_results(tmp_path):
    project = Project(tmp_path / "here", "speech")
    project.config["results"] = str(tmp_path / "scratch")
    project.build("speech/m/features/0")
    project.folder = project.folder.rename(tmp_path / "there")
    project.model("speech")["mels"] = 8
    project.build("speech/m/features/0")
    first = project.rows(tmp_path / "scratch/speech/m/data/train.jsonl")[0]
    assert first["audio_filepath"] == "../../../../there/data/audio/m1.flac"


@pytest.mark.parametrize(
    ("family", "key"),
    [("translation", "teachers"), ("speech", "pretrained"), ("pretraining", "model"), ("tasks", "model")],
)
def test_no_model_replaces_the_one_that_it_starts_from(finished, family, key):
    best = f"{TRAINERS[family]}/best"
    before = finished.digests(best)
    finished.model(family)[key] = f"results/{best}"
    if family == "translation":
        finished.model(family)[key] = [{"model": f"results/{best}", "finetune": True}]
    assert "would replace it when it writes" in finished.run(family, succeeds=False).stderr
    assert finished.digests(best) == before


def test_updates_at_a_learning_rate_of_zero_are_warned_of_before_any_job(finished):
    finished.model("pretraining").update(steps=40, warmup_steps=2, decay_steps=20, final_rate_share=0)
    assert "pretraining/m: the learning rate is 0 from update 20 of 40" in finished.command("check").stdout


def test_the_resolved_config_is_a_target(tmp_path):
    project = Project(tmp_path, "translation")
    project.run("results/config.resolved.yaml")
    assert project.json("steps.json")["config_sha256"] == digest_file(
        project.results / "config.resolved.yaml"
    )
