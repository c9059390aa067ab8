"""Entries with a public model, through the workflow."""

import shutil
import subprocess
from contextlib import chdir

import pytest
import yaml

from corpusmill.core.errors import UserError
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import BIN, Project, demo_lines
from tests.sharing import made_once
from tests.translation.projects import HOME, rows

TUNED = "translation/tuned/teacher-0"
PAIR = {"src": "en", "trg": "de"}


def public_project(folder):
    """A tiny OPUS-MT is fine-tuned, and teaches a student. A tiny NLLB judges its translations."""
    project = Project(folder, "translation")
    tuning = {"steps": 60, "leg_steps": 30, "learning_rate": 0.02, "warmup_steps": 5, "max_length": 40}
    project.config["translation"]["tuned"] = (
        PAIR | tuning | {"train": "pairs", "dev": "pairs-dev", "threads": 1, "device": "cpu"}
    )
    project.config["translation"]["tuned"] |= {"model": "opus", "best_model_metric": "loss", "beam_size": 1}
    student = {"guided_alignment": 0, "modifiers": {}, "quantization": None, "steps": 2, "batch_size": 10}
    project.model("translation").update(
        teachers=["translation/tuned"],
        backward={"model": "nllb", "beam_size": 1, "decode_batch_size": 64},
        student=student,
        test=[],
        shards=1,
        beam_size=1,
        distill_beam_size=2,
    )
    return project


def with_models(project, public_models):
    for name in ("opus", "nllb"):
        shutil.copytree(public_models[0] / name, project.folder / name)
    return project


@pytest.fixture(scope="session")
def taught(public_models, tmp_path_factory, worker_id):
    """One unbroken run. Not to be changed."""
    folder, said = made_once(
        tmp_path_factory,
        worker_id,
        "taught",
        lambda to: with_models(public_project(to), public_models).run().stderr,
    )
    project = public_project(folder)
    project.said = said
    return project


@pytest.fixture
def moved(taught, tmp_path):
    return public_project(shutil.copytree(taught.folder, tmp_path / "moved"))


def test_fine_tuning_learns_and_publishes_its_best_leg_beside_where_it_started(taught):
    receipt = taught.receipt(f"{TUNED}/train")
    first, last = (leg["metrics"] for leg in receipt["legs"])
    assert first.keys() == {"chrf", "chrf++", "bleu", "loss"}
    assert last["loss"] < first["loss"]
    assert (receipt["best_by"], receipt["best_step"]) == ("loss", 60)
    scores = {(each.model, each.metric): each.value for each in taught.scores("translation/tuned/scores.tsv")}
    assert scores["teacher-0", "chrf"] == pytest.approx(last["chrf"], abs=0.01)
    assert scores["teacher-0", "chrf"] != scores["teacher-0-given", "chrf"]
    assert "pairs were cut to 40 tokens" in taught.said
    assert "source.spm" in (taught.results / TUNED / "best/README.md").read_text()


def test_a_student_learns_from_a_public_teacher_and_their_scores_compare(taught):
    for step in ("decode", "rescore"):
        assert taught.receipt(f"{HOME}/distilled/{step}/0")["engine"] == "ctranslate2"
    ledger = taught.json(f"{HOME}/data/distilled/ledger.json")
    assert ledger["read"] == len(rows(taught.results / HOME / "data/train.tsv.zst"))
    assert ledger["dropped"]["backward_score"] > 0
    chrf = {each.model: each for each in taught.scores(f"{HOME}/scores.tsv") if each.metric == "chrf"}
    assert chrf["teacher-0"].signature == chrf["student"].signature
    assert taught.json(f"{HOME}/backward/wording.json")["trg_code"] == "eng_Latn"
    asked = (f"{home}/predict/pairs-dev" for home in (TUNED, f"{HOME}/teacher-0"))
    assert [taught.receipt(step)["plan"]["script"] for step in asked].count("link.py") == 1
    taught.command("audit", "verify")


def test_a_resumed_fine_tuning_ends_with_the_same_bits(taught, moved, capfd):
    (last,) = moved.results.glob(f"checkpoints/{TUNED}/train/*/step-*60")
    for folder in (last, moved.results / TUNED / "best"):
        shutil.rmtree(folder)
    moved.build(f"{TUNED}/train")
    assert "found 1 finished legs" in capfd.readouterr().err
    assert moved.digests(f"{TUNED}/best") == taught.digests(f"{TUNED}/best")
    resumed, unbroken = (each.receipt(f"{TUNED}/train")["legs"][-1] for each in (moved, taught))
    assert resumed["state_sha256"] == unbroken["state_sha256"]


def test_translate_gives_the_predictions_a_line_for_a_line(taught):
    predicted = taught.rows(f"{TUNED}/predictions/pairs-dev.jsonl")[:2]
    text = f"{predicted[0]['source']}\n\n{predicted[1]['source']}\n{'The sheep runs. ' * 30}\n"
    command = [BIN / "corpusmill", "translate", "tuned", "--model", "teacher-0"]
    done = subprocess.run(command, cwd=taught.folder, input=text, capture_output=True, text=True)
    first, second = (" ".join(row["hypothesis"].split()) for row in predicted)
    assert done.stdout.split("\n")[:3] == [first, "", second], done.stderr
    assert done.stdout.count("\n") == 4
    assert "1 source did not fit the model's 96 tokens" in done.stderr


