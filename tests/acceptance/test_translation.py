"""The translation chain on real corpora, against its targets. Each test prints what it measured."""

import re
import subprocess
import time

import pytest
import yaml

from tests.project import CHECKOUT, Project
from tests.translation.projects import cut_ntrex

pytestmark = pytest.mark.acceptance


def test_the_whole_chain_on_multi30k(real_data, tmp_path):
    project = Project(tmp_path)
    (tmp_path / "data").symlink_to(real_data)
    recipe = (CHECKOUT / "recipes/multi30k-student.yaml").read_text()
    commands = "\n".join(re.findall(r"^#   (.*)", recipe, re.MULTILINE))
    subprocess.run(["bash", "-e", "-c", commands], cwd=tmp_path, check=True)
    project.config = yaml.safe_load(recipe)
    started = time.monotonic()
    tables = project.run(timeout=7200).stdout
    print(f"\nmulti30k-student: {time.monotonic() - started:.0f} s, where the target is 2,400\n{tables}")

    chrf = {s.model: s.value for s in project.scores() if (s.split, s.metric) == ("test", "chrf")}
    teachers = {"teacher-0", "teacher-1", "teacher-ensemble"}
    exports = {"teacher-0-ctranslate2", "teacher-1-ctranslate2", "student-int8"}
    assert set(chrf) == {"backward", *teachers, "student", "student-finetuned", *exports, "baseline-copy"}
    assert min(chrf[teacher] for teacher in teachers) >= 46
    assert chrf["student-int8"] >= max(chrf[teacher] for teacher in teachers) - 3
    assert chrf["student-int8"] >= max(chrf["student"], chrf["student-finetuned"]) - 0.5
    assert chrf["teacher-0-ctranslate2"] == pytest.approx(chrf["teacher-0"], abs=0.5)


def test_the_whole_chain_runs_on_ntrex_en_zh(real_data, tmp_path):
    """1,797 pairs teach no Chinese. This shows that each stage takes it, with a vocabulary for each side."""
    project = Project(tmp_path)
    cut_ntrex(project, real_data, dev=100, test=100)
    entry = {"src": "en", "trg": "zh", "train": "pairs", "dev": "pairs-dev", "test": "pairs-test"}
    project.config["translation"] = {"m": entry | {"student": "tiny", "ctranslate2": True, "steps": 40}}
    print(project.run().stdout)

    for name in ("teacher-0", "student-int8"):
        files = project.digests(f"translation/m/{name}/best")
        assert files["vocab.en.spm"] != files["vocab.zh.spm"]
    bleu = (score for score in project.scores() if score.metric == "bleu")
    tokenizers = {score.model: re.search(r"tok:(\w+)", score.signature)[1] for score in bleu}
    assert tokenizers.pop("backward") == "13a"
    assert list(tokenizers.values()) == ["zh"] * 6
