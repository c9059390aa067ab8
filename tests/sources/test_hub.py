"""Fetching public models, from servers on loopback that answer as the hub does."""

import json
import shutil
from contextlib import chdir

import pytest
from pydantic import TypeAdapter, ValidationError

from corpusmill.core.errors import UserError
from corpusmill.core.hub import Revision
from corpusmill.core.steps.input_stamps import input_stamps
from corpusmill.core.steps.step import Results, Surroundings
from corpusmill.corpora.public_models import find_public_model
from corpusmill.workflow.cluster.placement import Placement
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.building import build
from tests.project import Project

STEP = "hub/lab--model"


def weights(content):
    header = json.dumps({"w": {"dtype": "U8", "shape": [len(content)], "data_offsets": [0, len(content)]}})
    return len(header).to_bytes(8, "little") + header.encode() + content


def repository(names, version=b"1"):
    return {
        name: weights(name.encode() + version) if name.endswith("tensors") else json.dumps({name: 1}).encode()
        for name in names
    }


BERT = ["config.json", "vocab.txt", "model.safetensors"]
UNWANTED = ["README.md", "modeling.py", "tf_model.h5", "training_args.bin", "onnx/config.json"]
# By kind of model: the files that transformers reads, and others that such repositories have.
LAYOUTS = {
    "whisper": (
        "model.safetensors preprocessor_config.json generation_config.json normalizer.json added_tokens.json "
        "tokenizer.json vocab.json merges.txt",
        "pytorch_model.bin model.fp32-00001-of-00002.safetensors model.safetensors.index.fp32.json",
    ),
    "mms": (
        "model.safetensors preprocessor_config.json vocab.json",
        "adapter.fra.safetensors adapter.fra.bin vocabs/fra.txt",
    ),
    "opus-mt": ("pytorch_model.bin source.spm target.spm vocab.json generation_config.json", "rust_model.ot"),
    "nllb": (
        "pytorch_model-00001-of-00002.bin pytorch_model-00002-of-00002.bin pytorch_model.bin.index.json "
        "sentencepiece.bpe.model special_tokens_map.json",
        "",
    ),
    "phobert": ("model.safetensors vocab.txt bpe.codes", ""),
}


def naming_it(folder):
    project = Project(folder, "tasks")
    project.model("tasks")["model"] = "lab/model"
    return project


def fetched(folder, name):
    source = find_public_model(name, None, "model", (), Surroundings(folder, {}, {}))
    build(Graph.of(source.steps), Results(folder), source.steps)
    files = (file for file in (folder / source.result).rglob("*") if file.is_file())
    return {file.name for file in files} - {"hub_origin.json"}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_all_that_a_model_needs_is_fetched_and_nothing_else(hub, tmp_path, kind):
    needed, others = ({*names.split()} for names in LAYOUTS[kind])
    needed.add("config.json")
    hub.push(f"lab/{kind}", repository([*needed, *others, *UNWANTED]))
    assert fetched(tmp_path, f"lab/{kind}") == needed == {*hub.downloads}


def test_only_a_tokenizer_of_bytes_may_have_no_vocabulary(hub, tmp_path):
    files = repository(["config.json", "model.safetensors"])
    for name in ("ByT5", "T5"):
        described = json.dumps({"tokenizer_class": f"{name}Tokenizer"}).encode()
        hub.push(f"lab/{name}", files | {"tokenizer_config.json": described})
    assert len(fetched(tmp_path, "lab/ByT5")) == 3
    with pytest.raises(UserError, match="lab/T5 has no tokenizer files"):
        fetched(tmp_path, "lab/T5")


