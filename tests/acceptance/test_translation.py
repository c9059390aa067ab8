"""The translation chain on real corpora, against its targets. Each test prints what it measured."""

import re
import subprocess
import time

import pytest
import yaml

from tests.acceptance.kitchen import begin_recipe, timed_run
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


def test_a_higher_rate_of_fine_tuning_learns_more_and_forgets_more(real_data, tmp_path):
    project = begin_recipe("multi30k", real_data, tmp_path)
    cut_ntrex(project, real_data, dev=300, test=0, target="de")
    del project.config["corpora"]["pairs-test"]
    news = {"extends": "en-de", "train": "pairs", "dev": "pairs-dev", "test": "multi30k-dev", "beam_size": 1}
    news |= {"teachers": [{"model": "translation/en-de", "finetune": True}], "steps": 300, "leg_steps": 300}
    rates = {
        "twentieth": {"learning_rate": 0.00025},
        "fifth": {},
        "whole": {"learning_rate": 0.005, "warmup_steps": 150},
    }
    project.config["translation"] |= {name: news | rate for name, rate in rates.items()}
    timed_run(project, "fine-tuning")

    chrf = {(s.name, s.model, s.split): s.value for s in project.scores() if s.metric == "chrf"}
    models = [("fifth", "teacher-0-given"), *((name, "teacher-0") for name in rates)]
    learnt, kept = ([chrf[*model, split] for model in models] for split in ("dev", "test"))
    assert max(learnt[:2]) < learnt[2] < learnt[3]
    assert kept == sorted({*kept}, reverse=True)
