"""What each release stored still verifies, and nothing in it retrains."""

import json
import shutil
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import write_json
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.audit.tampering import with_hook
from tests.project import TRAINERS, Project
from tests.releases.record import rules_by_output

ARCHIVES = {path.name.partition(".")[0]: path for path in Path(__file__).parent.glob("*.tar.xz")}
FULL_SIZE = ("translation/full", "speech/full", "pretraining/parts")
# They give other results for some inputs, such as a leak in another Unicode form.
REVISED = {f"translation/{name}.py" for name in ("data", "mono", "vocab", "score")} | {
    "corpora/read.py",
    "pretraining/vocab.py",
}
REVISED |= {f"{family}/data.py" for family in ("pretraining", "tasks/classification", "tasks/retrieval")}
REVISED |= {"speech/data.py", "speech/eval_set.py", "speech/tune.py"}


@pytest.fixture(params=ARCHIVES)
def released(request, tmp_path):
    with tarfile.open(ARCHIVES[request.param]) as archive:
        archive.extractall(tmp_path / "project", filter="data")
    project = Project(tmp_path / "project")
    project.config = yaml.safe_load((project.folder / "config.yaml").read_text())
    return project


def trainings(project):
    """A leg's seconds would show that it was trained again."""
    receipts = (project.receipt(f"{home}/train") for home in TRAINERS.values())
    return [(receipt["key"], receipt["legs"], receipt["outputs"]) for receipt in receipts]


def test_it_verifies_and_only_its_transcripts_and_revised_steps_are_made_again(frameworks, released):
    verified = json.loads(released.command("audit", "verify", "--json").stdout)
    assert (verified["agrees"], verified["notes"]) == (True, [])
    assert verified["checked"]["steps"] == len(list(released.results.glob("receipts/**/*.json"))) > 40
    scores = released.scores()
    again = released.steps_run_by()
    transcripts = {f"speech/m/{step}" for step in ("predict/digits-dev", "predict/digits-test", "score")}
    revised = {step for step in again if released.receipt(step)["plan"]["script"] in REVISED}
    sets = ("translation/m/eval/pairs", "pretraining/m/eval/stories", "tasks/m/eval/nli")
    copied = {f"{stem}-{split}" for stem in sets for split in ("dev", "test")}  # From records read again.
    assert again - revised == transcripts | copied | {"scores"}
    assert {"translation/m/data", "translation/m/vocab", "pretraining/m/data", "tasks/m/data"} < revised
    assert [score for score in released.scores() if score.metric != "chrf++"] == scores
    assert released.steps_run_by() == set()
    assert "Nothing to be done" in released.said


def begin(project, home):
    """As if the entry's trainers, which were only planned, had finished a leg."""
    for path in project.folder.glob(f"plans/{home}/**/train.json"):
        plan = json.loads(path.read_text())
        progress = {"format_version": 1, "key": "k", "leg": 1, "step": 1, "settings": plan["settings"]}
        write_json(project.folder / "planned/checkpoints" / plan["step"] / "progress.json", progress)


def planned(project, changes=None):
    with chdir(project.folder):
        return load_config([Path("config.yaml"), Path("every-kind.yaml")], changes)


@pytest.mark.parametrize("home", FULL_SIZE)
def test_full_has_todays_values_unless_the_model_was_begun_with_its_first(released, home):
    def preset(**changes):
        family, name = home.split("/")
        return dict(planned(released, {family: {name: changes}}).models())[home].preset

    assert preset() == "full"
    begin(released, home)
    assert [preset(), preset(steps=7, device="cpu")] == ["full-v1"] * 2
    others = {"backward": {"clip_norm": 7}, "student": {"clip_norm": 7}} if "translation" in home else {}
    assert preset(learning_rate=0.7, **others) == "full"  # It trains afresh in any case.


def test_a_continued_model_keeps_the_values_that_it_began_with_unless_they_spoilt_it(released):
    def values(**changes):
        entry = planned(released, {"pretraining": {"further": changes}}).pretraining["further"]
        return entry.learning_rate, entry.dropout

    begin(released, "pretraining/further")
    assert values() == (0.00005, None)  # It was trained without the checkpoint's dropout of 0.1.
    assert values(dropout=0) == (0.0015, 0)
    config = released.results / "pretraining/m/best/config.json"
    config.write_text(config.read_text().replace('_prob": 0.1', '_prob": 0.0'))
    assert [values(), values(steps=9000)] == [(0.0015, 0)] * 2
    assert values(learning_rate=0.00005) == (0.00005, None)
    assert values(model="lab/bert", dropout=0) == (0.00005, 0)


