"""What is fuzzed: each of our parsers, with clean inputs to start from. All work in the current folder."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import google_crc32c
import numpy as np
import orjson
import soundfile

from corpusmill.corpora.audio.listening import with_audio
from corpusmill.corpora.formats.tfrecord import FOOTER, HEADER, masked
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.settings import KINDS
from tests.corpora.other_files import OTHER_FILES
from tests.corpora.samples import FOLDER, SAMPLES, contents, read_sample, write_sample
from tests.corpora.savings import CODECS
from tests.project import CHECKOUT

# By format and file, with the optional parts that the samples lack.
RICHER = {
    ("nemo", "c.jsonl"): b'{"audio_filepath": "1-2-0.wav", "offset": 0.1, "duration": 0.1, "speaker": 7, '
    b'"text_filepath": "c.jsonl"}\n',
    ("jasper", "c.json"): b'[{"files": [{"fname": "1-2-0.wav", "speed": 1, "duration": 0.1}], "offset": 0.1, '
    b'"original_duration": 1, "speaker": 7, "text_filepath": "c.json"}]',
    ("kaldi", "segments"): b"u0 r0 0 0.1 0\nu1 r1 0.1 -1 0\n",
    ("tmx", "c.tmx"): b'<?xml version="1.0" encoding="latin-1"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><tu>'
    b'<tuv lang="EN-us"><seg>a <bpt>b<sub>c</sub></bpt>&#233;<ph/></seg></tuv>'
    b'<tuv lang="de"><note>n</note><seg><hi>A</hi></seg></tuv></tu></tmx>',
    ("dpr-passages", "c.tsv"): b'id\ttext\ttitle\n1\t"a ""b""\nc"\t"T"\n2\td\tU\n',
    ("mnli", "c.tsv"): b'"sentence1"\t"sentence2"\n"a"\t"b"\n',
}


class Target(NamedTuple):
    seeds: list[bytes]
    read: Callable[[bytes], object]
    """Returns a summary of what it read, or raises UserError. Anything else is a bug."""
    prepare: Callable[[], object] = lambda: None


def _read_corpus(form, name, content, **settings):
    (FOLDER / name).write_bytes(content)
    records, ledger, drops = read_sample(form, max_dropped=1, **settings)
    assert (ledger["read"], ledger["kept"]) == (len(records) + len(drops), len(records))
    for record in records:
        orjson.dumps(record.data)  # As `corpusmill cat` does.
    return sorted([*ledger["dropped"], *ledger["repaired"]])


def _corpus(form, name, *more_seeds, **settings):
    seeds = list(filter(None, [contents(form)[name], RICHER.get((form, name)), *more_seeds]))
    return Target(seeds, partial(_read_corpus, form, name, **settings), partial(write_sample, form))


def _read_example(example):
    """With checksums that match, so that the damage reaches the parser behind them."""
    size = len(example).to_bytes(8, "little")
    head, foot = (masked(google_crc32c.value(part)) for part in (size, example))
    return _read_corpus(
        "tfrecord", "c.tfrecord", HEADER.pack(len(example), head) + example + FOOTER.pack(foot)
    )


def _read_other(name, content):
    Path(name).write_bytes(content)
    OTHER_FILES[name][1](Path(name))


def _encoded(container, channels):
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, (2000, channels))
    soundfile.write(content := io.BytesIO(), noise, 16000, format=container)
    return content.getvalue()


def _read_audio(name, content):
    Path(name).write_bytes(content)
    whole = {"audio_filepath": name, "duration": None}
    entries = with_audio([Record("m:1", whole), Record("m:2", whole | {"offset": 0.05})])
    return [entry.reason for entry in entries if isinstance(entry, Drop)]


def targets():
    found = {
        form if len(SAMPLES[form]) == 1 else f"{form}/{name}": _corpus(form, name)
        for form in KINDS
        for name in SAMPLES[form]
    }
    lines, record = contents("lines")["c.txt"], contents("tfrecord", ["a"])["c.tfrecord"]
    found["compression"] = _corpus("lines", "c.txt", *(pack(lines) * 2 for pack in CODECS.values()))
    found["encoding"] = _corpus("lines", "c.txt", lines.decode().encode("utf-16"), encoding="shift_jis")
    found["tsv/quoted"] = _corpus("tsv", "c.tsv", b'"a ""b"""\t"c\nd"\ne\t"f\tg"\n', quoted=True)
    found["tsv/columns"] = _corpus("tsv", "c.tsv", b"a\t1\tA\nb\t2\tB\n", columns=[2, 1])
    found["deepspeech/pairs"] = _corpus("deepspeech", "c.csv", b'1-2-0.wav,c.csv\n"1-2-1.wav",gone.txt\n')
    found["tfrecord/example"] = found["tfrecord"]._replace(
        seeds=[record[HEADER.size : -FOOTER.size]], read=_read_example
    )
    for name, (text, _) in OTHER_FILES.items():
        found[name] = Target([text.encode()], partial(_read_other, name))
    shipped = [CHECKOUT / "config.yaml", *sorted(CHECKOUT.glob("recipes/*.yaml"))]
    found["config.yaml"].seeds.extend(file.read_bytes() for file in shipped)
    for container in ("FLAC", "MP3", "OGG", "WAV", "NIST"):
        seeds = [_encoded(container, channels) for channels in (1, 2)]
        found[container.lower()] = Target(seeds, partial(_read_audio, f"a.{container.lower()}"))
    return found
