"""The hardest batch, a lack of memory, and the cost of choosing a retriever."""

import math

import pytest

from corpusmill.core.pretrained import memory
from corpusmill.tasks.retrieval.settings import RetrieverFineTuning

MICRO, RECOMPUTE = "Lower `micro_batch_size`, which is 4", "Set `recompute: true`, or lower `batch_size`"


@pytest.mark.parametrize(
    ("name", "settings", "remedy"),
    [("race", {}, MICRO), ("ict", {"seq_length": 64, "recompute": True}, MICRO), ("dpr", {}, RECOMPUTE)],
)
def test_a_rehearsal_is_of_the_hardest_batch_and_a_lack_of_memory_names_its_setting(
    tasks, name, settings, remedy
):
    tasks.config["tasks"][name].update(settings)
    seen = tasks.probe(f"tasks/{name}/train", "tests/tasks/probe_rehearsal.py")
    assert list(seen["rehearsal"]) == ["1", "2"]
    hardest, drawn = seen["rehearsal"]["1"], seen["training"].values()
    for pieces in drawn:
        assert max(map(math.prod, pieces)) <= max(map(math.prod, hardest))
        assert sum(map(math.prod, pieces)) < sum(map(math.prod, hardest))
    # It is no longer than the data, and no larger than a batch.
    assert max(length for _, length in hardest) == max(length for pieces in drawn for _, length in pieces)
    assert sum(rows for rows, _ in hardest) == max(sum(rows for rows, _ in pieces) for pieces in drawn)
    assert seen["exhausted"] == [
        f"It ran out of GPU memory in update 1. {remedy}.",
        "It ran out of GPU memory while scoring. Lower `eval_micro_batch_size`.",
    ]


def test_the_search_for_the_longest_ends_at_the_limit(monkeypatch):
    monkeypatch.setattr(memory, "MEASURED_AT_ONCE", 2)
    assert memory.longest([1, 2, 7, 3, 4], list, 9) == 7
    assert memory.longest(rest := iter([1, 2, 7, 3, 4]), list, 7) == 7
    assert list(rest) == [4]


def test_the_first_questions_choose_a_retriever_and_all_score_it(tasks):
    tasks.config["tasks"]["dpr"].update(val_av_rank_max_qs=4, steps=2, model="bert", learning_rate=1e-9)
    tasks.build("tasks/dpr/predict/nq-dev")
    ranks = [row["dense"]["rank"] for row in tasks.rows("tasks/dpr/predictions/nq-dev.jsonl")]
    (leg,) = tasks.receipt("tasks/dpr/train")["legs"]
    assert len(ranks) == 13
    assert leg["metrics"]["average_rank"] == sum(ranks[:4]) / 4 != sum(ranks) / 13


def test_a_validation_of_full_takes_less_than_its_leg():
    """In an A100's seconds at its peak, for a passage of any one length."""
    given = {"task": "RET-FINETUNE-NQ", "preset": "full", "model": "m", "train": "a", "dev": "b", "seed": 1}
    full = RetrieverFineTuning.model_validate(given)
    scored = full.val_av_rank_max_qs * (1 + full.val_av_rank_hard_neg + full.val_av_rank_other_neg)
    trained = full.leg_steps * full.batch_size * (1 + full.train_hard_neg)
    assert scored / 19.5 < (3 + full.recompute) * trained / 312
