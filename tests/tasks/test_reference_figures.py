"""GPT-2 and BM25 on real corpora, against figures from a separate, plain implementation."""

import pytest

from corpusmill.corpora.formats import dpr_passages, dpr_questions
from corpusmill.tasks.retrieval import bm25
from corpusmill.tasks.retrieval.answers import judge


def head(path, count):
    return b"".join(path.read_bytes().splitlines(keepends=True)[:count])


def test_gpt2_on_lambada_and_wikitext(frameworks, real_data, project):
    project.write("l.jsonl", head(real_data / "lambada/lambada_test.jsonl", 200))
    project.write("w.tokens", head(real_data / "wikitext/wiki.test.tokens", 40))
    gpt2 = {"model": "openai-community/gpt2", "threads": 1}
    project.config["tasks"] = {
        "strict": {"task": "LAMBADA", "test_data": "l.jsonl", "strict_lambada": True} | gpt2,
        "loose": {"task": "LAMBADA", "test_data": "l.jsonl"} | gpt2,
        "ppl": {"task": "WIKITEXT103", "test_data": "w.tokens", "overlapping_eval": 512} | gpt2,
    }
    project.run()
    scores = {(score.name, score.metric): score.value for score in project.scores()}
    assert (scores["strict", "accuracy"], scores["loose", "accuracy"]) == (74 / 2, 98 / 2)
    assert scores["strict", "perplexity"] == pytest.approx(35.7364, rel=1e-4)
    assert scores["ppl", "perplexity"] == pytest.approx(19.8877, rel=1e-4)
    assert scores["ppl", "adjusted_perplexity"] == pytest.approx(25.0083, rel=1e-4)
    (text,) = project.rows("tasks/ppl/predictions/w.jsonl")
    assert (text["tokens"], text["words"], sum(text["losses"])) == (
        1645,
        1528,
        pytest.approx(4915.729, rel=1e-5),
    )

    fetched = project.receipt("hub/openai-community--gpt2")
    origin = fetched["hub"] | {"sha256": fetched["outputs"]["model"]["sha256"]}
    assert project.receipt("tasks/ppl/predict/w")["hub"] == origin
    assert len(origin["revision"]) == 40


def test_bm25_on_natural_questions(real_data):
    passages = [record.data for record in dpr_passages.read(real_data / "nq/passages.tsv", "utf-8")]
    questions = [record.data for record in dpr_questions.read(real_data / "nq/questions.csv", "utf-8")]
    hits = list(bm25.search([each["question"] for each in questions], lambda: passages, 20).rows())
    rows = list(judge(questions, {"bm25": hits}, passages, "string"))
    assert [sum(any(row["bm25"]["has_answer"][:k]) for row in rows) / 5 for k in (1, 5, 20)] == [
        77.4,
        90.0,
        95.2,
    ]
