import shutil

import pytest
import sacrebleu

from corpusmill.core.scoring.scores import estimate
from corpusmill.translation.data.vocab import load_vocabulary
from corpusmill.translation.evaluate.scoring import measure
from tests.project import Project
from tests.translation.projects import bare_marian, cut_ntrex, shape_of

TEACHER = "translation/m/teacher-0"


def test_best_decodes_alike_when_copied_elsewhere(trained, tmp_path):
    copy = shutil.copytree(trained.results / TEACHER / "best", tmp_path / "copy")
    rows = trained.rows(f"{TEACHER}/predictions/pairs-test.jsonl")
    decoder = copy / "final.model.npz.best-chrf.npz.decoder.yml"
    decoded = bare_marian("decode", "-c", decoder, lines=[row["source"] for row in rows])
    assert decoded == [row["hypothesis"] for row in rows]
    assert all(decoded)


def test_best_model_metric_chooses_and_names_the_model(frameworks, prepared, tmp_path):
    project = Project(tmp_path, "translation").take_data(prepared)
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
    chrf, bleu, *_ = measure(rows, "teacher-0", trg, 4, baseline=True)
    assert estimate(chrf)[0] == pytest.approx(sacrebleu.corpus_chrf(hypotheses, [references]).score)
    assert estimate(bleu)[0] == pytest.approx(
        sacrebleu.corpus_bleu(hypotheses, [references], tokenize=tokenize).score
    )
    assert f"tok:{tokenize}|" in bleu.signature


def test_en_zh_has_a_vocabulary_for_each_language_and_is_scored_as_chinese(frameworks, real_data, tmp_path):
    project = Project(tmp_path, "translation")
    cut_ntrex(project, real_data, dev=20, test=20)
    del project.model("translation")["vocab_size"]
    project.model("translation").update(trg="zh", steps=4)
    project.build("translation/m/score")

    best = project.results / TEACHER / "best"
    english, chinese = (load_vocabulary(best / f"vocab.{language}.spm") for language in ("en", "zh"))
    assert english.unk_id() in english.encode("中国")
    assert chinese.decode(chinese.encode("中国，美国？")) == "中国，美国？"
    shape = shape_of(best)
    assert (shape["tied-embeddings-all"], shape["tied-embeddings"]) == (False, True)
    assert shape["dim-vocabs"] == [len(english), len(chinese)]
    bleu = [score for score in project.scores("translation/m/scores.tsv") if score.metric == "bleu"]
    assert bleu
    assert all("tok:zh|" in score.signature for score in bleu)


def test_a_shared_vocabulary_ties_all_embeddings(trained):
    assert shape_of(trained.results / TEACHER / "best")["tied-embeddings-all"]
