"""A trained model's exports, transcripts and scores, and `corpusmill transcribe`."""

import gzip
import json
import shutil

import jiwer
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.speech.evaluate.alignment import align
from tests.project import CHECKOUT, TRAINERS, Project, in_environment
from tests.sharing import made_once

DIGITS = ["ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"]
SENTENCES = st.lists(st.sampled_from("abc"), max_size=6).map(" ".join)


def unigrams(words):
    listed = "".join(f"-1 {word}\n" for word in ["<s>", "</s>", *words])
    return gzip.compress(
        f"\\data\\\nngram 1={len(words) + 2}\n\\1-grams:\n{listed}\\end\\\n".encode(), mtime=0
    )


def with_language_model(folder):
    project = Project(folder, *TRAINERS)
    project.model("speech").update(language_model="digits.arpa.gz", beam_size=16)
    return project


@pytest.fixture(scope="module")
def decoded(trained, tmp_path_factory, worker_id):
    """`trained`, once a language model is added. Not to be changed."""

    def add(folder):
        project = with_language_model(folder)
        shutil.copytree(trained.folder, folder, dirs_exist_ok=True)
        project.write("digits.arpa.gz", unigrams(DIGITS))
        return json.dumps(sorted(project.steps_run_by("speech")))

    folder, steps = made_once(tmp_path_factory, worker_id, "decoded {a} $HOME 'é'", add)
    project = Project(folder)
    project.steps_run = json.loads(steps)
    return project


@pytest.fixture
def moved(decoded, tmp_path):
    project = with_language_model(tmp_path / "moved")
    shutil.copytree(decoded.folder, project.folder, dirs_exist_ok=True)
    return project


@given(SENTENCES, SENTENCES)
def test_an_alignment_holds_both_texts_and_its_own_counts(reference, hypothesis):
    row = align(reference, hypothesis)
    operations = [operation for operation, _, _ in row["alignment"]]
    assert [said for _, said, _ in row["alignment"] if said] == reference.split()
    assert [written for _, _, written in row["alignment"] if written] == hypothesis.split()
    assert all((operation == "equal") == (said == written) for operation, said, written in row["alignment"])
    counts = [row[kind] for kind in ("substitutions", "deletions", "insertions")]
    assert counts == list(map(operations.count, ("substitute", "delete", "insert")))


def test_adding_a_language_model_runs_no_network(decoded):
    steps = ["language-model", "predict/digits-dev", "predict/digits-test", "score", "tune"]
    assert decoded.steps_run == [f"speech/m/{step}" for step in steps]


def test_both_decoders_are_scored_as_jiwer_scores_their_saved_rows(decoded):
    scores = {(each.model, each.corpus, each.metric): each for each in decoded.scores("speech/m/scores.tsv")}
    for corpus in ("digits-dev", "digits-test"):
        rows = decoded.rows(f"speech/m/predictions/{corpus}.jsonl")
        references = [row["reference"] for row in rows]
        for model, decoder, own in (
            ("jasper", "decode:greedy|", [row["greedy"] for row in rows]),
            ("jasper-lm", "decode:beam|beam:16|lm:", rows),
        ):
            hypotheses = [row["hypothesis"] for row in own]
            for metric, rate in (("wer", jiwer.wer), ("cer", jiwer.cer)):
                score = scores[model, corpus, metric]
                assert score.value == pytest.approx(100 * rate(references, hypotheses), abs=1e-4)
                assert score.signature.startswith(decoder)
            edits = jiwer.process_words(references, hypotheses)
            for kind in ("substitutions", "deletions", "insertions"):
                assert sum(row[kind] for row in own) == getattr(edits, kind)
        assert scores["jasper-lm", corpus, "wer"].value < scores["jasper", corpus, "wer"].value


def test_the_weights_are_the_best_on_dev_alone(decoded):
    search = decoded.json("speech/m/search.json")
    scores = decoded.scores("speech/m/scores.tsv")
    (dev,) = (each for each in scores if (each.model, each.split, each.metric) == ("jasper-lm", "dev", "wer"))
    assert dev.value == min(trial["wer"] for trial in search["trials"])
    assert f"lm-weight:{search['lm_weight']:g}|word-score:{search['word_score']:g}|tuned:dev" in dev.signature
    assert "digits-test" not in json.dumps(decoded.receipt("speech/m/tune")["inputs"])


