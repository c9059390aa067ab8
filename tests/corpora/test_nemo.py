import json

import numpy as np
import pytest
import soundfile

from corpusmill.core.errors import UserError
from corpusmill.corpora.formats import nemo
from corpusmill.corpora.records import Drop


def noise(path, rate=16000, channels=1, seconds=1, **options):
    samples = np.random.default_rng(0).uniform(-0.3, 0.3, (rate * seconds, channels))
    soundfile.write(path, samples, rate, **options)
    return path


def read(folder, row):
    line = row if isinstance(row, str) else json.dumps({"audio_filepath": "a.wav", "text": "one"} | row)
    (folder / "m.jsonl").write_text(line + "\n\n")
    (entry,) = nemo.read(folder / "m.jsonl", "utf-8")
    return entry.reason if isinstance(entry, Drop) else (entry.data["duration"], *entry.repairs)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {"rate": 44100, "channels": 2}),
        ("a.wav", {"rate": 8000, "subtype": "PCM_24"}),
        ("a.wav", {"subtype": "FLOAT"}),
        ("a.flac", {}),
        ("a.mp3", {}),
        ("a.ogg", {}),
    ],
)
def test_whole_audio_keeps_its_duration_and_half_of_it_is_dropped(tmp_path, name, options):
    audio = noise(tmp_path / name, seconds=3, **options)
    assert read(tmp_path, {"audio_filepath": name, "duration": 3}) == (3,)
    audio.write_bytes(audio.read_bytes()[: audio.stat().st_size * 2 // 3])
    assert read(tmp_path, {"audio_filepath": name}) in ("audio_truncated", "audio_unreadable")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({}, (1,)),
        ({"duration": 7}, (1, "wrong_duration")),
        ({"duration": 0.5}, (1, "wrong_duration")),
        ({"offset": 0.25, "duration": "0.5"}, (0.5,)),
        ({"offset": 0.25}, (0.75,)),
        ({"offset": 2}, "audio_empty"),
        ({"offset": 0.5, "duration": 12}, "audio_truncated"),
        ({"offset": -1}, "invalid_segment"),
        ({"audio_filepath": "gone.wav"}, "audio_missing"),
        ({"audio_filepath": "empty.wav"}, "audio_empty"),
        ({"audio_filepath": "m.jsonl"}, "audio_unreadable"),
        ({"text": " "}, "empty"),
        ({"text": None}, "missing_text"),
        ({"text": "\ud800"}, "invalid_utf8"),
        ('{"audio_filepath": "a.wav", "te', "invalid_json"),
        ("3", "missing_audio_filepath"),
    ],
)
def test_rows(tmp_path, row, expected):
    noise(tmp_path / "a.wav")
    (tmp_path / "empty.wav").touch()
    assert read(tmp_path, row) == expected


def test_a_json_array_is_explained(tmp_path):
    with pytest.raises(UserError, match="one JSON object per line"):
        read(tmp_path, '[{"audio_filepath": "a.wav"}]')


@pytest.mark.parametrize(("corpus", "size"), [("fsdd", 300), ("an4", 130)])
def test_real_manifests_are_kept_whole(real_data, corpus, size):
    entries = list(nemo.read(real_data / corpus / "test.jsonl", "utf-8"))
    assert [(type(entry).__name__, entry[2]) for entry in entries] == [("Record", ())] * size
