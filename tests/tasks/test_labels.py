"""A user's own labels, their scores and their leaks: all that needs no model."""

import json
import random
from unicodedata import normalize

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from corpusmill.core.errors import UserError
from corpusmill.core.scoring.scores import estimate
from corpusmill.tasks.classification.scoring import measure, validation
from tests.audit.tampering import build, verified
from tests.project import Project
from tests.tasks.tickets import LABELS, add_table, rows, tickets

PAIRS = {"text_a": "Body", "text_b": "Reply", "label": "Topic"}


@pytest.mark.parametrize("seed", range(20))
def test_macro_f1_is_scikit_learns_on_the_whole_and_on_a_resampling(seed):
    draw = random.Random(seed)
    size = draw.choice([1, 3, 10, 200])
    # One class is never an answer, and one is never a label.
    gold, given = draw.choices(LABELS[:4], [9, 3, 1, 1], k=size), draw.choices(LABELS[1:], k=size)
    table = [{"text_a": "a", "label": a, "prediction": b} for a, b in zip(gold, given, strict=True)]
    accuracy, macro, _, baseline = measure([*table, table[0] | {"label": None}], "classify", 8, "-")
    assert (macro.metric, baseline.metric) == ("macro_f1", "macro_f1")
    expected = 100 * f1_score(gold, given, average="macro")
    assert macro.aggregate(macro.statistics.sum(axis=0)) == pytest.approx(expected)
    assert baseline.aggregate(baseline.statistics.sum(axis=0)) == pytest.approx(
        100 * f1_score(gold, ["-"] * size, average="macro")
    )
    weights = np.bincount(drawn := draw.choices(range(size), k=size), minlength=size)
    resampled = ([each[at] for at in drawn] for each in (gold, given))
    assert macro.aggregate(weights @ macro.statistics) == pytest.approx(
        100 * f1_score(*resampled, average="macro")
    )
    assert validation("classify", gold, given, "accuracy") == pytest.approx(
        {accuracy.metric: 100 * accuracy_score(gold, given), "macro_f1": expected}
    )


def test_qqp_has_another_metric_only_where_that_chooses():
    gold, given = [1, 1, 1, 0, 0, 0, 0], [1, 1, 0, 1, 1, 0, 0]
    assert validation("QQP", gold, given, "accuracy") == {"accuracy": 400 / 7}
    assert validation("QQP", gold, given, "f1")["f1"] == pytest.approx(100 * f1_score(gold, given))
    table = [
        {"text_a": "a", "text_b": "b", "label": a, "prediction": b} for a, b in zip(gold, given, strict=True)
    ]
    _, _, macro, *_ = measure(table, "QQP", 8, None, macro_f1=True)
    assert estimate(macro)[0] == pytest.approx(100 * f1_score(gold, given, average="macro"))


def test_a_label_is_the_same_as_a_number_or_as_text_and_in_any_normal_form(tmp_path, capfd):
    project = tickets(tmp_path)
    written = [1, 2.0, 0, True, normalize("NFD", "é"), "É", "", None]
    lines = (json.dumps({"Body": f"text {at}", "Topic": label}) for at, label in enumerate(written))
    project.write("train.jsonl", "\n".join(lines))
    project.config["corpora"]["train"] |= {"format": "jsonl", "path": "train.jsonl"}
    add_table(project, "dev", [["a", "1"], ["b", " 2 "], ["c", "true"]])
    add_table(project, "test", [["d", "é"], ["e", "0"]])
    project.build("tasks/topic/data")
    assert [row["label"] for row in project.rows("tasks/topic/data/train.jsonl")] == [*"120", "true", *"éÉ"]
    assert project.json("tasks/topic/data/ledger.json")["dropped"] == {"unlabelled": 2}
    assert "these are learnt as different labels: 'É' and 'é'" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("corpus", "lines", "columns", "message"),
    [
        (
            "dev",
            [["a", "007"], ["b", "7"]],
            None,
            r"'dev' has 1 label .* '7' \(1 example, first at dev.csv:3\)",
        ),
        ("test", [["a", "Счёт и оплата"]], None, "'test' has 1 label .* Did you mean 'счёт и оплата'"),
        (
            "test",
            [["a", "b", "007"]],
            PAIRS,
            "test.csv:2 has two texts, and the training example train.csv:2",
        ),
        ("train", [["a", "x"], ["b", "x"]], None, r"only one label \('x' 2\)"),
        ("train", [["a"]], {"text_a": "Body"}, "unlabelled 1 .* `columns` name a `label`"),
        ("dev", [["a", ""]], None, "dev.csv:2 has no label"),
        ("train", [["a", "x"]], {"text": "Body", "label": "Topic"}, "as in {text_a: Body, label: Topic}"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_data(tmp_path, corpus, lines, columns, message):
    project = tickets(tmp_path)
    project.config["tasks"]["topic"]["drop_leaks"] = corpus != "test"
    add_table(project, corpus, lines, *filter(None, [columns]))
    with pytest.raises(UserError, match=message):
        project.build("tasks/topic/data", "tasks/topic/eval/dev")


def test_only_an_example_with_a_label_can_leak_in_mnli_too(tmp_path):
    project = Project(tmp_path, "tasks")
    project.model("tasks")["model"] = "some/encoder"
    pairs = [[text, "kon"] for text, _ in rows(5, 1)]
    add_table(project, "nli", [[*pair, "neutral"] for pair in pairs], PAIRS)
    held_out = [[*pair, label] for pair, label in zip(pairs, ["-", "", "entailment"], strict=False)]
    add_table(project, "nli-test", held_out, PAIRS)
    build(project, "tasks/m/data")
    assert [row["source"] for row in project.rows("tasks/m/data/dropped.jsonl")] == ["nli.csv:4"]
    assert [each for each in verified(project).problems if each.kind == "leak"] == []

    project.model("tasks")["drop_leaks"] = False
    build(project, "tasks/m/data")
    (found,) = (each for each in verified(project).problems if each.kind == "leak")
    assert "has 1 record of nli-test" in found.message
    assert "nli-test.csv:4 is row 3" in found.message
