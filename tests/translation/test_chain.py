"""The tiny chain, with bare Marian and sacrebleu as oracles."""

import os
import re
import shutil
import signal
from contextlib import chdir
from pathlib import Path

import pytest
import sacrebleu
import yaml

from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import in_environment
from tests.translation.projects import HOME, bare_marian, rows, shape_of

WEIGHTS = "best/final.model.npz.best-chrf.npz"
MODELS = [
    "backward",
    "teacher-0",
    "teacher-1",
    "teacher-ensemble",
    "teacher-0-ctranslate2",
    "teacher-1-ctranslate2",
    "student",
    "student-finetuned",
    "student-int8",
]


@pytest.fixture
def home(chain):
    return chain.results / HOME


def test_every_model_is_scored_and_has_its_size_and_speed_reported(chain):
    assert [score.model for score in chain.scores() if score.metric == "chrf"] == [*MODELS, "baseline-copy"]
    sizes = dict(re.findall(rf"{HOME}/(\S+) +(\d+\.\d\d) +[1-9][\d,]* *\n", chain.output))
    assert list(sizes) == MODELS
    assert float(sizes["student-int8"]) < float(sizes["student"]) / 2


def test_each_model_has_its_own_shape_direction_and_seed(chain, home):
    assert shape_of(home / "backward/best")["type"] == "s2s"
    assert shape_of(home / "student/best")["dec-cell"] == "ssru"
    assert (home / "teacher-0" / WEIGHTS).read_bytes() != (home / "teacher-1" / WEIGHTS).read_bytes()
    backward = chain.rows(f"{HOME}/backward/predictions/pairs-dev.jsonl")
    assert [row["source"] for row in backward] == (chain.folder / "data/dev.de").read_text().splitlines()
    english, german = (
        set((chain.folder / f"data/train.{code}").read_text().split()) for code in ("en", "de")
    )
    written = " ".join(row["hypothesis"] for row in backward).split()
    assert sum(word in english for word in written) > 5 * sum(word in german for word in written)


def test_only_fine_tuning_quantises_and_it_starts_from_the_student(chain):
    logs = {name: (chain.results / f"logs/{HOME}/{name}/train.log").read_text() for name in MODELS[-3:-1]}
    assert ["Quantizing the model to 8-bits" in log for log in logs.values()] == [False, True]
    assert all("word alignments" in log for log in logs.values())
    student, finetuned = (chain.receipt(f"{HOME}/{name}/train")["legs"][0] for name in logs)
    assert finetuned["first_loss"] < 0.7 * student["first_loss"]


def test_back_translation_keeps_the_real_text_as_the_target_in_its_order(chain, home):
    pairs, mono = rows(home / "data/backtranslated/pairs.tsv.zst"), rows(home / "data/mono_trg.txt.zst")
    assert [[target] for _, target in pairs] == mono
    decoder = home / f"backward/{WEIGHTS}.decoder.yml"
    second_shard = [target for _, target in pairs[1::2]]
    decoded = bare_marian("decode", "-c", decoder, "-b", 2, lines=second_shard)
    assert [source for source, _ in pairs[1::2]] == [" ".join(line.split()) for line in decoded]


def test_distillation_keeps_the_ensembles_candidate_nearest_the_reference(home):
    texts = (rows(home / "data/train.tsv.zst") + rows(home / "data/mono_src.txt.zst"))[::2]
    ensemble = ["-m", *(home / f"teacher-{index}" / WEIGHTS for index in (0, 1)), "-b", 2, "--n-best"]
    decoder = home / f"teacher-0/{WEIGHTS}.decoder.yml"
    candidates = [[] for _ in texts]
    for line in bare_marian("decode", "-c", decoder, *ensemble, lines=[text[0] for text in texts]):
        number, candidate, *_ = line.split(" ||| ")
        candidates[int(number)].append(" ".join(candidate.split()))

    def pick(text, own):
        return (
            max(own, key=lambda each: sacrebleu.sentence_chrf(each, text[1:]).score) if text[1:] else own[0]
        )

    picked = list(map(pick, texts, candidates))
    assert [row[2] for row in rows(home / "data/distilled/decoded/0.tsv.zst")] == picked
    assert picked != [own[0] for own in candidates]


