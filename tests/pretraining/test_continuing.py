"""Going on from a public checkpoint, with transformers as the oracle of its tokenizer and its losses."""

import gzip
import json
import shutil

import numpy as np
import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.formats.tfrecord import read
from corpusmill.pretraining.data.checkpoint_tokenizer import has_own_tokenizer, own_tokenizer
from corpusmill.pretraining.data.encoding import OwnEncoder
from corpusmill.pretraining.model.pretrained import dropout_rates, read_shape, read_weights
from corpusmill.pretraining.settings import Pretraining
from corpusmill.report.masked import _pieces_of
from tests.project import CHECKOUT, Project, in_environment
from tests.sharing import made_once

ORACLE = CHECKOUT / "tests/pretraining/oracle_continued.py"
TEXTS = ["The Queen's tarts, she said. Were they 1,024?", "Thé 最高 naïve\u00a0x 🙂", "a"]
TYPES = ("roberta", "xlm-roberta", "bert")
SMALL = {"max_seq_length": 32, "shards": 1, "dupe_factor": 2, "batch_size": 4, "device": "cpu"}


@pytest.fixture(scope="session")
def checkpoints(frameworks, tmp_path_factory, worker_id):
    """Their folder, and the ids that transformers gives `TEXTS` with each."""

    def make(folder):
        project = Project(folder, "pretraining")
        project.write("text.txt", gzip.decompress((folder / "data/train.txt.gz").read_bytes()))
        project.write("texts.json", json.dumps(TEXTS))
        return json.dumps(in_environment("torch", ORACLE, "make", folder))

    folder, ids = made_once(tmp_path_factory, worker_id, "checkpoints", make)
    return folder, json.loads(ids)


def encoded(folder, text):
    return OwnEncoder(own_tokenizer(folder)).encode_sentences([text], is_wikitext=False)[:-1].tolist()


@pytest.mark.parametrize("name", TYPES)
def test_ids_are_those_of_transformers_and_a_corpus_cannot_write_a_special_piece(checkpoints, name):
    folder = checkpoints[0] / name
    assert has_own_tokenizer(folder, lowercase=True)
    assert [encoded(folder, text) for text in TEXTS] == checkpoints[1][name]
    own = own_tokenizer(folder)
    reserved = [piece for piece in own.special if "unk" not in piece.lower()]
    assert {own.pieces[each] for each in encoded(folder, " ".join(reserved))}.isdisjoint(reserved)


def test_an_older_roberta_needs_no_tokenizer_json_and_any_other_is_told_how_to_get_one(checkpoints, tmp_path):
    folder = shutil.copytree(checkpoints[0] / "roberta", tmp_path / "old")
    model = json.loads((folder / "tokenizer.json").read_text())["model"]
    (folder / "tokenizer.json").write_text("{}")
    with pytest.raises(UserError, match=r"cannot be read .* call `save_pretrained`"):
        own_tokenizer(folder)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(UserError, match=r"has no tokenizer\.json.* call `save_pretrained`"):
        own_tokenizer(folder)
    (folder / "vocab.json").write_text(json.dumps(model["vocab"]))
    (folder / "merges.txt").write_text("".join(f"{a} {b}\n" for a, b in model["merges"]))
    assert [encoded(folder, text) for text in TEXTS] == checkpoints[1]["roberta"]


@pytest.mark.parametrize("preset", ["laptop", "small", "base", "full", "large"])
@pytest.mark.parametrize("model_type", ["bert", "albert", "electra"])
def test_a_checkpoint_gets_a_lower_rate_and_keeps_its_dropout_unless_they_are_given(preset, model_type):
    def values(**given):
        common = {"train": "a", "dev": "b", "seed": 1, "preset": preset, "model_type": model_type}
        entry = Pretraining.model_validate(common | given)
        return entry.learning_rate, entry.dropout

    rate, dropout = values(model="lab/model")
    assert (rate <= values()[0] / 2, dropout) == (True, None)
    assert values(model="lab/model", learning_rate=0.5, dropout=0) == (0.5, 0)
    assert values(model="lab/model", train_as_new=True) == values()


def test_a_metric_that_the_checkpoint_lacks_is_refused_before_training(checkpoints, tmp_path):
    project = Project(tmp_path, "pretraining")
    entry = {"model": str(checkpoints[0] / "roberta"), "train": "stories", "dev": "stories-dev"}
    project.config["pretraining"]["m"] = SMALL | entry | {"best_model_metric": "next_sentence_accuracy"}
    with pytest.raises(UserError, match="roberta has no metric 'next_sentence_accuracy'"):
        project.build("pretraining/m/check")


def records_of(project, path):
    return [record.data for record in read(project.results / path, "utf-8")]


