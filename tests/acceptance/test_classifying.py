"""The classifying recipe on TICO-19, and a published classifier as it is."""

import json
import subprocess
import sys

import pytest

from tests.acceptance.kitchen import begin_recipe, summary, timed_run
from tests.project import BIN, Project
from tests.tasks.tickets import add_table

pytestmark = pytest.mark.acceptance


def predicted(project, name, text):
    command = [BIN / "corpusmill", "predict", name]
    done = subprocess.run(
        command, cwd=project.folder, input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    return list(map(json.loads, done.stdout.splitlines()))


def test_the_recipe_tells_six_sources_apart_with_and_without_more_pretraining(real_data, tmp_path):
    project = begin_recipe("classify", real_data, tmp_path)
    subprocess.run([sys.executable, "make_csv.py"], cwd=tmp_path, check=True)
    macro_f1 = summary(timed_run(project, "classify"), "adapting", "macro_f1")
    assert {name: row["seeds"] for name, row in macro_f1.items()} == {"plain": "3", "adapted": "3"}
    # Always answering Wikipedia gives 11.
    assert all(float(row["mean"]) > 40 for row in macro_f1.values())
    assert 0 < float(macro_f1["adapted"]["p"]) <= 1
    (answer,) = predicted(project, "source", "do you have a fever and a cough?\n")
    assert (answer["label"], len(answer["probabilities"])) == ("medical phrase book", 6)
    project.command("audit", "verify")


def test_a_published_classifier_is_scored_and_predicts_as_it_is(tmp_path):
    project = Project(tmp_path)
    add_table(project, "reviews", [["A wonderful film.", "positive"], ["Dull and far too long.", "negative"]])
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    project.config["tasks"] = {"mood": {"task": "classify", "model": model, "epochs": 0, "test": "reviews"}}
    project.build("tasks/mood/score")
    assert [score.value for score in project.scores("tasks/mood/scores.tsv")][:2] == [100, 100]
    answers = predicted(project, "mood", "I loved it.\nI hated it.\n")
    assert [answer["label"] for answer in answers] == ["POSITIVE", "NEGATIVE"]
