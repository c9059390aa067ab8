"""Batches by tokens, several GPUs, half precision, and the hardest batch."""

import json
import os
import re
import signal
from contextlib import chdir
from pathlib import Path

import pytest
import sentencepiece
import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.machine import visible_gpus
from corpusmill.core.steps.step import Results
from corpusmill.core.training.keys import key_of
from corpusmill.translation.evaluate.decoding import decode
from corpusmill.translation.model.folders import write_decoder
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.model.options import Lesson, training_options
from corpusmill.translation.roles import Network, Runtime
from corpusmill.translation.single import preset_role
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.clusters.cluster import program
from tests.project import Project, in_environment
from tests.translation.projects import marian_python

TRAIN, BEST = "translation/m/teacher-0/train", "translation/m/teacher-0/best"
MOZILLA = yaml.safe_load(Path(__file__).with_name("mozilla.yaml").read_text())
# The least that Marian reserves, and one length to measure, keep its fitting short.
FITTED = {"batch_size": "fit", "workspace": 64, "max_length": 10, "dim": 64, "ffn_dim": 1024, "maxi_batch": 1}


def full(kind, finetune=False, **changes):
    role = preset_role("full", ["en", "de"], kind, "tiny", finetune)
    return role, Lesson(**role.part(Network) | {"languages": ["en", "de"]} | changes)


@pytest.mark.parametrize("model", MOZILLA)
def test_on_four_gpus_full_has_mozillas_options(model):
    role, lesson = full(model.partition("-")[0], finetune=model.endswith("finetuned"))
    ours = training_options(lesson, ["vocab.spm"] * 2, gpus=4)
    ours |= {"valid-freq": role.leg_steps, "early-stopping": role.patience}
    assert {name: ours[name] for name in MOZILLA[model]} == MOZILLA[model]


@pytest.mark.parametrize("gpus", [1, 3, 16])
def test_an_update_is_eight_full_cards_on_any_number(gpus):
    options = training_options(full("teacher")[1], ["vocab.spm"] * 2, gpus)
    assert (options["optimizer-delay"] * gpus, options["workspace"]) == (pytest.approx(8), 12000)


def plan_of(project):
    project.save_config()
    with chdir(project.folder):
        return Graph(load_config([])).steps[TRAIN].plan(DigestCache(project.results))


def test_the_workspace_is_part_of_a_model_only_where_it_sets_the_batches(tmp_path):
    def key(**changes):
        project.model("translation").update(changes)
        return key_of(plan_of(project), {}, Results(project.results))

    project = Project(tmp_path, "translation")
    assert key(workspace=100) == key(workspace=200) != key(batch_size="fit") != key(workspace=100)
    with pytest.raises(UserError, match=r"m\.batch_size: .*give a number of pairs .* or `fit`"):
        key(batch_size="fits")


def test_a_users_batches_of_sentences_stand_before_the_presets_of_tokens(tmp_path):
    project = Project(tmp_path, "translation")
    project.model("translation").update(preset="full", decode_batch_size=7, student="tiny")
    plan_of(project)
    with chdir(project.folder):
        entry = load_config([]).translation["m"]
    assert [(each.batch_size, each.decode_batch_tokens) for each in (entry, entry.student)] == [
        (20, None),
        ("fit", 5000),
    ]


def test_a_kill_changes_no_bit_of_fitted_batches(frameworks, prepared, tmp_path):
    unbroken, killed = (Project(tmp_path / name, "translation").take_data(prepared) for name in "ab")
    for project in (unbroken, killed):
        project.model("translation").update(FITTED, steps=8, leg_steps=4, modifiers={"Typos": 0.2})
    unbroken.build(TRAIN)
    log = (unbroken.results / f"logs/{TRAIN}.log").read_text()
    pairs = [int(count.replace(",", "")) for count in re.findall(r"Up\. [48] : Sen\. ([\d,]+)", log)]
    assert [1000 < count < 2000 for count in pairs] == [True, True]  # Each leg ends within its second pool.
    (position,) = unbroken.results.glob(f"checkpoints/{TRAIN}/*/step-{8:09}/state/opustrainer.json")
    assert json.loads(position.read_text())["pools"] == 4

    run = killed.start(f"results/{BEST}")
    try:
        killed.wait_for(run, f"checkpoints/{TRAIN}/*/step-{4:09}")
        killed.wait_for(run, f"checkpoints/{TRAIN}/*/pending")
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    assert not (killed.results / BEST).exists()
    killed.build(TRAIN)
    assert "found 1 finished legs" in (killed.results / f"logs/{TRAIN}.log").read_text()
    ours, theirs = (
        [leg["state_sha256"] for leg in each.receipt(TRAIN)["legs"]] for each in (killed, unbroken)
    )
    assert (ours, killed.digests(BEST)) == (theirs, unbroken.digests(BEST))


