"""Faults are found before any trainer starts, explained, and leave nothing half-written."""

import os
import shutil
import signal
import time
from contextlib import suppress

import psutil
import pytest
import zstandard

from tests.project import TRAINERS, Project


def unequal_sides(project):
    project.write("data/train.de", (project.folder / "data/train.de").read_text() + "Noch eine Zeile.\n")
    return "data/train.en has 200 lines and data/train.de has 201", "pairs"


def truncated(name, corpus):
    def spoil(project):
        whole = zstandard.compress((project.folder / name).read_bytes())
        project.write(name, whole[: len(whole) // 2])
        return f"{name}: this zstd file is truncated", corpus

    return spoil


def missing_file(project):
    (project.folder / "data/dev.tsv").unlink()
    return "corpora.nli-dev.path: data/dev.tsv does not exist", "nli-dev"


def misspelt_key(project):
    project.model("speech")["leg_step"] = 5
    return "speech.m.leg_step: unknown key. Did you mean 'leg_steps'?", "digits"


def missing_model(project):
    project.model("tasks")["model"] = "./no-such-folder"
    return "tasks.m.model: there is no folder ./no-such-folder", "nli"


FAULTS = {
    "unequal sides": unequal_sides,
    "truncated training set": truncated("data/train.en", "pairs"),
    "truncated test set": truncated("data/test.de", "pairs-test"),
    "truncated test set of the last model": truncated("data/test.tsv", "nli-test"),
    "missing file": missing_file,
    "misspelt key": misspelt_key,
    "missing model": missing_model,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_every_trainer_from_starting(frameworks, prepared, tmp_path, fault):
    project = Project(tmp_path, *TRAINERS).take_data(prepared)
    message, corpus = FAULTS[fault](project)
    shutil.rmtree(project.results / "corpora" / corpus)
    # Even told to go on with all that it can.
    done = project.run("--keep-going", succeeds=False)
    assert message in done.stderr
    assert "Traceback" not in done.stderr + done.stdout
    assert not list(project.results.rglob("train.log"))
    assert not list(project.results.glob(f"corpora/{corpus}/*"))
    assert not list(project.results.glob(".staging/*"))


def test_a_bad_test_set_also_stops_a_model_that_is_asked_for_by_path(frameworks, prepared, tmp_path):
    project = Project(tmp_path, "translation").take_data(prepared)
    project.model("translation")["drop_leaks"] = False  # Its training data no longer reads the test set.
    message, _ = FAULTS["truncated test set"](project)
    done = project.run("results/translation/m/teacher-0/best", "--keep-going", succeeds=False)
    assert message in done.stderr
    assert not list(project.results.rglob("train.log"))


def endless_training(folder, prepared):
    project = Project(folder, "translation").take_data(prepared)
    project.model("translation").update(steps=10**6, leg_steps=4000, batch_size=1)
    run = project.start("translation")
    project.wait_for(run, ".staging/*train/scratch/marian/options.yml")
    return project, run


def marian_of(run):
    while True:
        assert run.poll() is None
        for child in psutil.Process(run.pid).children(recursive=True):
            if "pymarian" in child.cmdline():
                return child


def has_ended(process):
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


def test_a_trainer_that_crashes_fails_the_run_and_shows_its_log(frameworks, prepared, tmp_path):
    project, run = endless_training(tmp_path, prepared)
    try:
        log = project.results / "logs/translation/m/teacher-0/train.log"
        while "Up. 2 " not in log.read_text():
            assert run.poll() is None
            time.sleep(0.05)
        marian_of(run).kill()
        assert run.wait(timeout=60) == 1
    finally:
        run.kill()
    output = (project.folder / "started.log").read_text()
    assert "Marian was ended by SIGKILL" in output
    assert f"  | {log.read_text().splitlines()[-2]}" in output


def test_one_run_at_a_time_and_no_trainer_outlives_its_driver(frameworks, prepared, tmp_path):
    project, run = endless_training(tmp_path, prepared)
    try:
        marian = marian_of(run)
        marian.suspend()  # Else it might end by itself.
        assert "training" in project.command("status").stdout.split()
        assert "Another run is at work" in project.run(succeeds=False).stderr
        assert "train_marian" in project.run("--dry-run").stdout
        run.kill()
        run.wait()
        assert has_ended(marian)
        assert "waiting" in project.command("status").stdout.split()
    finally:
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