def test_the_worst_twentieth_by_the_backward_model_is_dropped_and_accounted_for(chain, home):
    ledger, kept = (
        chain.json(f"{HOME}/data/distilled/ledger.json"),
        rows(home / "data/distilled/pairs.tsv.zst"),
    )
    texts = {name: rows(home / "data" / name) for name in ("train.tsv.zst", "mono_src.txt.zst")}
    assert ledger["read"] == sum(map(len, texts.values()))
    assert (ledger["dropped"], ledger["kept"]) == ({"backward_score": ledger["read"] // 20}, len(kept))

    drops = chain.rows(f"{HOME}/data/distilled/dropped.jsonl")
    for drop in drops:
        file, line = Path(drop["source"]).name.split(":")
        assert texts[file][int(line) - 1][0] == drop["record"]["source"]
    pairs = [*(drop["record"].values() for drop in drops), *kept]
    model = ["-m", home / "backward" / WEIGHTS, "-v", *[home / "data/vocab.spm"] * 2]
    turned = [f"{target}\t{source}" for source, target in pairs]
    scores = list(
        map(float, bare_marian("score", *model, "--tsv", "-t", "stdin", "--normalize", lines=turned))
    )
    assert max(scores[: len(drops)]) <= min(scores[len(drops) :]) + 1e-4


def test_the_int8_student_decodes_alike_when_copied_elsewhere(chain, home, tmp_path):
    decoder = (
        shutil.copytree(home / "student-int8/best", tmp_path / "copy") / "model.intgemm8.bin.decoder.yml"
    )
    assert yaml.safe_load(decoder.read_text())["shortlist"][0] == "shortlist.bin"
    predictions = chain.rows(f"{HOME}/student-int8/predictions/pairs-dev.jsonl")
    decoded = bare_marian(
        "decode", "-c", decoder, "--mini-batch", 64, lines=[row["source"] for row in predictions]
    )
    assert decoded == [row["hypothesis"] for row in predictions]


def test_ctranslate2_gives_a_teachers_own_probabilities(home, tmp_path):
    dev, best = home / "data/eval/pairs-dev.tsv", home / "teacher-0/best"
    ours = in_environment("marian", Path(__file__).with_name("probe_ctranslate2.py"), best, dev, tmp_path)
    model = ["-m", home / "teacher-0" / WEIGHTS, "-v", *[best / "vocab.spm"] * 2]
    marians = bare_marian("score", *model, "--tsv", "-t", "stdin", lines=dev.read_text().splitlines())
    assert ours == pytest.approx(list(map(float, marians)), abs=0.01)


def test_a_moved_chain_has_nothing_to_do_and_its_rules_declare_its_outputs(chain, moved_chain):
    results = (path for path in chain.results.rglob("*") if path.is_file() and "logs" not in path.parts)
    assert [path for path in results if str(chain.folder.parent).encode() in path.read_bytes()] == []
    assert moved_chain.steps_run_by() == set()
    listed = moved_chain.run("--summary").stdout
    with chdir(moved_chain.folder):
        graph = Graph(load_config([]))
    written = (*graph.producers, *(f"receipts/{name}.json" for name in graph.steps))
    assert set(re.findall(r"^results/(\S+)", listed, re.MULTILINE)) == {*written, "report.html"}


def test_a_model_that_is_only_published_again_translates_nothing_again(chain, moved_chain):
    step, pairs = f"{HOME}/backtranslated/decode/0", f"{HOME}/data/backtranslated/decoded"
    shutil.rmtree(moved_chain.results / HOME / "backward/best")
    moved_chain.build(step)
    assert moved_chain.receipt(step) == chain.receipt(step)

    (moved_chain.results / pairs / "0.tsv.zst").unlink()
    moved_chain.build(step)
    assert moved_chain.receipt(step)["reused"]
    assert moved_chain.digests(pairs) == chain.digests(pairs)

    moved_chain.model("translation")["backward"]["beam_size"] = 1
    moved_chain.build(step)
    assert "reused" not in moved_chain.receipt(step)
    assert moved_chain.digests(pairs) != chain.digests(pairs)


@pytest.mark.parametrize("name", ["teacher-1", "student-finetuned"])
def test_a_kill_in_mid_leg_changes_no_bit(chain, moved_chain, name):
    best, step = f"{HOME}/{name}/best", f"{HOME}/{name}/train"
    for folder in (best, f"checkpoints/{step}"):
        shutil.rmtree(moved_chain.results / folder)
    run = moved_chain.start(f"results/{best}")
    try:
        moved_chain.wait_for(run, f"checkpoints/{step}/*/step-*")
        moved_chain.wait_for(run, f"checkpoints/{step}/*/pending")
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    moved_chain.build(step)

    def states(project):
        return [leg["state_sha256"] for leg in project.receipt(step)["legs"]]

    assert "found 1 finished legs" in (moved_chain.results / f"logs/{step}.log").read_text()
    assert states(moved_chain) == states(chain)
    assert moved_chain.digests(best) == chain.digests(best)
