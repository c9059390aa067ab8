"""`corpusmill translate` and `corpusmill train-translation`."""

import json
import re
import subprocess

import pytest
import yaml
import zstandard

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import digest_files
from corpusmill.translation.flags import read_flags
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.roles import Runtime
from tests.project import BIN, Project
from tests.translation.projects import HOME, bare_marian, shape_of

WEIGHTS = "final.model.npz.best-chrf.npz"


def translate(project, text, *words):
    command = [BIN / "corpusmill", "translate", *words]
    return subprocess.run(command, cwd=project.folder, input=text, capture_output=True)


def test_translate_uses_the_best_model_on_dev_and_keeps_the_lines_in_step(chain):
    forward = (s for s in chain.scores() if s.metric == "chrf" and not re.search("ba|ctranslate2", s.model))
    best = max(forward, key=lambda score: score.value).model
    rows = chain.rows(f"{HOME}/{best}/predictions/pairs-dev.jsonl")
    sources, hypotheses = ([row[key] for row in rows] for key in ("source", "hypothesis"))
    text = "\r\n".join([sources[0].replace(" ", "\t"), " ", *sources[1:]])
    done = translate(chain, text.encode("utf-16"), "m")
    assert done.stderr.decode() == f"Translating with {HOME}/{best}.\n"
    assert done.stdout.decode().split("\n") == [hypotheses[0], "", *hypotheses[1:], ""]


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (b"a\n\xff\n", ["m"], "Line 2 of the input is not UTF-8"),
        (b"a\n", ["m", "--model", "student-int"], "Did you mean 'student-int8'?"),
        (b"a\n", ["n"], "The config has no 'n' under `translation`"),
    ],
)
def test_translate_refuses(chain, text, words, message):
    done = translate(chain, text, *words)
    assert (done.returncode, done.stdout) == (1, b"")
    assert message in done.stderr.decode()


def test_translate_before_training_says_what_to_run(tmp_path):
    refusal = Project(tmp_path, "translation").command("translate", "m", succeeds=False).stderr
    assert "teacher-0 is not built yet. Run `corpusmill run translation`" in refusal


@pytest.fixture
def prepared(chain, tmp_path):
    project = Project(tmp_path, "translation")
    for prefix, split in (("corpus", "train"), ("mono", "test"), ("devset", "dev")):
        for language in ("en", "de"):
            text = (tmp_path / f"data/{split}.{language}").read_bytes()
            project.write(f"in/{prefix}.{language}.zst", zstandard.compress(text))
    project.write("in/corpus.aln.zst", zstandard.compress(b"0-0\n\n0-99\n" + b"0-0 1-1 2-2\n" * 197))
    project.write("in/vocab.spm", (chain.results / HOME / "data/vocab.spm").read_bytes())
    return project


def train(project, flags, marian="", succeeds=True):
    words = (
        "--src en --trg de --train_set_prefixes in/corpus --validation_set_prefix in/devset --seed 7 "
        "--src_vocab in/vocab.spm --trg_vocab in/vocab.spm --best_model_metric chrf --workspace 64 "
        "--alignments None "
        f"--student_model None --teacher_mode None --artifacts out {flags} -- --dim-emb 16 --enc-depth 1 "
        "--dec-depth 1 --transformer-dim-ffn 16 --transformer-heads 2 --mini-batch 10 --mini-batch-fit false "
        f"--disp-freq 1 --valid-freq 2 --after-batches 4 --beam-size 1 --cpu-threads 1 {marian}"
    )
    return project.command("train-translation", "--gpus", "0 1", *words.split(), succeeds=succeeds).stderr