def test_a_public_backward_model_translates_monolingual_text(moved):
    lines = demo_lines("pairs.train.de.zst", 410)[400:]
    moved.write("data/mono.de", b"".join(lines))
    moved.config["corpora"]["mono"] = {"format": "lines", "path": "data/mono.de", "tag": "<bt>"}
    moved.model("translation").update(teachers=1, student=None, mono_trg="mono")
    moved.build(f"{HOME}/backtranslated/gather")
    pairs = rows(moved.results / HOME / "data/backtranslated/pairs.tsv.zst")
    assert {target for _, target in pairs} <= {line.decode().strip() for line in lines}
    assert all(source.startswith("<bt> ") and source[5:] != target for source, target in pairs)


def plans(project, **entries):
    project.config["translation"] = entries
    project.save_config()
    with chdir(project.folder):
        config = load_config([])
        steps = Graph(config).steps
        # A replay reads the config as a run has resolved it.
        project.write("resolved.yaml", yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
        assert Graph(load_config([project.folder / "resolved.yaml"])).steps == steps
    return steps


T5 = {"model": "google-t5/t5-small", "prompt": "translate English to German: "}
DATA = PAIR | {"train": "pairs", "dev": "pairs-dev"}
CHAIN = DATA | {"student": "tiny"}


def test_validation_is_given_every_reference(tmp_path):
    project = Project(tmp_path, "translation")
    project.write("other.de", "".join(f"Satz {number}\n" for number in range(20)))
    project.config["corpora"]["pairs-dev"]["path"]["de"] = ["data/dev.de", "other.de"]
    project.config["translation"] = {"m": DATA | T5}
    project.build("translation/m/tuning")
    dev = project.rows("translation/m/data/tuning/dev.jsonl")
    assert [row["further_references"] for row in dev] == [{"de": [f"Satz {n}"]} for n in range(20)]


def test_with_no_steps_the_model_is_scored_as_it_is(tmp_path):
    steps = plans(Project(tmp_path, "translation"), m=DATA | T5 | {"steps": 0, "test": "pairs-test"})
    assert "translation/m/teacher-0/predict/pairs-test" in steps
    assert not any(name.endswith("/train") for name in steps)


def test_every_way_to_name_the_teacher_is_the_same_work(tmp_path):
    project = Project(tmp_path, "translation")
    steps = plans(
        project,
        t5=PAIR | T5 | {"test": "pairs-test"},
        beside=CHAIN | T5,
        listed=CHAIN | {"teachers": [T5]},
        shared=CHAIN | {"teachers": T5["model"], "prompt": T5["prompt"]},
        entry=CHAIN | {"teachers": ["translation/t5"]},
        extending=CHAIN | {"extends": "t5", "test": [], "teachers": ["translation/t5"]},
    )
    scripts = [step.script for step in steps.values()]
    assert (scripts.count("translation/public/check.py"), scripts.count("translation/public/distill.py")) == (
        1,
        2,
    )
    assert steps["translation/t5/teacher-0/check"].settings["prompt"] == T5["prompt"]
    assert not any(name.endswith("/teacher-0/train") for name in steps)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (PAIR | T5, "m.test: nothing is trained here"),
        (PAIR | T5 | {"train": "pairs"}, "m.dev: this key is required with `train`"),
        (DATA | T5 | {"dim": 8}, "m.dim: this key is for Marian's models"),
        (DATA | T5 | {"best_model_metric": "wer"}, "m.best_model_metric: "),
        (CHAIN | T5 | {"epochs": 2}, "m.epochs: this key is for fine-tuning a public `model`"),
        (CHAIN | T5 | {"teachers": 2}, "m.model: it names the one teacher"),
        (CHAIN | {"prompt": "a"}, "prompt: this is for a public model"),
        (CHAIN | {"teachers": [T5, {}]}, "m.teachers.0: a public model cannot be part of an ensemble"),
        (CHAIN | {"teachers": [T5 | {"finetune": True}]}, "fine-tuned in an entry of its own"),
        (CHAIN | {"backward": "translation/t5"}, "translates en to de, and this needs de to en"),
        (CHAIN | {"teachers": "data/none"}, "data/none does not exist"),
        (CHAIN | {"teachers": [{"model": "translation/own", "prompt": "a"}]}, "no use for `prompt`"),
        (DATA | {"model": "translation/own"}, "Name a Marian model under `teachers`"),
        (DATA | {"model": "translation/t6"}, "Did you mean 'translation/t5'"),
        (DATA | {"model": "data"}, "data is not a transformers model"),
    ],
)
def test_a_wrong_entry_is_refused_before_any_job(tmp_path, entry, message):
    with pytest.raises(UserError, match=message):
        plans(Project(tmp_path, "translation"), m=entry, t5=DATA | T5, own=DATA)