def test_a_model_that_todays_full_began_keeps_that(released):
    with chdir(released.folder):
        for step in Graph(planned(released)).steps.values():
            write_json(Path(f"plans/{step.name}.json"), {"step": step.name, "settings": step.settings})
    for home in FULL_SIZE:
        begin(released, home)
    assert {entry.preset for home, entry in planned(released).models() if home in FULL_SIZE} == {"full"}


def test_a_released_resolved_config_gets_none_of_todays_values(released, tmp_path):
    resolved = yaml.safe_load((released.results / "config.resolved.yaml").read_text())
    with chdir(tmp_path):
        Path("config.resolved.yaml").write_text(yaml.safe_dump(resolved))
        before = dict(load_config([Path("config.resolved.yaml")]).models())
        for family in TRAINERS:
            resolved[family]["m"]["preset"] = "full"
        Path("config.resolved.yaml").write_text(yaml.safe_dump(resolved))
        after = load_config([Path("config.resolved.yaml")]).models()
    assert {home: entry.model_copy(update={"preset": "laptop"}) for home, entry in after} == before


def test_every_kind_of_step_has_the_plan_and_the_rule_that_it_had(released):
    for home in FULL_SIZE:
        begin(released, home)
    with chdir(released.folder):
        graph = Graph(config := planned(released))
        plans = {name: step.plan(DigestCache(config.folder.root)) for name, step in graph.steps.items()}
    stored = [json.loads(path.read_text()) for path in released.folder.glob("plans/**/[!.]*.json")]
    stored = [plan for plan in stored if plan["script"] != "speech/predict.py"]  # It now names the audio.
    for plan in (plan for plan in stored if plan["script"] in REVISED):
        plan["revision"] = plans[plan["step"]]["revision"]
    for plan in (plan for plan in stored if plan["step"] == "tasks/ppl/eval/wiki"):
        plan["revision"] = 3  # It now says where each article starts.
    # It had lost its checkpoint's dropout.
    stored = [plan for plan in stored if plan["step"] != "pretraining/further/train"]
    for plan in (plan for plan in stored if plan["step"] in graph.keepers):  # Not yet built, and now shared.
        assert plans[graph.keepers[plan["step"]]]["settings"] == plan["settings"]
        assert plans[plan["step"]]["outputs"] == plan["outputs"]
    stored = [plan for plan in stored if plan["step"] not in graph.keepers]
    assert len(stored) > 100
    assert [plans.get(plan["step"]) for plan in stored] == stored
    rules = json.loads((released.folder / "rules.json").read_text())
    assert rules_by_output(released).items() >= rules.items()


def test_its_checkpoints_are_found_under_the_same_keys(frameworks, released):
    before = trainings(released)
    for home in TRAINERS.values():
        shutil.rmtree(released.results / home / "best")
    released.build(*(f"{home}/train" for home in TRAINERS.values()))
    assert trainings(released) == before


def test_its_training_carries_on(frameworks, released):
    before = trainings(released)
    for family in ("translation", "speech", "tasks"):
        released.model(family)["steps"] = 6
    released.build(*(f"{home}/train" for home in TRAINERS.values()))
    released.model("pretraining")["steps"] = 6
    released.build("pretraining/m/train")
    for (key, legs, _), (now, longer, _) in zip(before, trainings(released), strict=True):
        assert (now, longer[:-1], longer[-1]["step"]) == (key, legs, 6)


OTHER_BYTES = """
import zstandard
compressor = zstandard.ZstdCompressor
zstandard.ZstdCompressor = lambda level, **more: compressor(19, **more)
"""


@pytest.mark.parametrize("name", ["m", "renamed"])
def test_another_compressors_bytes_retrain_nothing(frameworks, released, monkeypatch, name):
    before = released.receipt("translation/m/teacher-0/train")
    shutil.rmtree(released.results / "checkpoints")
    released.config["translation"] = {name: released.model("translation") | {"max_words": 99}}
    monkeypatch.setenv("PYTHONPATH", with_hook(released, "translation/data.py", OTHER_BYTES)["PYTHONPATH"])
    released.build(f"translation/{name}/teacher-0/train")
    after = released.receipt(f"translation/{name}/teacher-0/train")
    assert after["inputs"]["original"][0]["sha256"] != before["inputs"]["original"][0]["sha256"]
    assert (after["key"], after["legs"]) == (before["key"], before["legs"])


def test_a_format_written_by_the_first_manual_finds_its_imports(tmp_path):
    from corpusmill.core.lines import is_garbled, read_lines

    (path := tmp_path / "titled.txt").write_bytes(b"A\tsound\nB\tbro\xffken\n")
    assert [is_garbled(line) for line in read_lines(path, "utf-8")] == [False, True]