def test_a_teacher_leaves_mozillas_artifacts_and_its_inputs_and_carries_on(prepared):
    for language, gap in (
        ("en", ""),
        ("de", "Allein."),
    ):  # A line without a source, and blank ones at the end.
        first, rest = (prepared.folder / f"data/dev.{language}").read_text().split("\n", 1)
        prepared.write(f"in/devset.{language}.zst", f"{first}\n{gap}\n{rest}" + "\n" * len(gap))
    inputs, out = digest_files(prepared.folder / "in"), prepared.folder / "out"
    flags = "--model_type teacher --teacher_mode one-stage --train_set_prefixes in/corpus,in/mono"
    train(prepared, flags, "--after-batches 2")
    assert "found 1 finished legs" in train(prepared, flags)

    assert digest_files(prepared.folder / "in") == inputs
    curriculum = yaml.safe_load((out / "config.opustrainer.yml").read_text())
    assert curriculum["train"][:2] == ["original 0.7", "backtranslated 0.3"]
    assert re.findall(r"Up\. (\d+) : chrf", (out / "valid.log").read_text()) == ["2", "4"]
    assert re.findall(r"Up\. (\d+) : Sen", (out / "train.log").read_text()) == ["2", "4"]
    sources = (prepared.folder / "data/dev.en").read_text().splitlines()
    decoded = bare_marian(
        "decode", "-c", out / f"{WEIGHTS}.decoder.yml", "-b", 8, "--mini-batch", 64, lines=sources
    )
    assert (out / "devset.out").read_text().splitlines() == [decoded[0], "", *decoded[1:]]


def test_a_student_counts_its_bad_alignments_and_is_fine_tuned(prepared):
    flags = "--model_type student --student_model tiny --alignments in/corpus.aln.zst"
    train(prepared, flags, "--after-batches 2")
    out = prepared.folder / "out"
    ledger = json.loads((out / "corpusmill/trained/data/original/ledger.json").read_text())
    assert ledger["dropped"] == {"alignment_empty": 1, "alignment_out_of_range": 1}
    assert "word alignments" in (out / "train.log").read_text()

    flags += " --training_type finetune"
    assert "is an input, and would be replaced" in train(prepared, flags, "--pretrained-model out", False)
    train(prepared, f"{flags} --artifacts tuned", "--pretrained-model out --after-batches 2 --dim-emb 32")
    assert "Quantizing the model to 8-bits" in (prepared.folder / "tuned/train.log").read_text()
    shape = shape_of(prepared.folder / "tuned")
    assert (shape["dec-cell"], shape["dim-emb"]) == ("ssru", 16)


@pytest.mark.parametrize(
    ("flags", "marian", "message"),
    [
        ("--trg fr", "", "--train_set_prefixes: there is no file in/corpus.fr.zst"),
        ("--alignments in/mono.en.zst", "", "in/corpus.de.zst has 200, in/mono.en.zst has 20"),
        ("--training_type finetune", "", "name the model to start from"),
        ("", "--mini-batch 0", "--mini-batch: give a number of pairs that is greater than 0"),
        ("", "--no-such-option", "no-such-option"),
    ],
)
def test_train_translation_refuses(prepared, flags, marian, message):
    output = train(prepared, f"--model_type backward {flags}", marian, succeeds=False)
    assert message in output
    assert "Traceback" not in output
    assert not list(prepared.folder.rglob("train.log"))


def test_marians_limits_become_the_legs_and_the_rest_pass_through():
    line = "--after 10e,2ku --early-stopping=0 --fp16 --dim-vocabs 9 9 --word-penalty -1"
    flags = read_flags(line.split())
    assert flags.settings == {"epochs": 10, "steps": 2000, "patience": None}
    assert flags.marian_options == {"fp16": True, "dim-vocabs": ["9", "9"], "word-penalty": "-1"}
    for words in (["--after", "5t"], ["--model", "x"], ["-w", "9"]):
        with pytest.raises(UserError, match=words[0]):
            read_flags(words)


def test_several_gpus_reach_marian():
    assert Marian(Runtime(gpus=[2, 3]), on_gpu=True, threads=4).devices == {"devices": [2, 3]}
