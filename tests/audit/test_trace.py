import json

import pytest

from corpusmill.audit.runs import find_run
from corpusmill.audit.tracing.line_trace import trace_line
from corpusmill.audit.tracing.trace import trace_result
from corpusmill.core.errors import UserError
from tests.audit.tampering import audit, said


def fates(project, subject):
    found = trace_line(find_run(project.folder), subject).fates
    return [(each.step, each.state, *each.reasons) for each in found]


def test_a_model_leads_back_through_the_model_that_it_started_from(finished):
    found = audit(finished, "trace", "results/tasks/m/best/model.safetensors")
    steps = [each["step"] for each in found["steps"]]
    assert steps[-1] == "tasks/m/train"
    assert steps.index("corpora/stories") < steps.index("pretraining/m/train")
    assert not [step for step in steps if step.startswith(("speech", "translation")) or "predict" in step]
    raw = {file["path"] for each in found["steps"] for file in each["raw"]}
    assert {"data/train.tsv", "data/train.txt.gz"} <= raw


def test_one_score_leads_back_without_the_others(finished):
    text = said(finished, "trace", "scores.tsv", "--metric", "wer", "--corpus", "digits-test")
    assert text.startswith("speech/m jasper digits-test test wer: ")
    assert "\nspeech/m/predict/digits-test  (" in text
    assert "raw       data/train.jsonl" in text
    assert "\nspeech/m/predict/digits-dev  (" not in text
    assert "translation/m" not in text


def test_a_gap_is_named_and_so_is_a_wrong_name(finished):
    (finished.results / "receipts/corpora/pairs.json").unlink()
    run = find_run(finished.folder)
    found = trace_result(run, "translation/m")
    assert (found.agrees, found.gaps) == (False, ["corpora/pairs has no receipt"])
    with pytest.raises(UserError, match="Did you mean 'wer'"):
        trace_result(run, "speech/m", metric="werr")
    with pytest.raises(UserError, match=r"Did you mean 'data/train\.tsv'"):
        trace_line(run, "data/trains.tsv:1")
    with pytest.raises(UserError, match="has the lines 1 to 201"):
        trace_line(run, "data/train.tsv:202")


def test_each_fate_of_a_pair_by_either_side(finished):
    en, de = ((finished.folder / f"data/train.{code}").read_bytes().splitlines() for code in ("en", "de"))
    de[1], de[2] = de[1].replace(b" ", b"\t", 1), b""
    en[3], en[4], de[4] = (finished.folder / "data/test.en").read_bytes().splitlines()[0], en[0], de[0]
    finished.write("data/train.en", b"\n".join(en))
    finished.write("data/train.de", b"\n".join(de))
    finished.build("translation/m/data")
    corpus, model = "corpora/pairs", "translation/m/data"
    assert fates(finished, "data/train.de:1") == [(corpus, "kept"), (model, "kept")]
    assert fates(finished, "train.en:2") == [(corpus, "repaired", "tab"), (model, "kept")]
    assert fates(finished, "data/train.en:3") == [(corpus, "dropped", "empty")]
    assert fates(finished, "pairs:4") == [(corpus, "kept"), (model, "dropped", "leaked")]
    assert fates(finished, "data/test.de:1") == [
        ("corpora/pairs-test", "kept"),
        ("translation/m/score", "scored", "test"),
    ]
    text = said(finished, "trace", "data/train.de:5")
    assert text.endswith("translation/m/data: dropped (duplicate)\n")

    (finished.folder / "data/train.de").unlink()
    assert "shows only in the raw file" in trace_line(find_run(finished.folder), "train.en:2").fates[0].remark


def test_a_header_and_a_transcript_that_the_model_normalised(finished):
    assert fates(finished, "data/train.tsv:1") == [("corpora/nli", "no_record")]
    first, *rest = (finished.folder / "data/train.jsonl").read_text().splitlines(keepends=True)
    loud = json.loads(first) | {"text": json.loads(first)["text"].upper() + "!"}
    finished.write("data/train.jsonl", json.dumps(loud) + "\n" + "".join(rest))
    finished.build("speech/m/data")
    assert fates(finished, "data/train.jsonl:1")[1][:2] == ("speech/m/data", "repaired")
    assert fates(finished, "data/train.jsonl:2")[1] == ("speech/m/data", "kept")


def test_lines_of_documents(project):
    project.write("text.txt", b"First one.\nBad \xff\nThird \xc3\xa9 \xc3\xa9.\n\nSecond\tone \xc3\xa9.\n")
    project.config["corpora"]["c"] = {"format": "text", "path": "text.txt"}
    project.build("corpora/c")
    found = [fates(project, f"text.txt:{line}")[0][1:] for line in range(1, 6)]
    assert found == [("kept",), ("dropped", "invalid_utf8"), ("kept",), ("no_record",), ("repaired", "tab")]
