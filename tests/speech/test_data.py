import json

import numpy as np
import pytest
import soundfile

from corpusmill.speech.data_settings import Features
from corpusmill.speech.features import log_mels
from corpusmill.speech.store import Store
from corpusmill.speech.transcripts import collapse, normalise
from tests.project import CHECKOUT, Project, in_environment


@pytest.mark.parametrize(
    ("text", "expected"),
    [("It’s  ONE-two!", "it's one two"), ("Cafe\u0301 4", "café 4"), ("...", "")],
)
def test_normalise(text, expected):
    assert normalise(text) == expected


def test_a_blank_parts_equal_labels():
    assert collapse([1, 1, 2, 1, 0, 0, 2, 0, 1, 0], [" ", "a", "<blank>"]) == "aa a"


def test_the_manifest_holds_only_what_ctc_can_learn(tmp_path):
    project = Project(tmp_path, "speech")
    stereo = np.random.default_rng(0).uniform(-0.3, 0.3, (44100 * 20, 2))
    soundfile.write(tmp_path / "data/a.wav", stereo, 44100)
    # 30 ms are two output frames: enough for `ab`, and one too few for `aa`.
    spans = [("AB", 0.03), ("aa", 0.03), ("b a", 1), ("c", 19), ("?", 1)]
    rows = [
        {"audio_filepath": "a.wav", "offset": 0, "duration": seconds, "text": text} for text, seconds in spans
    ]
    leak = (tmp_path / "data/test.jsonl").read_text().splitlines()[0]
    project.write("data/train.jsonl", "\n".join([*map(json.dumps, rows), leak]))
    project.build("speech/m/features/0")

    ledger = project.json("speech/m/data/ledger.json")
    assert ledger["dropped"] == {"too_short_for_ctc": 1, "too_long": 1, "empty": 1, "leaked": 1}
    assert ledger["repaired"] == {"normalised": 1}
    assert project.json("speech/m/data/labels.json") == [" ", "a", "b", "<blank>"]
    assert project.rows("speech/m/data/train.jsonl")[0]["audio_filepath"] == "../../../../data/a.wav"
    store = Store(project.results / "speech/m/data/features/0")
    assert (store.texts, list(store.lengths)) == (["ab", "b a"], [4, 101])


def test_log_mels_agree_with_transformers(frameworks, tmp_path):
    samples = np.random.default_rng(0).uniform(-0.3, 0.3, 8000).astype(np.float32)
    np.save(tmp_path / "samples.npy", samples)
    theirs = np.array(
        in_environment("torch", CHECKOUT / "tests/speech/oracle_mels.py", tmp_path / "samples.npy")
    )
    ours = log_mels(samples, Features(sample_rate=16000, mels=64, normalisation="per_mel"))
    np.testing.assert_allclose(ours, (theirs - theirs.mean(0)) / (theirs.std(0) + 1e-5), atol=1e-3)
