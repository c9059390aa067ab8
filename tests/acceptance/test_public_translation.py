"""t5-small as published, on the first 200 pairs of Multi30k's test set."""

import gzip

import pytest
from sacrebleu import corpus_chrf

pytestmark = pytest.mark.acceptance


def test_t5_translates_well_in_both_engines(frameworks, real_data, project):
    for language in ("en", "de"):
        lines = gzip.decompress((real_data / f"multi30k/test_2016_flickr.{language}.gz").read_bytes())
        project.write(f"test.{language}", b"".join(lines.splitlines(keepends=True)[:200]))
    project.config["corpora"]["test"] = {"format": "parallel", "path": {"en": "test.en", "de": "test.de"}}
    entry = {"src": "en", "trg": "de", "model": "google-t5/t5-small", "test": "test", "ctranslate2": True}
    project.config["translation"] = {"t5": entry | {"threads": 1}}
    print(project.run().stdout)

    chrf = {score.model: score.value for score in project.scores() if score.metric == "chrf"}
    rows = project.rows("translation/t5/teacher-0/predictions/test.jsonl")
    theirs = corpus_chrf([row["hypothesis"] for row in rows], [[row["reference"] for row in rows]])
    assert chrf["teacher-0"] == pytest.approx(theirs.score, abs=0.01)
    assert chrf["teacher-0"] > 50
    assert abs(chrf["teacher-0-ctranslate2"] - chrf["teacher-0"]) < 1
    assert project.json("translation/t5/teacher-0/wording.json")["prompt"] == "translate English to German: "
