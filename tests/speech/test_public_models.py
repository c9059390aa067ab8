"""Each kind of public model, held to transformers' own decoding and loss. One process tries them all."""

import json
from dataclasses import asdict
from pathlib import Path

import jiwer
import numpy as np
import pytest

from corpusmill.core.io.digests import digest_files
from corpusmill.core.io.files import read_json, write_json
from corpusmill.speech.data.transcripts import Labels, normalise
from corpusmill.speech.evaluate.normalisers import normaliser_named
from corpusmill.speech.public.description import ADAPTER, DESCRIPTION, describe
from corpusmill.speech.public.settings import Prompting, PublicSpeech, SpeechTuning
from corpusmill.speech.public.storing import write_clips
from tests.project import CHECKOUT, in_environment
from tests.sharing import made_once

# By name: the model, and what is asked of it.
CASES = {name: (name, {}) for name in ("wav2vec2", "wavlm", "conformer", "w2v-bert", "hubert", "whisper")}
CASES |= {
    "mms": ("mms", {"language": "deu"}),
    "prompted": ("whisper", {"language": "de", "task": "translate"}),
}
# The third is shorter than one of SpecAugment's masks, and the last outlasts Whisper's window.
CLIPS = [("ab ñe", 0.61), ("noon", 0.9), ("a", 0.09), ("be", 0.4), ("a long one", 2.3)]
TEXTS = ["Mr. Lee's paid $20.50, um, for twenty one [noise] (aside) COLOUR cards!", "Über 3,000 – won't it?"]


def prepare(home, folder, asked):
    described = describe(folder, "it", Prompting(**asked), needs_head=False)
    write_json(home / "check" / DESCRIPTION, asdict(described))
    if described.adapter:
        (home / "check" / ADAPTER).symlink_to(folder / described.adapter)
    random = np.random.default_rng(0)
    sounds = [
        (
            text,
            np.sin(np.cumsum(random.uniform(0, 2, round(seconds * 100)).repeat(80))).astype(np.float32),
            8000,
        )
        for text, seconds in CLIPS
    ]
    write_clips(sounds, described.sample_rate, home / "clips.jsonl", home / "samples.f32")
    (home / "train.jsonl").write_text("".join((home / "clips.jsonl").read_text().splitlines(True)[:-1]))
    Labels.derived("".join(text for text, _ in CLIPS[:-1])).write(home / "labels.json")
    given = {"batch_size": 4, "micro_batch_size": 3, "learning_rate": 0.003, "warmup_steps": 0}
    entry = PublicSpeech(model="it", test="t", seed=1, **given)
    settings = entry.part(SpeechTuning) | {"seed": 1}
    return {"model": str(folder), "asked": asked, "has_head": described.has_head, "settings": settings}


@pytest.fixture(scope="module")
def seen(speech_models, tmp_path_factory, worker_id):
    def probe(folder):
        cases = {
            name: prepare(folder / name, speech_models / model, asked)
            for name, (model, asked) in CASES.items()
        }
        write_json(folder / "order.json", {"cases": cases, "texts": TEXTS})
        return json.dumps(
            in_environment("torch", CHECKOUT / "tests/speech/probe_public.py", folder / "order.json")
        )

    folder, found = made_once(tmp_path_factory, worker_id, "public-speech", probe)
    return json.loads(found) | {"folder": Path(folder)}


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"hubert"}))
def test_transcripts_are_those_of_transformers_on_each_clip_alone(seen, name):
    assert seen[name]["ours"] == seen[name]["theirs"]
    assert len({*seen[name]["ours"]}) > 2
    assert CASES[name][0] == "whisper" or seen[name]["of_a_click"] == [""]


def test_whispers_language_and_task_are_heeded_and_travel_with_the_model(seen):
    assert seen["prompted"]["ours"] != seen["whisper"]["ours"]
    prompted, detected = (
        read_json(seen["folder"] / name / "best/generation_config.json") for name in ("prompted", "whisper")
    )
    assert (prompted["language"], prompted["task"]) == ("de", "translate")
    assert (detected["language"], detected["task"]) in (("en", "transcribe"), ("de", "transcribe"))


@pytest.mark.parametrize("name", CASES)
def test_fine_tuning_resumes_exactly_and_exports_what_transformers_reads(seen, name):
    found, folder = seen[name], seen["folder"] / name
    assert found["losses"][0] == found["losses"][1]
    assert (
        digest_files(folder / "unbroken") == digest_files(folder / "resumed") != digest_files(folder / "half")
    )
    assert found["loss"][0] == pytest.approx(found["loss"][1], rel=1e-4)
    assert found["ours_tuned"] == found["theirs_tuned"]
    pairs = [text for text, _ in CLIPS], list(map(normalise, found["ours_tuned"]))
    assert found["dev"] == pytest.approx({"wer": 100 * jiwer.wer(*pairs), "cer": 100 * jiwer.cer(*pairs)})


def test_frozen_weights_do_not_decay_and_the_others_learn(seen):
    unchanged = seen["wav2vec2"]["unchanged"]
    assert "wav2vec2.feature_extractor.conv_layers.0.conv.weight" in unchanged
    assert "lm_head.weight" not in unchanged
    assert "model.encoder.embed_positions.weight" in seen["whisper"]["unchanged"]


def test_a_vocabulary_grows_in_its_own_case_or_is_made(seen, speech_models):
    grown, made = (read_json(seen["folder"] / name / "best/vocab.json") for name in ("wav2vec2", "hubert"))
    assert grown == read_json(speech_models / "wav2vec2/vocab.json") | {"Ñ": 31}
    assert sorted(made, key=made.get) == ["<pad>", "<s>", "</s>", "<unk>", "|", *"abenoñ"]


@pytest.mark.parametrize("name", ["whisper", "whisper-basic"])
def test_whispers_normalisers_are_those_of_transformers(seen, name):
    assert list(map(normaliser_named(name), TEXTS)) == [text.strip() for text in seen["normalised"][name]]
