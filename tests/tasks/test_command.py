"""`corpusmill task`, with Megatron-LM's flags and no config file."""

import subprocess

import pytest
import yaml

from tests.project import BIN, Project
from tests.tasks.suite import suite


@pytest.fixture
def task(models, tmp_path):
    suite(tmp_path, models)

    def task(flags):
        command = [BIN / "corpusmill", "task", *flags.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return task


def test_a_task_runs_once_through_the_usual_steps(task, tmp_path):
    flags = "--task lambada --model gpt --valid-data data/lambada --strict-lambada --keep-last --cores 1"
    done = task(flags)
    assert done.returncode == 0, done.stderr
    assert "LAMBADA has no use for --keep-last" in done.stderr
    accuracy, _ = Project(tmp_path).scores()
    assert (accuracy.name, accuracy.n, "target:word|" in accuracy.signature) == ("lambada", 25, True)
    assert f"{accuracy.value:.2f}" in done.stdout
    assert "Nothing to be done" in task(flags).stderr


MEGATRON = {"faiss_match": "string", "faiss_topk_retrievals": 100, "faiss_use_gpu": False}
MEGATRON |= {"train_with_neg": False, "train_hard_neg": 0, "keep_last": False}
MEGATRON |= {"val_av_rank_hard_neg": 30, "val_av_rank_other_neg": 30}
NQ = "--task RET-FINETUNE-NQ --model bert --train-data data/nq --valid-data data/nq-dev"
SEARCH = "--evidence-data-path data/passages --qa-data-dev data/questions --qa-data-test data/questions"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--task WIKITEXT103 --model gpt --valid-data data/wiki", {"overlapping_eval": 32}),
        (NQ, MEGATRON),
        (
            f"{NQ} --epochs 3 --keep-last --train-with-neg --train-hard-neg 1 --val-av-rank-hard-neg 2 "
            "--val-av-rank-other-neg 4 --eval-micro-batch-size 5 --lr 1e-5",
            {"epochs": 3, "keep_last": True, "train_with_neg": True, "train_hard_neg": 1}
            | {"val_av_rank_hard_neg": 2, "val_av_rank_other_neg": 4}
            | {"eval_micro_batch_size": 5, "learning_rate": 1e-5},
        ),
        (
            f"--task RETRIEVER-EVAL --model bert {SEARCH} --faiss-match regex --faiss-topk-retrievals 7 "
            "--faiss-use-gpu",
            {"faiss_match": "regex", "faiss_topk_retrievals": 7, "faiss_use_gpu": True}
            | {"passages": "data-passages", "dev": ["data-questions"], "test": ["data-questions"]},
        ),
    ],
)
def test_flags_reach_their_settings(task, tmp_path, flags, expected):
    done = task(f"{flags} --name t -- results/config.resolved.yaml")
    assert done.returncode == 0, done.stderr
    settings = yaml.safe_load((tmp_path / "results/config.resolved.yaml").read_text())["tasks"]["t"]
    assert {key: settings[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--task QQP --model bert --valid-data data/qqp-a", "--train-data: this flag is required"),
        ("--task QQP --model bert --epoch 1", "There is no flag --epoch. Did you mean '--epochs'?"),
        ("--task LAMBADA --model gpt --valid-data data/lamda", "data/lamda does not exist. Did you mean"),
        ("--task LAMBADA --model bert --valid-data data/lambada", "--model: This task needs a causal"),
        (
            "--task RETRIEVER-EVAL --model bert --qa-data-dev data/questions",
            "--evidence-data-path: this flag is",
        ),
        (f"{NQ} --faiss-match exact", "--faiss-match: Input should be 'string' or 'regex'"),
    ],
)
def test_mistakes_are_named_by_their_flags(task, tmp_path, flags, message):
    done = task(flags)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (1, True, False), (
        done.stderr
    )
    assert not (tmp_path / "results").exists()
