"""Inputs that once gave a traceback. Add each that the fuzzer finds."""

import random
from contextlib import suppress

import pytest

from corpusmill.core.errors import UserError
from tests.fuzz.mutations import mutated
from tests.fuzz.targets import targets

FOUND = {
    "a NUL in a user's name": (
        "deepspeech",
        b"wav_filename,transcript\n1-2-0.wav,a\n~\0,b",
        ["audio_missing"],
    ),
    "a surrogate in a user's name": (
        "nemo",
        b'{"audio_filepath": "1-2-0.wav", "text": "a"}\n{"audio_filepath": "~\\ud800", "text": "a"}',
        ["invalid_utf8"],
    ),
    "a NUL in wav.scp": ("kaldi/wav.scp", b"r0 1-2-0.wav\nr1 1-2-1.wav\nr2 ~\0\n", ["invalid_utf8"]),
    "an endless channel": (
        "kaldi/segments",
        b"u0 r0 0 0.1\nu1 r1 0 0.1\nu2 r2 0 0.1 " + b"9" * 5000,
        ["invalid_segment"],
    ),
    "an endless integer": (
        "jasper",
        b'[{"files": [{"fname": "1-2-0.wav"}], "transcript": "a"}, ' + b"9" * 5000 + b"]",
        ["invalid_json"],
    ),
    "a codec that encodes nothing": (
        "tmx",
        b'<?xml version="1.0" encoding="undefined"?><tmx><tu><tuv lang="en"><seg>a</seg></tuv>'
        b'<tuv lang="de"><seg>A</seg></tuv></tu></tmx>',
        [],
    ),
}


@pytest.fixture
def known(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return targets()


@pytest.mark.parametrize("fault", FOUND)
def test_it_costs_at_most_its_own_record(known, fault):
    name, content, reasons = FOUND[fault]
    known[name].prepare()
    assert known[name].read(content) == reasons


def test_the_fuzzer_starts_from_inputs_that_are_read_and_damages_them(known):
    generator = random.Random(0)
    for name, target in known.items():
        target.prepare()
        for seed in target.seeds:
            target.read(seed)
        damaged = {mutated(target.seeds[0], generator) for _ in range(4)} - {target.seeds[0]}
        assert damaged, name
        for content in damaged:
            with suppress(UserError):
                target.read(content)
