"""Two workers under horovodrun, beside one; and what the models that they train go on to."""

import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.launch import run_step
from corpusmill.core.steps.step import Results, Step
from corpusmill.pretraining.model.pretrained import read_export
from tests.pretraining.data_project import columns
from tests.project import CHECKOUT, Project
from tests.sharing import made_once

TRAIN = "pretraining/m/train"


def one_shard(folder, **settings):
    project = Project(folder, "tasks", "pretraining")
    project.model("pretraining").update(shards=1, test=[], num_hidden_layers=1, **settings)
    project.model("tasks").update(steps=2, seq_length=32)
    return project


def electra_project(folder):
    settings = {"workers": 2, "micro_batch_size": 4, "steps": 80, "leg_steps": 40}
    return one_shard(folder, model_type="electra", max_position_embeddings=32, **settings)


@pytest.fixture
def electra(frameworks, tmp_path_factory, worker_id, tmp_path):
    """A copy of an unbroken run on two workers, with dropout and accumulation."""
    folder, _ = made_once(tmp_path_factory, worker_id, "electra", lambda to: electra_project(to).build(TRAIN))
    project = electra_project(tmp_path / "electra")
    shutil.copytree(folder / "results", project.results)
    return project


def weights(project, name="m"):
    model_type = project.config["pretraining"][name]["model_type"]
    model = read_export(project.results / f"pretraining/{name}/best", model_type)
    return {name: weight.copy() for name, weight in model.weights.items()}


def test_ranks_split_one_shard_and_update_as_one_worker(electra):
    shard = "pretraining/m/data/train/00000.tfrecord"
    records = columns(electra.results / shard)["input_ids"].tolist()
    reader = {"model_type": "electra", "per_gpu_batch_size": 1, "max_seq_length": 32}
    step = Step(
        name="probe",
        script=str(CHECKOUT / "tests/pretraining/probe_ranks.py"),
        revision=1,
        environment="tensorflow",
        workers=2,
        settings={"reader": reader, "batches": len(records), "device": "cpu"},
        inputs={"records": [shard]},
        outputs={"seen": "seen.json"},
    )
    run_step(step.plan(DigestCache(electra.results)), Results(electra.results), 2)
    first, second = electra.json("seen.json")

    stream = [ids for pair in zip(first["ids"], second["ids"], strict=True) for ids in pair]
    assert sorted(stream[: len(records)]) == sorted(stream[len(records) :]) == sorted(records)
    assert first["weights"] == second["weights"] == pytest.approx(first["alone"], abs=1e-6)


def test_both_ranks_end_with_equal_weights(electra):
    log = (electra.results / f"logs/{TRAIN}.log").read_text()
    first, second = (re.findall(rf"rank {rank} has weights (\w+)", log) for rank in (0, 1))
    assert first == second
    assert len(set(first)) == 2


def test_one_step_of_two_accumulating_workers_is_a_single_workers(frameworks, tmp_path):
    # With a large epsilon and no clipping a weight moves in proportion to its gradient, not just by its sign.
    linear = {"adam_epsilon": 1, "clip_norm": 1000, "learning_rate": 1, "warmup_steps": 0, "weight_decay": 0}
    project = one_shard(tmp_path, model_type="albert", embedding_size=16, dropout=0, steps=1, **linear)
    project.build(TRAIN)
    alone, (leg,) = weights(project), project.receipt(TRAIN)["legs"]
    project.model("pretraining").update(workers=2, micro_batch_size=4)
    project.build("tasks/m/train")  # An ALBERT can be a task's model, too.

    (shared,) = project.receipt(TRAIN)["legs"]
    assert len(project.receipt(TRAIN)["ranks"]) == 2
    assert [shared["loss"], shared["metrics"]["loss"]] == pytest.approx([leg["loss"], leg["metrics"]["loss"]])
    assert np.abs(alone["predictions.bias"]).max() > 0.01
    for name, weight in weights(project).items():
        np.testing.assert_allclose(weight, alone[name], rtol=0, atol=1e-6, err_msg=name)
    assert project.json("tasks/m/best/config.json")["model_type"] == "albert"


def test_a_killed_rank_fails_the_job_and_the_rerun_gives_an_unbroken_runs_bytes(electra):
    unbroken, legs = electra.digests("pretraining/m/best"), electra.receipt(TRAIN)["legs"]
    shutil.rmtree(electra.results / "checkpoints")
    (electra.results / f"receipts/{TRAIN}.json").unlink()
    log = electra.results / f"logs/{TRAIN}.log"
    with ThreadPoolExecutor() as pool:
        job = pool.submit(electra.build, TRAIN)
        while not list(electra.results.glob(f"checkpoints/{TRAIN}/*/step-*")):
            with pytest.raises(TimeoutError):
                job.result(0.01)
        ranks = {
            rank: int(pid) for rank, pid in re.findall(r"rank (\d) of 2 is process (\d+)", log.read_text())
        }
        survivor = psutil.Process(ranks["0"])
        os.kill(ranks["1"], signal.SIGKILL)
        assert isinstance(job.exception(timeout=60), UserError)
    assert not survivor.is_running() or survivor.status() == psutil.STATUS_ZOMBIE

    electra.build(TRAIN)
    assert "found 1 finished legs" in log.read_text()
    assert electra.receipt(TRAIN)["legs"][-1]["state_sha256"] == legs[-1]["state_sha256"]
    assert electra.digests("pretraining/m/best") == unbroken


def test_a_longer_second_phase_goes_on_from_the_first_and_can_be_a_tasks_model(electra):
    second = {"model": "pretraining/m", "max_seq_length": 48, "steps": 1, "learning_rate": 1e-6}
    kept = ("model_type", "train", "dev", "shards", "device")
    electra.config["pretraining"]["long"] = {key: electra.model("pretraining")[key] for key in kept} | second
    electra.model("tasks").update(model="pretraining/long", seq_length=48)
    electra.build("tasks/m/train", "pretraining/long/score")

    before, after = weights(electra), weights(electra, "long")
    positions = "electra.embeddings.position_embeddings.weight"
    before[positions] = np.concatenate([before[positions], before[positions][:16]])
    assert before.keys() == after.keys()
    for name, weight in before.items():
        np.testing.assert_allclose(after[name], weight, rtol=0, atol=1e-5, err_msg=name)
    scores = {(each.model, each.metric): each.value for each in electra.scores("pretraining/long/scores.tsv")}
    (leg,) = electra.receipt("pretraining/long/train")["legs"]
    for metric in ("loss", "generator_loss"):
        assert scores["electra", metric] == round(leg["metrics"][metric], 4)
    assert electra.json("tasks/m/best/config.json")["model_type"] == "electra"
