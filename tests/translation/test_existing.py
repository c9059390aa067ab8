"""A user's own models, Marian build and options."""

import shutil

import pytest

from corpusmill.core.errors import UserError
from corpusmill.translation.model.marian import PROGRAMS
from tests.project import Project
from tests.translation.projects import HOME, marian_python, shape_of


@pytest.fixture
def project(chain, prepared, tmp_path):
    """With the chain's teacher in `old`, as Marian would have left it on another machine."""
    project = Project(tmp_path, "translation").take_data(prepared)
    best = chain.results / HOME / "teacher-0/best"
    project.write("old/model.npz", next(best.glob("*.npz")).read_bytes())
    project.write("old/model.npz.optimizer.npz", "not weights")
    project.write("old/pieces.spm", (best / "vocab.spm").read_bytes())
    project.write("old/model.npz.decoder.yml", "vocabs: [/elsewhere/pieces.spm, /elsewhere/pieces.spm]")
    return project


def test_a_model_that_is_only_scored_gets_the_scores_that_it_had(chain, project):
    entry = {"src": "en", "trg": "de", "test": "pairs-dev", "teachers": "old", "beam_size": 2}
    project.config["translation"]["m"] = entry
    project.run("translation")

    def figures(scores):
        return [(each.metric, each.value, each.signature) for each in scores if each.model == "teacher-0"]

    assert figures(project.scores(f"{HOME}/scores.tsv")) == figures(chain.scores()) != []
    assert not (project.results / "checkpoints").exists()


def test_fine_tuning_goes_on_from_the_models_own_weights_and_shape(chain, project):
    project.model("translation").update(teachers={"model": "old", "finetune": True}, steps=5, workers=2)
    project.run("translation")
    chrf = {
        score.model: score.value for score in project.scores(f"{HOME}/scores.tsv") if score.metric == "chrf"
    }
    assert chrf["teacher-0-given"] != chrf["teacher-0"]
    scratch, tuned = (each.receipt(f"{HOME}/teacher-0/train")["legs"][0] for each in (chain, project))
    assert tuned["first_loss"] < 0.8 * scratch["first_loss"]
    assert shape_of(project.results / HOME / "teacher-0/best")["dim-emb"] == 32
    assert "cpu1" in (project.results / f"logs/{HOME}/teacher-0/train.log").read_text()


def cut_short(project):
    project.write("old/model.npz", (project.folder / "old/model.npz").read_bytes()[:50_000])
    return "old/model.npz is not a whole Marian model"


def no_vocabulary(project):
    project.write("old/pieces.spm", "a list of words")
    return "old/pieces.spm is not a SentencePiece model"


def another_vocabulary(project):
    project.model("translation")["vocab_size"] = 80
    project.build(f"{HOME}/vocab")
    shutil.copyfile(project.results / HOME / "data/vocab.spm", project.folder / "old/pieces.spm")
    return r"old/model.npz was trained with vocabularies of \[100, 100\] pieces"


@pytest.mark.parametrize("spoil", [cut_short, no_vocabulary, another_vocabulary])
def test_a_damaged_model_is_refused_among_the_data_steps(project, spoil):
    message = spoil(project)
    project.model("translation")["backward"] = "old"
    with pytest.raises(UserError, match=message):
        project.build(f"{HOME}/backward/adopt")


def test_a_bad_option_of_the_student_stops_the_first_trainer(project):
    project.model("translation")["student"] = {"marian_options": {"transformer-ffn-activation": "rellu"}}
    output = project.run("--keep-going", succeeds=False).stderr
    assert "Error in translation/m/student/trial: A trial failed" in output
    assert "rellu" in output
    assert not list(project.results.rglob("train.log"))


def test_a_teacher_that_could_not_be_exported_fails_its_trial(project):
    project.model("translation").update(ctranslate2=True, marian_options={"transformer-no-projection": True})
    with pytest.raises(UserError, match="CTranslate2 cannot take this model"):
        project.build(f"{HOME}/teacher-0/trial")


def test_a_sites_build_runs_with_the_options_that_are_passed_through(project):
    for command, name in PROGRAMS.items():
        script = f'echo {name} >> "${{0%/*}}/calls"; exec "{marian_python()}" -m pymarian {command} "$@"'
        project.write(f"build/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    options = {
        "transformer-ffn-depth": 3,
        "transformer-no-projection": True,
        "optimizer-params": [0.8, 0.9, 1e-8],
    }
    project.model("translation").update(marian_dir="build", marian_options=options, steps=2)
    project.model("translation")["decoder_options"] = {"max-length-factor": 0.2}
    project.build(f"{HOME}/teacher-0/predict/pairs-dev")

    assert (project.folder / "build/calls").read_text().split() == ["marian", "marian-decoder"]
    shape = shape_of(project.results / HOME / "teacher-0/best")
    assert (shape["transformer-ffn-depth"], shape["transformer-no-projection"]) == (3, True)
    rows = project.rows(f"{HOME}/teacher-0/predictions/pairs-dev.jsonl")
    assert sum(len(row["hypothesis"]) for row in rows) < sum(len(row["source"]) for row in rows)

    del project.model("translation")["marian_dir"]
    project.build(f"{HOME}/teacher-0/train")
    assert "found 1 finished legs" in (project.results / f"logs/{HOME}/teacher-0/train.log").read_text()