def test_another_language_model_with_given_weights_is_followed(moved):
    moved.write("digits.arpa.gz", unigrams(["One", "ONE", "two"]))
    moved.model("speech").update(lm_weight=0.5, word_score=4)
    moved.build("speech/m/predict/digits-test")
    search = moved.json("speech/m/search.json")
    assert [search[key] for key in ("lm_weight", "word_score", "tuned", "trials")] == [0.5, 4, [], []]
    rows = moved.rows("speech/m/predictions/digits-test.jsonl")
    assert {word for row in rows for word in row["hypothesis"].split()} == {"one", "two"}


def test_exports_and_transcripts_are_the_same_bytes_elsewhere_and_on_other_threads(decoded, moved):
    made = ["export", "log_probs", "search.json", "predictions"]
    for folder in ("speech/m/export", "checkpoints"):
        shutil.rmtree(moved.results / folder)
    for step in ("listen/digits-dev", "tune", "predict/digits-dev"):
        (moved.results / f"receipts/speech/m/{step}.json").unlink()
    moved.model("speech")["threads"] = 3
    moved.build("speech/m/predict/digits-dev")
    assert moved.receipt("speech/m/listen/digits-dev")["ran_on"]["threads"] == 3
    for path in made:
        assert moved.digests(f"speech/m/{path}") == decoded.digests(f"speech/m/{path}")


def test_both_exports_give_the_trainers_output_at_any_length(trained, tmp_path):
    home = trained.results / "speech/m"
    probed = in_environment("mindspore", CHECKOUT / "tests/speech/probe_exports.py", home, tmp_path)
    assert max(probed["differences"].values()) < 1e-3, probed["differences"]
    trainers = probed["transcripts"].pop("trainer")
    assert probed["transcripts"] == {"onnx": trainers, "mindir": trainers}
    saved = [row["hypothesis"] for row in trained.rows("speech/m/predictions/digits-dev.jsonl")]
    assert trainers[: len(saved)] == saved
    assert len(trainers[-1]) > 100


def test_transcribe_takes_any_audio_and_agrees_with_the_predictions(moved):
    rows = moved.rows("speech/m/predictions/digits-test.jsonl")[:3]
    clips = []
    for index, row in enumerate(moved.rows(moved.folder / "data/test.jsonl")[:3]):
        samples, rate = soundfile.read(moved.folder / "data" / row["audio_filepath"], dtype="float32")
        start = round(row["offset"] * rate)
        clip = samples[start : start + round(row["duration"] * rate)]
        clips.append(f"clip {index}.wav")
        soundfile.write(moved.folder / clips[-1], clip, rate, "FLOAT")
    stereo = np.column_stack([soxr.resample(clip, rate, 44100)] * 2)
    soundfile.write(moved.folder / "stereo.wav", stereo, 44100, "FLOAT")
    soundfile.write(moved.folder / "stereo.mp3", stereo, 44100)
    soundfile.write(moved.folder / "one sample.flac", np.zeros(1), 48000)

    printed = moved.command("transcribe", "m", *clips, "stereo.wav", "stereo.mp3", "one sample.flac").stdout
    lines = printed.split("\n")[:-1]
    assert lines[:3] == [row["hypothesis"] for row in rows]
    assert (len(lines), lines[3]) == (6, lines[2])
    printed = moved.command("transcribe", "speech/m", "--greedy", *clips).stdout
    assert printed.splitlines() == [row["greedy"]["hypothesis"] for row in rows]

    for arguments, message in (
        (["m", clips[0], "config.yaml"], "config.yaml cannot be decoded"),
        (["n", clips[0]], "The config has no 'n' under `speech`"),
    ):
        refusal = moved.command("transcribe", *arguments, succeeds=False)
        assert (refusal.stdout, message in refusal.stderr) == ("", True)
    (moved.results / "speech/m/search.json").unlink()
    assert "search.json is not built yet" in moved.command("transcribe", "m", clips[0], succeeds=False).stderr
