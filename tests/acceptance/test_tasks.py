"""The downstream tasks on real corpora, against reference figures and targets."""

import pytest

from tests.acceptance.kitchen import cook_recipe, timed_run
from tests.project import Project

pytestmark = pytest.mark.acceptance
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def cook(real_data, tmp_path):
    return lambda recipe: by_name(cook_recipe(recipe, real_data, tmp_path))


def by_name(project):
    return {(score.name, score.model, score.corpus, score.metric): score for score in project.scores()}


def test_gpt2_gives_the_published_lambada_figures(cook):
    scores = cook("lambada")
    accuracy = scores["last-word", "zero-shot", "lambada", "accuracy"]
    assert (accuracy.n, round(accuracy.value, 2)) == (5153, 32.56)
    assert round(scores["last-word", "zero-shot", "lambada", "perplexity"].value, 2) == 40.06


def test_qqp_from_minilm(cook):
    score = cook("qqp")["duplicates", "fine-tuned", "qqp-dev", "accuracy"]
    assert score.n == 1000
    assert score.value >= 78


def test_race_from_minilm(cook):
    score = cook("race")["reading", "fine-tuned", "race-dev", "accuracy"]
    assert score.n == 1436
    assert score.value - 25 > score.high - score.low


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, [83.0, 95.2, 98.0]), ({"pooling": "mean", "similarity": "cosine"}, [93.2, 98.2, 99.6])],
)
def test_minilm_gives_the_reference_retrieval_figures(real_data, tmp_path, settings, expected):
    project = Project(tmp_path)
    data = {
        "evidence_data_path": real_data / "nq/passages.tsv",
        "qa_data_test": real_data / "nq/questions.csv",
    }
    paths = {key: str(path) for key, path in data.items()}
    project.config["tasks"] = {"nq": {"task": "RETRIEVER-EVAL", "model": MINILM} | paths | settings}
    scores = by_name(timed_run(project, "MiniLM on Natural Questions"))
    for model, figures in (("retriever", expected), ("baseline-bm25", [77.4, 90.0, 95.2])):
        ours = [scores["nq", model, "nq-questions", f"top_{k}"].value for k in (1, 5, 20)]
        assert ours == pytest.approx(figures, abs=0.4)


def test_ict_and_fine_tuning_each_raise_top_20_from_our_own_bert(cook):
    scores = cook("nq")
    untrained, cloze, tuned = (
        scores[name, "retriever", "nq-test", "top_20"] for name in ("untrained", "ict", "dpr")
    )
    assert cloze.value - untrained.value > cloze.high - cloze.low
    assert tuned.value - cloze.value > tuned.high - tuned.low
