"""Starting from a checkpoint: it is taken whole, or refused before any trainer starts."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.steps.job import Job
from corpusmill.pretraining.model.pretrained import read_export
from corpusmill.pretraining.model.starting import first_model
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import Project

PIECES = 40


@pytest.fixture
def entry(tmp_path):
    project = Project(tmp_path / "project", "pretraining")
    project.config["pretraining"]["next"] = {"train": "stories", "dev": "stories-dev", "max_seq_length": 24}
    return project


@pytest.fixture
def saved(entry, probed):
    """With the checkpoints that transformers saved, and our own ELECTRA, in its folder."""
    shutil.copytree(probed[0] / "saved", entry.folder, dirs_exist_ok=True)
    shutil.copytree(probed[0] / "electra/before", entry.folder / "electra")
    return entry


def graph_of(project, **settings):
    project.config["pretraining"]["next"].update(settings)
    project.save_config()
    with chdir(project.folder):
        config = load_config([])
        return Graph(config), config.folder


def start(project, pieces=PIECES, **settings):
    graph, results = graph_of(project, **settings)
    with chdir(project.folder):
        plan = graph.steps["pretraining/next/train"].plan(DigestCache(results.root))
        return first_model(Job(plan, results, {}, {}, Path("console")), pieces)


@pytest.mark.parametrize(
    ("model_type", "settings", "rounding"),
    [
        ("bert", {"model": "bert"}, 0),
        ("bert", {"model": "halved"}, 2**-8),
        ("albert", {"model": "albert", "hidden_size": 16, "preset": "large"}, 0),
        ("electra", {"model": "electra"}, 0),
        ("electra", {"model": "discriminator", "generator": "generator"}, 0),
    ],
)
def test_every_weight_comes_from_the_checkpoint(saved, probed, model_type, settings, rounding):
    model = start(saved, model_type=model_type, **settings)
    original = read_export(probed[0] / model_type / "before", model_type)
    assert (model.shapes, model.weights.keys()) == (original.shapes, original.weights.keys())
    for name, weight in original.weights.items():
        np.testing.assert_allclose(model.weights[name], weight, rtol=rounding, err_msg=name)


@pytest.mark.parametrize(
    ("model_type", "folder", "new"), [("bert", "bare", "cls."), ("electra", "discriminator", "generator/")]
)
def test_missing_heads_start_at_random_only_when_asked(saved, probed, model_type, folder, new):
    with pytest.raises(UserError, match="set `new_heads: true`"):
        start(saved, model_type=model_type, model=folder)
    model = start(saved, new_heads=True)
    for name, weight in read_export(probed[0] / model_type / "before", model_type).weights.items():
        assert np.array_equal(model.weights[name], weight) != name.startswith(new), name


def replace_bytes(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))


def test_a_norms_old_names_are_understood(saved):
    wanted = start(saved, model="bert").weights["bert.embeddings.LayerNorm.weight"].copy()
    replace_bytes(saved.folder / "bert/model.safetensors", b'LayerNorm.weight"', b'LayerNorm.gamma" ')
    assert np.array_equal(start(saved).weights["bert.embeddings.LayerNorm.weight"], wanted)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_hidden_layers": 3}, "lacks 16 weights, among them bert.encoder.layer.2"),
        ({"num_hidden_layers": 1}, "has no place for 16 weights, among them bert.encoder.layer.1"),
        ({"intermediate_size": 32}, r"has the shape \(24, 16\), not \(32, 16\)"),
        ({"model_type": "albert"}, "of type albert, and `model_type` is bert. Set `model_type: albert`"),
        (
            {"model_type": "distilbert"},
            "of type distilbert, and pretraining goes on only from a bert, roberta",
        ),
        ({"position_embedding_type": "relative_key"}, "only absolute can be pretrained"),
        ({"hidden_act": "silu"}, "`hidden_act` is silu"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(saved, change, message):
    saved.write(
        "bert/config.json", json.dumps(json.loads((saved.folder / "bert/config.json").read_text()) | change)
    )
    with pytest.raises(UserError, match=message):
        start(saved, model="bert", new_heads=True)


def test_wrong_weights_are_refused(saved):
    with pytest.raises(UserError, match="has 41 pieces, and its model only 40"):
        start(saved, PIECES + 1, model="bert")
    with pytest.raises(UserError, match="`hidden_size`: it is 32, and bert has 16"):
        start(saved, hidden_size=32)
    word = start(saved, hidden_size=None).weights["bert.embeddings.word_embeddings.weight"][7].tobytes()
    replace_bytes(saved.folder / "bert/model.safetensors", word, b"\xff" * len(word))
    with pytest.raises(UserError, match="not finite"):
        start(saved)
    (saved.folder / "bert/model.safetensors").rename(saved.folder / "bert/pytorch_model.bin")
    with pytest.raises(UserError, match="only in PyTorch's own format"):
        start(saved)

    model = start(saved, model_type="electra", model="discriminator", generator="generator")
    word = model.weights["electra.embeddings.word_embeddings.weight"][7].tobytes()
    replace_bytes(saved.folder / "generator/model.safetensors", word, bytes(len(word)))
    with pytest.raises(UserError, match="Name a pair that was trained together"):
        start(saved)


def test_the_data_target_checks_the_checkpoint_and_takes_its_vocabulary(saved, probed):
    graph, _ = graph_of(saved, model="bare")
    assert graph.steps["pretraining/next/check"] in graph.target("data")
    with pytest.raises(UserError, match="lacks 7 weights of the pretraining heads"):
        saved.build("pretraining/next/check")
    vocabularies = saved.results / "pretraining/next/data/vocab.txt", probed[0] / "vocab.txt"
    assert vocabularies[0].read_text() == vocabularies[1].read_text()


def test_a_hub_model_is_fetched_and_a_second_phases_records_wait_for_no_trainer(entry):
    graph, _ = graph_of(entry, model="org/bert", model_revision="v1")
    assert graph.steps["pretraining/next/train"].inputs["model"] == ["hub/org--bert@v1"]
    assert graph.steps["hub/org--bert@v1"] in graph.with_ancestors(graph.target("data"))
    graph, _ = graph_of(entry, model="pretraining/m", model_revision=None)
    assert {step.stage for step in graph.with_ancestors(graph.target("data"))} == {"data"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "pretraining/n"}, r"model: the config has no model pretraining/n\. Did you mean"),
        ({"model": "pretraining/next"}, "model: these models start from each other"),
        ({"model": "./nowhere"}, "model: there is no folder"),
        ({"model": "data"}, "model: data is not a transformers model"),
        (
            {"model": "pretraining/m", "model_type": "albert"},
            "model_type: pretraining/m has `model_type: bert`",
        ),
        ({"model": "pretraining/m", "lowercase": False}, "lowercase: pretraining/m has `lowercase: true`"),
        ({"model": "pretraining/m", "hidden_size": 64}, "hidden_size: it is 64, and pretraining/m has 32"),
        ({"model": "pretraining/m", "vocab": "vocab.txt"}, "vocab: `model` brings its own"),
        ({"model_type": "roberta"}, "model_type: a RoBERTa needs a `model`"),
        ({"steps": 0}, "steps: 0 only scores a model"),
        ({"dropout": None}, "dropout: give a number"),
        ({"new_heads": True}, "new_heads: it needs a `model`"),
        ({"hidden_size": None}, "hidden_size: give a number"),
        ({"embedding_size": 64}, "embedding_size: BERT's embeddings are as wide"),
        ({"generator_size": 0.5}, "generator_size: only `model_type: electra`"),
        ({"workers": 4, "batch_size": 3}, "batch_size: it counts the records of all 4 workers"),
    ],
)
def test_a_wrong_entry_is_named(entry, settings, message):
    with pytest.raises(UserError, match=rf"pretraining\.next\.{message}"):
        graph_of(entry, **settings)
