"""Shares, tags, multi-way sets, and an entry that fine-tunes another."""

import re
from contextlib import chdir

import numpy as np
import pytest
import yaml

from corpusmill.core.errors import UserError
from corpusmill.translation.data.vocab import load_vocabulary
from corpusmill.translation.model.curriculum import reversed_pair
from corpusmill.workflow.config.loading import check_config
from corpusmill.workflow.graph import Graph
from tests.audit.tampering import audit, build, verified
from tests.project import Project, demo_lines
from tests.translation.projects import HOME, chain_project, rows

TUNED = {"extends": "m", "teachers": [{"model": HOME, "finetune": True}]}


def with_web(project, start=600, **more):
    for language in ("en", "de"):
        project.write(
            f"web.{language}", b"".join(demo_lines(f"pairs.train.{language}.zst", start + 60)[start:])
        )
    project.config["corpora"]["web"] = {
        "format": "parallel",
        "path": {"en": "web.en", "de": "web.de"},
        **more,
    }
    return project


def test_a_tag_is_one_piece_and_hides_no_leak(tmp_path):
    project = with_web(Project(tmp_path, "translation"), tag="<web>")
    for language in ("en", "de"):
        leaked = (tmp_path / f"data/test.{language}").read_text().splitlines()[0]
        project.write(f"web.{language}", f"{leaked}\n{(tmp_path / f'web.{language}').read_text()}")
    project.model("translation")["train"] = ["pairs", "web"]
    build(project, f"{HOME}/vocab")
    sources = [source for source, _ in rows(project.results / HOME / "data/train.tsv.zst")]
    assert [source.startswith("<web> ") for source in sources] == [False] * 200 + [True] * 60
    assert project.json(f"{HOME}/data/ledger.json")["dropped"] == {"leaked": 1}
    assert (
        load_vocabulary(project.results / HOME / "data/vocab.spm").encode("<web>", out_type=str)[-1]
        == "<web>"
    )
    assert verified(project).agrees
    project.model("translation")["drop_leaks"] = False
    build(project, f"{HOME}/vocab")
    assert [problem.kind for problem in verified(project).problems] == ["leak"]


def test_a_backward_model_never_sees_a_tag():
    assert reversed_pair("<a> one two\teins", ["<a>"]) == "eins\tone two"
    assert reversed_pair("< a > ▁ one\teins\t1-0 4-0", ["<a>"]) == "eins\tone\t0-0"
    assert reversed_pair("<b> one\teins", ["<a>"]) == "eins\t<b> one"


def test_each_model_takes_its_two_languages_of_a_multi_way_set(project):
    texts = {
        "fr": ["un", "", "trois", "quatre"],
        "en": ["one", "two", "three", "four"],
        "de": ["eins", "zwei", "", "vier"],
    }
    for corpus, mark in (("a", "."), ("b", "!")):
        for language, lines in texts.items():
            project.write(f"{corpus}.{language}", "".join(f"{line and line + mark}\n" for line in lines))
        paths = {language: f"{corpus}.{language}" for language in texts}
        project.config["corpora"][corpus] = {"format": "parallel", "path": paths}
    entry = {"src": "de", "trg": "en", "train": "a", "dev": "b"}
    project.config["translation"] = {"m": entry, "n": entry | {"src": "en", "trg": "fr"}}
    build(project, *(f"translation/{name}/{step}" for name in "mn" for step in ("data", "eval/b")))
    assert rows(project.results / HOME / "data/train.tsv.zst") == [
        ["eins.", "one."],
        ["zwei.", "two."],
        ["vier.", "four."],
    ]
    assert rows(project.results / "translation/n/data/eval/b.tsv") == [
        ["one!", "un!"],
        ["three!", "trois!"],
        ["four!", "quatre!"],
    ]
    assert [(each["step"], each["state"]) for each in audit(project, "trace", "a.en:3")["fates"]] == [
        ("corpora/a", "kept"),
        (f"{HOME}/data", "dropped"),
        ("translation/n/data", "kept"),
    ]
    assert verified(project).agrees
    project.write("a.de", "eins\n")
    with pytest.raises(UserError, match=r"a\.fr has 4 lines and a\.de has 1"):
        project.build("corpora/a")


