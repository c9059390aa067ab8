import mmap
import resource
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.models import read_presets
from corpusmill.speech.data.features import features_at, file_features, log_mels
from corpusmill.speech.data.settings import Features
from corpusmill.speech.data.store import Store, write_store
from corpusmill.speech.settings import Speech
from tests.project import CHECKOUT, DEMO, in_environment

PUBLISHED = Features(sample_rate=16000, mels=64, normalisation="per_mel")
TOGETHER = Features(sample_rate=16000, mels=64, normalisation="utterance")


def tone(hertz, rate):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)).astype(np.float32)


def test_log_mels_agree_with_torch_and_transformers(frameworks, tmp_path):
    speech = soundfile.read(DEMO / "audio/f1.flac", 40000, dtype="float32")[0]
    np.save(tmp_path / "samples.npy", speech)
    theirs = np.array(
        in_environment("torch", CHECKOUT / "tests/speech/oracle_mels.py", tmp_path / "samples.npy")
    )
    for settings, axis in ((PUBLISHED, 0), (TOGETHER, None)):
        expected = (theirs - theirs.mean(axis)) / (theirs.std(axis) + 1e-5)
        np.testing.assert_allclose(log_mels(speech, settings), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 44100, 2, "PCM_16"),
        ("a.wav", 8000, 1, "PCM_24"),
        ("a.wav", 48000, 1, "FLOAT"),
        ("a.flac", 22050, 1, None),
        ("a.mp3", 44100, 2, None),
        ("a.ogg", 32000, 2, None),
    ],
)
def test_any_rate_and_codec_keeps_duration_and_pitch(tmp_path, name, rate, channels, subtype):
    soundfile.write(tmp_path / name, np.tile(tone(1000, rate)[:, None], channels), rate, subtype)
    found, expected = file_features(tmp_path / name, TOGETHER), log_mels(tone(1000, 16000), TOGETHER)
    assert found.shape == (101, 64)
    assert found[50].argmax() == expected[50].argmax()


@pytest.mark.parametrize(("speed", "frames"), [(0.9, 112), (1.1, 91)])
def test_a_speed_changes_tempo_and_pitch_together(speed, frames):
    found = features_at(tone(2000, 16000), 16000, TOGETHER, speed)
    assert len(found) == frames
    peaks = [log_mels(tone(hertz, 16000), TOGETHER)[40].argmax() for hertz in (2000 * speed, 2000)]
    assert found[40].argmax() == peaks[0] != peaks[1]


@given(
    st.integers(1, 3000), st.sampled_from([8000, 16000, 22050, 44100]), st.sampled_from([0.5, 0.9, 1, 1.1, 2])
)
def test_there_are_as_many_frames_as_the_ctc_check_counts_on(samples, rate, speed):
    features = features_at(np.zeros(samples, np.float32), rate, PUBLISHED, speed)
    assert len(features) == PUBLISHED.count_frames(round(samples / rate, 6) / speed)
    assert np.isfinite(features).all()


def numbered(numbers):
    for n in numbers:
        yield [np.full((1 + n % 3 + speed, 2), n % 100 + speed / 2) for speed in (0, 1)], {"text": f"é\n{n}"}


@pytest.fixture
def files():
    """As many as macOS lets a process open."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    yield 256
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_the_shards_of_full_are_each_mapped_once(tmp_path, files, monkeypatch):
    shards = [tmp_path / str(shard) for shard in range(read_presets(Speech.presets)["full"]["shards"])]
    for shard in shards:
        write_store(shard, numbered([0]), 2, [1, 0.9])
    monkeypatch.setattr(mmap, "mmap", mapping := Mock(wraps=mmap.mmap))
    store = Store(*shards)
    for index in [*range(len(store))] * 3:
        store.features(index), store.text(index)
    assert mapping.call_count == 2 * len(shards)


def test_a_store_of_many_shards_keeps_few_files_open(tmp_path, files):
    shards = [tmp_path / str(shard) for shard in range(2 * files)]
    for place, shard in enumerate(shards):  # Every other one is empty.
        write_store(shard, numbered([] if place % 2 else [place, place + 1]), 2, [1, 0.9])
    store = Store(*shards)
    for n, (variants, about) in enumerate(numbered(range(len(shards)))):
        assert store.about(n) == about
        for variant, frames in enumerate(variants):
            np.testing.assert_array_equal(store.features(n, variant), frames)
    assert store.padded([1, 2], [0, 1])[:, 0, 0].tolist() == [[1, 1, 0, 0], [2.5] * 4]


def test_a_store_holds_a_few_numbers_for_each_utterance(tmp_path):
    write_store(tmp_path / "0", numbered(range(1000)), 2, [1, 0.9])
    tracemalloc.start()
    store = Store(*[tmp_path / "0"] * 100)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert store.text(99_999) == "é\n999"
    assert held < 50 * len(store)