def test_public_models_are_scored_and_trained_further_as_transformers_has_them(checkpoints, hub, tmp_path):
    project, (saved, ids) = Project(tmp_path / "project", "pretraining"), checkpoints
    shutil.copytree(saved / "xlm-roberta", project.folder / "xlm")
    shutil.copyfile(saved / "texts.json", project.folder / "texts.json")
    for name in ("roberta", "bert"):
        hub.push(f"lab/{name}", {file.name: file.read_bytes() for file in (saved / name).iterdir()})
    learning = SMALL | {"train": "stories", "dev": "stories-dev", "steps": 2, "warmup_steps": 0}
    project.config["pretraining"] = {
        "roberta": learning | {"model": "lab/roberta", "max_seq_length": 40, "whole_word_mask": True},
        "xlm-roberta": SMALL | {"model": "xlm", "steps": 0, "test": "stories-dev"},
        "bert": learning | {"model": "lab/bert", "steps": 0, "new_heads": True, "dropout": 0},
        "next": learning | {"model": "pretraining/roberta"},
    }
    project.build(*(f"pretraining/{name}/score" for name in TYPES), "pretraining/next/vocab")

    models = {name: project.results / f"pretraining/{name}/best" for name in TYPES}
    dev = {name: records_of(project, f"pretraining/{name}/data/eval/stories-dev.tfrecord") for name in TYPES}
    jobs = {name: {"model": str(models[name]), "records": dev[name]} for name in TYPES}
    jobs["start"] = jobs["xlm-roberta"] | {"model": str(saved / "xlm-roberta")}
    project.write("jobs.json", json.dumps(jobs))
    theirs = in_environment("torch", ORACLE, "compare", project.folder)
    for name, longest in zip(TYPES, (40, 32, 512), strict=True):
        rows = project.rows(f"pretraining/{name}/predictions/stories-dev.jsonl")
        ours = [loss for row in rows for loss in row["losses"]]
        assert theirs[name] == {
            "missing": [],
            "losses": pytest.approx(ours, abs=1e-4),
            "ids": ids[name],
            "longest": longest,
        }
    assert theirs["start"]["losses"] == theirs["xlm-roberta"]["losses"]

    configs = {name: project.json(f"pretraining/{name}/best/config.json") for name in TYPES}
    assert [dropout_rates(None, models[name]) for name in TYPES] == [(0.2, 0.05), (0.2, 0.05), (0, 0)]
    assert {name: (each["model_type"], each["classifier_dropout"]) for name, each in configs.items()} == {
        name: (name, 0.3) for name in TYPES
    }
    before, after = (
        read_weights(at, read_shape(at, "bert")) for at in (saved / "roberta", models["roberta"])
    )
    table = "roberta.embeddings.position_embeddings.weight"
    before[table] = before[table][[*range(34), *range(2, 10)]]
    moved = [np.abs(after[name] - weight).max() for name, weight in before.items()]
    assert 0.00005 < max(moved) < 0.00011  # Each of Adam's two updates moves a weight by its rate at most.

    scored = {
        name: {(s.model, s.metric) for s in project.scores(f"pretraining/{name}/scores.tsv")}
        for name in TYPES
    }
    assert scored["xlm-roberta"] == {("xlm-roberta", each) for each in ("loss", "perplexity", "accuracy")}
    assert {model for model, _ in scored["roberta"]} == {"roberta", "baseline-unigram"}
    assert ("bert", "next_sentence_accuracy") in scored["bert"]
    card = (models["roberta"] / "README.md").read_text()
    assert ("model_type: roberta" in card, "attention: 0.05" in card, "model_type: bert" in card) == (
        True,
        True,
        False,
    )
    assert "legs" not in project.receipt("pretraining/bert/train")
    assert project.receipt("pretraining/roberta/train")["hub"]["revision"] == hub.main["lab/roberta"]
    vocabularies = (project.results / f"pretraining/{name}/data/vocab.txt" for name in ("roberta", "next"))
    assert len({each.read_bytes() for each in vocabularies}) == 1

    pieces, continued = own_tokenizer(saved / "roberta").pieces, 0
    shown = _pieces_of(models["roberta"])
    assert " ".join(shown[each] for each in ids["roberta"][0]).replace(" ##", "") == f"##{TEXTS[0]}"
    for record in records_of(project, "pretraining/roberta/data/train/00000.tfrecord"):
        length, count = sum(record["input_mask"]), int(sum(record["masked_lm_weights"]))
        masked = dict(zip(record["masked_lm_positions"][:count], record["masked_lm_ids"], strict=False))
        text = [pieces[masked.get(at, each)] for at, each in enumerate(record["input_ids"][:length])]
        assert (text[0], text.index("</s>"), any(record["segment_ids"])) == ("<s>", length - 1, False)
        inner = [at for at in range(2, length - 1) if not text[at].startswith("Ġ")]
        if count < 10:  # A longer word cannot be masked whole.
            assert all((at in masked) == (at - 1 in masked) for at in inner)
            continued += len(masked.keys() & inner)
    assert continued