def test_projects_share_one_download_and_one_copy_and_disturb_no_running_job(hub, tmp_path, monkeypatch):
    commit = hub.push("lab/model", repository(BERT))
    first, second, offline = (naming_it(tmp_path / name) for name in "abc")
    first.build("tasks/m/check")
    reader = first.receipt("tasks/m/check")
    digest = first.receipt(STEP)["outputs"]["model"]["sha256"]
    assert reader["hub"] == {"repository": "lab/model", "revision": commit, "sha256": digest}
    before = input_stamps(reader["plan"], Results(first.results))

    second.build(STEP)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    asked = len(hub.requests)
    offline.build(STEP)
    assert (sorted(hub.downloads), len(hub.requests)) == (sorted(BERT), asked)
    stored = first.results / STEP / "model.safetensors"
    for other in (second, offline):
        assert stored.samefile(other.results / STEP / "model.safetensors")
        assert not (first.results / STEP / "config.json").samefile(other.results / STEP / "config.json")
    assert input_stamps(reader["plan"], Results(first.results)) == before

    shutil.rmtree(tmp_path / "huggingface")
    states = first.receipt_states()
    first.build("tasks/m/check")
    assert not first.steps_run_since(states)
    stored.write_bytes(stored.read_bytes()[::-1])
    assert input_stamps(reader["plan"], Results(first.results)) != before


def test_a_damaged_copy_is_mended_from_its_own_commit_and_a_deleted_receipt_moves_on(hub, tmp_path):
    old = hub.push("lab/model", repository(BERT))
    (project := naming_it(tmp_path / "project")).build(STEP)
    whole, new = project.digests(STEP), hub.push("lab/model", repository(BERT, b"2"))
    stored = project.results / STEP / "model.safetensors"
    stored.write_bytes(stored.read_bytes()[:-1] + b"3")  # It is the cache's file too.
    project.build(STEP)
    assert (project.receipt(STEP)["hub"]["revision"], project.digests(STEP)) == (old, whole)
    (project.results / f"receipts/{STEP}.json").unlink()
    project.build(STEP)
    assert project.receipt(STEP)["hub"]["revision"] == new


@pytest.mark.slow
def test_a_replay_without_the_model_takes_the_recorded_commit(hub, tmp_path):
    hub.push("lab/model", repository(BERT))
    project = Project(tmp_path / "project", "pretraining")
    project.config["pretraining"]["m"] = {"model": "lab/model", "train": "stories", "dev": "stories-dev"}
    project.run(f"results/{STEP}")
    hub.push("lab/model", repository(BERT, b"2"))
    shutil.rmtree(project.results / STEP)
    project.command("audit", "replay", "--into", tmp_path / "replay")
    replayed = json.loads((tmp_path / "replay/results" / STEP / "hub_origin.json").read_text())
    assert replayed == project.receipt(STEP)["hub"]


def test_a_model_is_fetched_where_the_driver_runs_and_never_in_the_queue(tmp_path):
    (project := naming_it(tmp_path)).save_config()
    with chdir(project.folder):
        graph = Graph(config := load_config([]))
        placement = Placement(config, graph, "run", "other", {})
        assert [placement.is_queued(graph.steps[name], 2) for name in (STEP, "tasks/m/train")] == [
            False,
            True,
        ]


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (401, "GatedRepo", r"gated\. Log in at https://huggingface.co/lab/model and accept .* HF_TOKEN"),
        (401, "RepoNotFound", r"Check its spelling\. If it is private .* HF_TOKEN"),
        (404, "RevisionNotFound", r"no branch, tag or commit 'refs/pr/7'\. Mend `model_revision`"),
    ],
)
def test_a_refusal_says_what_to_do(server, tmp_path, monkeypatch, status, code, message):
    project = Project(tmp_path, "tasks")
    project.model("tasks").update(model="lab/model", model_revision="refs/pr/7")
    server.faults.extend([{"status": status, "headers": {"X-Error-Code": code}}] * 5)
    given = {"HF_ENDPOINT": f"http://{server.host}", "HF_HOME": str(tmp_path), "HF_TOKEN": "hf_madeup0000"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=message):
        project.build("hub/lab--model@refs--pr--7")
    (asked, *_) = (each for each in server.requests if "lab/model" in each["path"])
    assert "/revision/refs%2Fpr%2F7" in asked["path"]
    assert "Bearer hf_madeup0000" in asked.values()


@pytest.mark.parametrize("revision", ["refs/../..", "/main", "main/", "a//b"])
def test_a_revision_is_no_path(revision):
    with pytest.raises(ValidationError):
        TypeAdapter(Revision).validate_python(revision)
