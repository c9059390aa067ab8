"""Two workers under torchrun, beside one."""

import os
import shutil
import signal

import psutil
import pytest

from tests.tasks.test_every_task import scores_of


def losses(project, name):
    return [leg["loss"] for leg in project.receipt(f"tasks/{name}/train")["legs"]]


@pytest.mark.parametrize("name", ["last", "ppl"])
def test_zero_shot_scores_depend_on_neither_workers_nor_batch_size(every_task, tasks, name):
    tasks.config["tasks"][name].update(workers=2, eval_micro_batch_size=2)
    tasks.build(f"tasks/{name}/score")
    ours, theirs = scores_of(tasks, name), scores_of(every_task, name)
    assert [(s.n, s.signature) for s in ours.values()] == [(s.n, s.signature) for s in theirs.values()]
    assert [s.value for s in ours.values()] == pytest.approx([s.value for s in theirs.values()], rel=1e-5)


def test_zero_epochs_only_evaluates_and_a_worker_may_have_nothing_to_do(every_task, tasks):
    settings = {"epochs": 0, "workers": 2, "eval_micro_batch_size": 23, "seq_length": 12}
    tasks.config["tasks"]["again"] = {"task": "QQP", "model": "tasks/qqp", "dev": "qqp-a"} | settings
    tasks.build("tasks/again/score")
    assert not (tasks.results / "tasks/again/best").exists()
    assert tasks.rows("tasks/again/predictions/qqp-a.jsonl") == every_task.rows(
        "tasks/qqp/predictions/qqp-a.jsonl"
    )


def test_a_retriever_trains_and_scores_as_with_one_worker(every_task, tasks):
    """Dropout is on. The losses agree only if negatives are gathered, and gradients added, across workers."""
    tasks.config["tasks"]["dpr"].update(workers=2, recompute=True, shards=1, eval_micro_batch_size=5)
    tasks.build("tasks/dpr/score")
    assert losses(tasks, "dpr") == pytest.approx(losses(every_task, "dpr"), rel=1e-4)
    assert scores_of(tasks, "dpr") == scores_of(every_task, "dpr")


def test_a_kill_ends_every_worker_and_changes_no_bit(every_task, tasks):
    tasks.config["tasks"]["qqp"].update(workers=2, leg_steps=14)
    tasks.build("tasks/qqp/train")
    first = [each.receipt("tasks/qqp/train")["legs"][0]["first_loss"] for each in (tasks, every_task)]
    assert first[0] == pytest.approx(first[1], rel=1e-5)

    unbroken = tasks.digests("tasks/qqp/best")
    for folder in ("checkpoints/tasks/qqp", "tasks/qqp/best"):
        shutil.rmtree(tasks.results / folder)
    run = tasks.start("results/tasks/qqp/best")
    try:
        tasks.wait_for(run, "checkpoints/tasks/qqp/train/*/step-*")
        started = psutil.Process(run.pid).children(recursive=True)
        for process in started:
            process.suspend()
        workers = [process for process in started if "RANK" in process.environ()]
        listening = {
            each.laddr.ip for p in started for each in p.net_connections() if each.status == "LISTEN"
        }
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    for worker in workers:
        worker.resume()
    assert (len(workers), listening) == (2, {"127.0.0.1"})
    _, alive = psutil.wait_procs(workers, timeout=60)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    assert not (tasks.results / "tasks/qqp/best").exists()

    assert "finished legs" in tasks.run("results/tasks/qqp/best").stderr
    assert tasks.digests("tasks/qqp/best") == unbroken


def test_a_workers_fault_is_shown_without_torchruns_traceback(tasks):
    tasks.config["tasks"]["qqp"].update(workers=2, learning_rate=1e30)
    said = tasks.run("results/tasks/qqp/best", succeeds=False).stderr
    assert "Error in tasks/qqp/train: Training diverged" in said
    assert "ChildFailedError" not in said