def test_shares_and_tags_go_through_the_whole_chain(frameworks, tmp_path):
    project = with_web(chain_project(tmp_path), tag="<web>")
    project.config["corpora"]["mono-de"]["tag"] = "<bt>"
    project.config["corpora"]["pairs-dev"]["tag"] = "<web>"
    model = project.model("translation")
    model.update(train={"pairs": 1, "web": 3}, teachers=1, shards=1, ctranslate2=False, modifiers={})
    model["student"]["quantization"] = None
    project.build(f"{HOME}/student/predict/pairs-dev", f"{HOME}/backward/predict/pairs-dev")
    data = project.results / HOME / "data"
    assert all(
        source.startswith("<bt> ") and "<" not in target
        for source, target in rows(data / "backtranslated/pairs.tsv.zst")
    )
    first, second, mono = project.json(f"{HOME}/data/distilled/aligned/sizes.json")
    tagged = [source.startswith("< web >") for source, *_ in rows(data / "distilled/aligned/pairs.tsv.zst")]
    assert tagged == [False] * first + [True] * second + [False] * mono

    def weights(name, stage):
        (path,) = project.results.glob(f"checkpoints/{HOME}/{name}/train/*/config.opustrainer.yml")
        return [int(1000 * float(line.split()[1])) for line in yaml.safe_load(path.read_text())[stage][:-1]]

    assert (weights("teacher-0", "pretrain"), weights("teacher-0", "finetune")) == (
        [150, 450, 400],
        [250, 750],
    )
    assert weights("student", "train")[2] == pytest.approx(1000 * mono / len(tagged), abs=1)
    for name, column in (("student", "source"), ("backward", "reference")):
        predictions = project.rows(f"{HOME}/{name}/predictions/pairs-dev.jsonl")
        assert [row[column] for row in predictions] == (tmp_path / "data/dev.en").read_text().splitlines()


def test_an_entry_fine_tunes_another_of_the_same_config(finished):
    finished.config = {key: finished.config[key] for key in ("corpora", "translation")}
    changes = {"train": ["web"], "steps": 1, "test": [], "decoder_options": {"max-length-factor": 2}}
    with_web(finished).config["translation"]["domain"] = TUNED | changes
    assert not [step for step in finished.steps_run_by() if step.startswith(f"{HOME}/")]
    scores = {
        (each.name, each.model): each.value
        for each in finished.scores()
        if (each.split, each.metric) == ("dev", "chrf")
    }
    assert {("domain", "teacher-0-given"), ("domain", "teacher-0")} < scores.keys()
    start, tuned = (
        np.load(next(finished.results.glob(f"translation/{name}/teacher-0/best/*.npz")))["Wemb"]
        for name in ("m", "domain")
    )
    assert 0 < abs(start - tuned).max() < 0.001
    assert verified(finished).agrees


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"src": "de", "trg": "en"}, "translation/m translates en to de, and this needs de to en"),
        ({"teachers": ["translation/m/student"]}, "translation/m has no model 'student'"),
        ({"teachers": ["translation/mm"]}, "neither a model of the config nor a folder"),
        ({"train": ["web"]}, "has no piece for the tag <web>. Add it to that entry's `tags`"),
        ({"teachers": 1, "test": ["web"]}, "'web' has the tag <web>, and no training corpus has it"),
    ],
)
def test_a_chain_that_cannot_work_is_refused_before_anything_runs(tmp_path, changes, message):
    project = with_web(Project(tmp_path, "translation"), tag="<web>")
    project.config["translation"]["domain"] = TUNED | changes
    with chdir(tmp_path), pytest.raises(UserError, match=re.escape(message)):
        Graph(check_config(project.config, "config"))


def test_a_chain_from_nothing_has_no_circle_and_its_first_vocabulary_has_the_later_tags(tmp_path):
    project = with_web(Project(tmp_path, "translation"), tag="<web>")
    project.model("translation").update(tags="<web>", marian_options={"clip-norm": 1})
    project.config["translation"]["domain"] = TUNED | {"train": ["web"]}
    project.run("-n")
    project.build(f"{HOME}/vocab")
    assert load_vocabulary(project.results / HOME / "data/vocab.spm").piece_to_id("<web>") > 1
