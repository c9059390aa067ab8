"""`corpusmill trial` on the real frameworks."""

import re
from contextlib import chdir

import pytest

from corpusmill.core.errors import UserError
from corpusmill.core.gpu_memory import watched_cards
from corpusmill.core.machine import visible_gpus
from corpusmill.workflow.cluster.placement import Placement
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans
from corpusmill.workflow.trials import Trials, trainers_of
from tests.audit.tampering import problems
from tests.clusters.cluster import program
from tests.project import TRAINERS, Project

PASSED = r" +passed +CPU: .+ +- +[\d,]+ MB +([\d,.]+) +(?:up to )?([\d,.e-]+) +(\d+)"


def trial(project, *arguments, **options):
    return project.command("trial", *arguments, "--cores", "2", **options)


def figures(output, model):
    """Its updates a second, its hours, and the trainings that it stands for."""
    found = re.search(re.escape(model) + PASSED, output)
    assert found, output
    return [float(each.replace(",", "")) for each in found.groups()]


def test_every_family_is_tried_before_any_is_trained(frameworks, prepared, tmp_path):
    project = Project(tmp_path, *TRAINERS).take_data(prepared)
    for family in TRAINERS:
        project.model(family).update(steps=3_600_000, leg_steps=3_600_000)
    before = project.receipt_states()
    output = trial(project).stdout
    for model in TRAINERS.values():
        speed, hours, trainings = figures(output, model)
        assert (hours, trainings) == (pytest.approx(1000 / speed, rel=0.1), 1)
    assert "All passed" in output
    assert project.steps_run_since(before) == set()
    left = {path.relative_to(project.results).parts[0] for path in project.results.glob("**/trial-*")}
    assert left == {"logs", ".jobs", ".locks"}
    assert not [*project.results.glob("**/best"), *project.results.glob("checkpoints/**/step-*")]


def test_it_changes_no_result_whatever_the_config_now_says(finished):
    def results():
        return {
            part: finished.digests(part)
            for part in ("translation", "receipts", "checkpoints", "config.resolved.yaml")
        }

    before = results()
    finished.model("translation").update(vocab_size=90, dim=32)
    figures(trial(finished, "translation/m").stdout, TRAINERS["translation"])
    assert results() == before
    finished.model("translation").update(vocab_size=100, dim=16)
    assert finished.steps_run_by() == set()
    assert problems(finished) == []


def test_a_student_is_tried_without_its_teachers_and_a_model_that_cannot_run_fails(frameworks, tmp_path):
    project = Project(tmp_path, "translation")
    small = {"dim": 16, "ffn_dim": 32, "heads": 2, "batch_size": 8, "workspace": 64, "modifiers": {}}
    project.model("translation").update(student=small | {"quantization": None}, drop_worst=0, shards=1)
    project.config["translation"]["huge"] = {"extends": "m", "student": None, "workspace": 2_000_000_000}
    project.config["translation"]["huge"]["dropout"] = 0.2
    done = trial(project, succeeds=False)
    assert figures(done.stdout, "translation/m/student")[2] == 1
    assert re.search(r"translation/huge/teacher-0 +FAILED", done.stdout)
    assert re.search(r"ran out of memory\. .* `workspace`", done.stderr)
    assert "All passed" not in done.stdout


def trials(project, target="all"):
    project.save_config()
    with chdir(project.folder):
        graph = Graph(config := load_config([]))
        found = Trials(Plans(graph, config.folder), trainers_of(graph, target))
        graph.add(found.steps.values())
        placement = Placement(config, graph, "run", "other", {})
        return found.rehearsals, {name: placement.resources(step, 1) for name, step in graph.steps.items()}


def test_seeds_share_a_trial_which_asks_for_the_real_jobs_machine_and_for_less_time(tmp_path):
    project = Project(tmp_path, "speech")
    project.model("speech").update(preset="full", device="gpu", workers=4, threads=3)
    variants = {"same": {}, "wider": {"batch_size": 16}}
    project.config["experiments"] = {"e": {"of": "speech/m", "variants": variants, "seeds": [1, 2, 3]}}
    project.config["resources"] = {"speech/*/train": {"mem_mb": "77 GB"}}
    rehearsals, asked = trials(project, "experiments")
    assert list(map(len, rehearsals.values())) == [3, 3]
    for name, (real, *_) in rehearsals.items():
        assert (asked[real]["runtime"], asked[real]["mem_mb"]) == (1440, 77_000)
        assert asked[name] == asked[real] | {"runtime": 60}


def test_targets_may_be_several_and_may_follow_the_flags(tmp_path):
    project = Project(tmp_path, "speech", "pretraining", "translation")
    done = project.command("trial", "-n", "--cores", "2", "speech", "pretraining/m", "speech/m")
    assert set(re.findall(r"trial-(\w+)/m\b", done.stdout)) == {"speech", "pretraining"}


@pytest.mark.parametrize(("target", "message"), [("speech/n", "Did you mean"), ("data", "trains no model")])
def test_a_target_without_a_trainer_is_refused(tmp_path, target, message):
    with pytest.raises(UserError, match=message):
        trials(Project(tmp_path, "speech"), target)


def test_the_peak_is_that_of_the_fullest_card_that_the_job_has(tmp_path, monkeypatch):
    listing = "".join(f"echo 'GPU {n}: A100 (UUID: GPU-{n})'; " for n in range(3))
    used = f'echo "GPU-0, 70000, A100"; echo "GPU-1, $(cat {tmp_path}/mib), A100"; echo "GPU-2, 5, A100"'
    program(tmp_path, "nvidia-smi", f'#!/bin/sh\nif [ "$1" = --list-gpus ]; then {listing} else {used}; fi\n')
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,2")
    visible_gpus.cache_clear()
    try:
        with watched_cards(on_gpu=True) as cards:
            for mib in ("1000", "3000", "2000"):
                (tmp_path / "mib").write_text(mib)
                cards.look()
    finally:
        visible_gpus.cache_clear()
    assert (cards.names, cards.peak_mb) == (["A100", "A100"], 3146)
