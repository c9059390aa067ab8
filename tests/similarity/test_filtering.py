"""`min_similarity` from a config to a reviewer's check."""

import os
import shutil
from contextlib import chdir

import numpy as np
import pytest

from corpusmill.audit.runs import find_run
from corpusmill.audit.verifying.verify import verify
from corpusmill.core.environments import venvs
from corpusmill.core.provenance.cards import write_card
from corpusmill.core.steps.step import Results
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.audit.tampering import audit, build, problems
from tests.clusters.cluster import TWO_CARDS, on_the_cpu, program
from tests.corpora.reading import built
from tests.project import Project
from tests.similarity.pairs import COSINES, LEAST, similar, write_pairs


def graph_of(project):
    project.save_config()
    with chdir(project.folder):
        return Graph(load_config([]))


def card_of_a_model_trained_on(project, name):
    records = project.receipt(f"corpora/{name}")["outputs"]["records"]
    plan = project.receipt(f"corpora/{name}")["plan"] | {"step": "translation/m/train", "raw": {}}
    receipt = {
        "plan": plan | {"inputs": {"train": [records["path"]]}},
        "inputs": {"train": [records]},
        "outputs": {"best": {"path": "translation/m/best", "files": {}}},
    }
    write_card(Results(project.results), receipt, "translation/m/best", project.folder)
    return (project.folder / "README.md").read_text()


def test_each_pair_of_each_corpus_is_judged_by_its_own_cosine_and_a_new_limit_embeds_nothing(
    encoders, project
):
    chance = np.random.default_rng(0)
    rows = {"a": chance.integers(len(COSINES), size=520), "b": chance.integers(len(COSINES), size=30)}
    for name, own in rows.items():
        write_pairs(project, name, own)

    def check(least):
        entry = similar(["a", "b"], least, model=str(encoders[0] / "like-labse"), shards=2)
        low = [
            (name, line) for name in rows for line, row in enumerate(rows[name], 1) if COSINES[row] < least
        ]
        assert built(project, **entry).fates == [(f"{name}.tsv:{line}", "dissimilar") for name, line in low]
        return {
            path: path.stat().st_mtime_ns
            for path in project.results.glob("receipts/similarities/*/*/shard-*")
        }

    assert len(receipts := check(LEAST)) == 4
    assert check(-1) == receipts


def test_a_model_of_the_hub_is_prepared_once_and_its_work_verifies_replays_and_exports(
    encoders, project, hub
):
    folder = encoders[0] / "like-labse"
    files = {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    hub.push("sentence-transformers/LaBSE", files)
    write_pairs(project, "a", range(len(COSINES)))
    project.write("exam.txt", "A line that no pair has.\n")
    project.config["corpora"] |= {"c": similar("a"), "exam": {"format": "lines", "path": "exam.txt"}}
    project.config["corpora"]["c"]["filters"]["decontaminate"] = ["exam"]
    project.command("prepare")
    assert "2_Dense/model.safetensors" in hub.downloads
    hub.requests.clear()
    build(project, "corpora/c")
    assert not hub.requests
    assert project.json("corpora/c/ledger.json")["dropped"] == {"dissimilar": 1}
    assert problems(project) == []
    card = card_of_a_model_trained_on(project, "c")
    assert "min_similarity" in card and "Built on these models" not in card and "drop_leaks: true" not in card
    replayed = {each["step"]: each["status"] for each in audit(project, "replay")["steps"]}
    assert {status for step, status in replayed.items() if step.startswith(("similarities", "corpora"))} == {
        "identical"
    }
    assert any(step.endswith("shard-0") for step in replayed)
    audit(project, "export", "--output", "crate")
    shutil.rmtree(project.results)
    assert verify(find_run(project.folder / "crate")).agrees
    assert not list(project.folder.glob("crate/**/pairs-*"))


@pytest.mark.parametrize("is_derived", [True, False])
def test_a_grid_over_the_limit_embeds_once(tmp_path, is_derived):
    project = Project(tmp_path, "translation")
    corpora = project.config["corpora"]
    corpora["good"] = ({"from": "pairs"} if is_derived else corpora["pairs"]) | {
        "filters": {"min_similarity": 0.7}
    }
    project.model("translation")["train"] = ["good"]
    grid = {"corpora.good.filters.min_similarity": [0.5, 0.6, 0.7]}
    project.config["experiments"] = {"e": {"of": "translation/m", "grid": grid}}
    graph = graph_of(project)
    (embedding,) = (step for step in graph.steps.values() if step.kind == "embed_pairs")
    limits = [
        step.settings["filters"]["min_similarity"]
        for step in graph.steps.values()
        if embedding in graph.parents(step)
    ]
    assert sorted(limits) == [0.5, 0.6, 0.7]


def test_the_embedding_is_given_a_gpu_where_there_is_one(encoders, project, tmp_path):
    """Stand-ins play the cards, and a PyTorch that says that it can use them."""
    real = on_the_cpu(tmp_path, venvs.ensure(venvs.choose_lock("torch", "cpu")))
    python = program(tmp_path / "bin", "python", f'#!/bin/sh\n[ "$2" = gpu ] || exec {real} "$@"\n')
    program(python.parent, "nvidia-smi", TWO_CARDS)
    write_pairs(project, "a", [0, 1])
    project.config["corpora"]["c"] = similar("a", model=str(encoders[0] / "like-labse"))
    variables = {"PATH": f"{python.parent}:{os.environ['PATH']}", "CORPUSMILL_GPU_LOCKS": str(tmp_path)}
    project.run("data", env=variables | {"CORPUSMILL_PYTHON_TORCH": str(python)})
    assert (tmp_path / "seen").read_text().split() == ["GPU-aaaa"]