@pytest.fixture
def wide_vocabulary(tmp_path):
    """As many pieces as `full` has."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"a w{number}" for number in range(32_000)),
        model_prefix=tmp_path / "vocab",
        model_type="word",
        vocab_size=32_000,
        eos_id=0,
        unk_id=1,
        bos_id=-1,
        minloglevel=2,
    )
    return [str((tmp_path / "vocab.model").rename(tmp_path / "vocab.spm"))] * 2


def test_long_pairs_that_overflow_a_counted_batch_train_in_fitted_ones(frameworks, wide_vocabulary, tmp_path):
    def train(**changes):
        thin = {"dim": 16, "ffn_dim": 16, "heads": 1, "encoder_layers": 1, "decoder_layers": 1}
        options = training_options(full("student", max_length=70, **thin | changes)[1], wide_vocabulary)
        marian = Marian(Runtime(), False, 1, marian_python(), echo=False)
        return "".join(marian.run("train", options | {"after-batches": 2}, tmp_path, tmp_path / "leg.tsv"))

    (tmp_path / "leg.tsv").write_text(f"{'a ' * 66}\t{'a ' * 66}\n" * 2048)
    (tmp_path / "dev.tsv").write_text("a\ta\n")
    with pytest.raises(UserError, match=r"(?s)Expanded shape size .* Set `batch_size: fit`"):
        train(batch_size=2048, optimizer_delay=2, workspace=64)
    assert "Up. 2 : Sen." in train(workspace=64, marian_options={"mini-batch-fit-step": 70})
    with pytest.raises(UserError, match=r"ran out of memory\. .* lower `max_length` or `workspace`"):
        train(batch_size=1, workspace=2_000_000_000)


def probe(project, *build, **changes):
    project.model("translation").update(changes)
    project.write("plan.json", json.dumps(plan_of(project)))
    return in_environment("marian", Path(__file__).with_name("probe_rehearsal.py"), project.folder, *build)


def test_a_rehearsal_has_the_most_pairs_and_pieces_that_a_batch_can(frameworks, prepared, tmp_path):
    project = Project(tmp_path, "translation").take_data(prepared)
    seen = probe(project, max_length=40, steps=3)
    assert seen["steps"] == [1, 2]
    assert seen["rehearsed"] == [[20, 20 * 40]] * 2
    assert len(seen["trained"]) == 3
    assert all(pairs == 20 and pieces <= 20 * 40 for pairs, pieces in seen["trained"])
    assert seen["written"] == [3, 4, 3]  # Metrics, and the files of the state and of the model.

    seen = probe(project, **FITTED)
    assert seen["rehearsed"] == [[seen["fitted"] // 10, seen["fitted"]]] * 2
    assert max(pieces for _, pieces in seen["trained"]) <= seen["fitted"]


@pytest.fixture
def cards(tmp_path, monkeypatch):
    """A P100 and an A100, and a Marian that only answers."""
    listing = "GPU 0: P100 (UUID: GPU-aaaa)\\nGPU 1: A100 (UUID: GPU-bbbb)"
    levels = "GPU-aaaa, 6.0\\nGPU-bbbb, 8.0\\n"
    answers = f'#!/bin/sh\n[ "$1" = --list-gpus ] && printf "{listing}" || printf "{levels}"'
    monkeypatch.setenv("PATH", f"{program(tmp_path, 'nvidia-smi', answers).parent}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    visible_gpus.cache_clear()
    yield
    visible_gpus.cache_clear()


@pytest.mark.parametrize(
    ("kind", "gpus", "models", "expected"),
    [
        ("teacher", [1], 1, [["float16"], 5000]),
        ("teacher", [0, 1], 2, [None, 2500]),
        ("backward", [1], 1, [None, 2000]),
    ],
)
def test_teachers_decode_by_tokens_and_in_half_precision_where_all_cards_allow(
    cards, tmp_path, kind, gpus, models, expected
):
    build = program(tmp_path, "marian-decoder", "#!/bin/sh\ncat > hypotheses.txt").parent
    write_decoder(tmp_path, "model.npz", ["vocab.spm"] * 2)
    marian = Marian(Runtime(gpus=gpus, marian_dir=str(build)), True, 1)
    decode(marian, [tmp_path] * models, full(kind)[0], ["a"], tmp_path)
    options = yaml.safe_load((tmp_path / "options.yml").read_text())
    assert [options.get("precision"), options["mini-batch-words"]] == expected


# Marian on GPUs whose NCCL aborts. Without NCCL it trains, on the CPU.
BROKEN_NCCL = """#!/bin/sh
grep -q no-nccl options.yml || { echo "Error: NCCL error 2 'unhandled system error'"; kill -ABRT $$; }
grep -A2 ^devices options.yml | tr -d '\\n'; echo
sed -i '/^devices/,+2d' options.yml
exec %s -m pymarian train "$@" --cpu-threads 1
"""


def test_a_job_uses_all_its_cards_and_goes_on_without_a_broken_nccl(frameworks, prepared, cards, tmp_path):
    project = Project(tmp_path / "project", "translation").take_data(prepared)
    build = program(tmp_path, "marian", BROKEN_NCCL % marian_python()).parent
    seen = probe(project, build)
    assert seen["steps"] == [1, 2]
    assert "NCCL does not work here" in seen["log"]
    assert "devices:- 0- 1" in seen["log"]
