import shutil
import subprocess

import pytest
import sacrebleu

from corpusmill.core import environments
from corpusmill.core.scores import estimate
from corpusmill.translation.scoring import measure
from tests.project import Project

TEACHER = "translation/m/teacher-0"


def test_best_decodes_alike_when_copied_elsewhere(trained, tmp_path):
    copy = shutil.copytree(trained.results / TEACHER / "best", tmp_path / "copy")
    rows = trained.rows(f"{TEACHER}/predictions/pairs-test.jsonl")
    python = environments.ensure(environments.choose_lock("marian", "cpu"))
    decoder = copy / "final.model.npz.best-chrf.npz.decoder.yml"
    decoded = subprocess.check_output(
        [python, "-m", "pymarian", "decode", "-c", decoder, "--cpu-threads", "1", "--quiet"],
        input="".join(row["source"] + "\n" for row in rows),
        text=True,
    )
    assert decoded.splitlines() == [row["hypothesis"] for row in rows]
    assert decoded.strip()


def test_best_model_metric_chooses_and_names_the_model(frameworks, tmp_path):
    project = Project(tmp_path, "translation")
    project.model("translation").update(best_model_metric="ce-mean-words", max_length=6)
    project.build(f"{TEACHER}/train")
    receipt = project.receipt(f"{TEACHER}/train")
    assert (
        receipt["best_step"] == min(receipt["legs"], key=lambda leg: leg["metrics"]["ce-mean-words"])["step"]
    )
    assert "final.model.npz.best-ce-mean-words.npz" in project.digests(f"{TEACHER}/best")


@pytest.mark.parametrize(("trg", "tokenize"), [("de", "13a"), ("zh", "zh")])
def test_scores_are_sacrebleus(trg, tokenize):
    references = [
        "Der Hund, der bellt, beißt nicht.",
        "这是一个很长的句子。",
        "Ein Haus am See ist schön.",
        "Ja.",
    ]
    hypotheses = ["Der Hund, der bellt, beißt.", "这是一个句子。", "Ein Haus am See ist alt.", ""]
    rows = [
        {"source": "s", "reference": r, "hypothesis": h} for r, h in zip(references, hypotheses, strict=True)
    ]
    chrf, bleu, *_ = measure(rows, trg, 4)
    assert estimate(chrf)[0] == pytest.approx(sacrebleu.corpus_chrf(hypotheses, [references]).score)
    assert estimate(bleu)[0] == pytest.approx(
        sacrebleu.corpus_bleu(hypotheses, [references], tokenize=tokenize).score
    )
    assert f"tok:{tokenize}|" in bleu.signature
