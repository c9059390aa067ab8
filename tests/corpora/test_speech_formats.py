"""The six speech readers."""

import gzip
import json
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import soundfile

from corpusmill.core.errors import UserError
from corpusmill.core.io import stamps
from corpusmill.core.io.digests import DigestCache, digest_file
from corpusmill.corpora.audio.commands import with_commands_run
from corpusmill.corpora.audio.listening import with_audio
from corpusmill.corpora.records import Drop, read_records
from corpusmill.corpora.references import ReferenceCache
from corpusmill.corpora.settings import Corpus
from corpusmill.corpora.steps import read_step, reader
from tests.corpora.savings import SAVED_AS

VOICE = "client_id\tpath\tsentence\tup_votes\tsegment\n"
HEADED = "wav_filename,wav_filesize,transcript\n"


def item(name, text, **more):
    return {"files": [{"fname": name, "speed": 1, "duration": 1}], "transcript": text} | more


# Each holds the same two utterances. The first file is the one that a config names.
CLEAN = {
    "nemo": {
        "m": '{"audio_filepath": "1-2-a.wav", "text": "é one"}\n'
        '{"audio_filepath": "1-2-b.wav", "text": "two"}\n'
    },
    "jasper": {
        "m": json.dumps([item("1-2-a.wav", "é one"), item("1-2-b.wav", "two")], indent=1, ensure_ascii=False)
        + "\n"
    },
    "librispeech": {"1-2.trans.txt": "1-2-a é one\n1-2-b two\n"},
    "commonvoice": {"m": "path\tsentence\n1-2-a.wav\té one\n1-2-b.wav\ttwo\n"},
    "deepspeech": {"m": HEADED + "1-2-a.wav,9,é one\n1-2-b.wav,9,two\n"},
    "deepspeech pairs": {"m": "1-2-a.wav,a.txt\n1-2-b.wav,b.txt\n", "a.txt": "é one\n", "b.txt": "two\n"},
    "kaldi": {
        "wav.scp": "A 1-2-a.wav\nB 1-2-b.wav\n",
        "text": "a é one\nb two\n",
        "segments": "a A 0 1\nb B 0 -1\n",
        "utt2spk": "a x\nb y\n",
    },
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".snakemake").mkdir()
    folder = Path("it's {a} $HOME é [1]")
    folder.mkdir()
    for seed, name in enumerate("ab"):
        soundfile.write(
            folder / f"1-2-{name}.wav", np.random.default_rng(seed).uniform(-0.3, 0.3, 8000), 8000
        )
    return folder


def write(folder, files, save=lambda text: text.encode(errors="surrogateescape")):
    for name, text in files.items():
        (folder / name).write_bytes(save(text))
    return folder / next(iter(files))


def entries(form, path, encoding="utf-8", **options):
    named = reader(form.split()[0]).read(path, encoding, **options)
    return list(with_audio(with_commands_run(named, Path("made"))))


def outcome(form, path, **options):
    return [
        entry.reason
        if isinstance(entry, Drop)
        else (entry.data["text"], entry.data["duration"], *entry.repairs)
        for entry in entries(form, path, **options)
    ]


@pytest.mark.parametrize("how", SAVED_AS)
def test_however_a_transcript_was_saved_its_text_is_the_same(folder, how):
    path = write(folder, CLEAN["deepspeech pairs"], lambda text: SAVED_AS[how](text.encode()))
    assert outcome("deepspeech", path) == [("é one", 1), ("two", 1)]


def test_a_transcript_in_another_encoding_is_dropped_until_that_is_named(folder):
    path = write(folder, CLEAN["deepspeech pairs"], lambda text: text.encode("cp1252"))
    assert outcome("deepspeech", path) == ["invalid_utf8", ("two", 1)]
    assert outcome("deepspeech", path, encoding="cp1252") == [("é one", 1), ("two", 1)]


@pytest.mark.parametrize("form", CLEAN)
def test_every_file_behind_a_corpus_is_in_its_plan(folder, form):
    corpus = Corpus(format=form.split()[0], path=str(write(folder, CLEAN[form])))

    def plan():
        return read_step("c", corpus, Path("results")).plan(DigestCache(Path("results")))

    clean = plan()
    for file in list(folder.iterdir()):
        content = file.read_bytes()
        file.write_bytes(content + b"\n")
        assert plan() != clean, file
        file.write_bytes(content)
    assert plan() == clean


# Where a file could also be, and would then be preferred.
RIVALS = {"librispeech": "1-2-a.flac", "commonvoice": "clips/1-2-a.wav", "kaldi": "../1-2-b.wav"}


@pytest.mark.parametrize("form", CLEAN)
def test_manifests_are_parsed_again_exactly_when_they_may_name_other_files(folder, form, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLED_AFTER_NS", 0)
    manifest = write(folder, CLEAN[form])
    corpus, results = Corpus(format=form.split()[0], path=str(manifest)), Path("results")
    read, parsed = reader(corpus.format).read, []
    monkeypatch.setattr(reader(corpus.format), "read", lambda *a, **k: parsed.append(a) or read(*a, **k))

    def is_parsed():
        expected, cache = read_step("c", corpus, results), ReferenceCache(results)
        parsed.clear()
        assert read_step("c", corpus, results, cache) == expected
        cache.save()
        return bool(parsed)

    assert [is_parsed(), is_parsed()] == [True, False]
    manifest.write_text(manifest.read_text().replace("1-2-a", "other-a") + "\n")
    assert [is_parsed(), is_parsed()] == [True, False]
    write(folder, CLEAN[form])
    (folder / "1-2-b.wav").unlink()
    is_parsed()
    if form in RIVALS:
        (folder / RIVALS[form]).parent.mkdir(exist_ok=True)
        (folder / RIVALS[form]).touch()
        assert [is_parsed(), is_parsed()] == [True, False]

    manifest.write_bytes(gzip.compress(b"cut short")[:-6])
    assert [is_parsed(), is_parsed()] == [True, True]

    write(folder, CLEAN[form])
    # A manifest this young could change again and keep its times.
    monkeypatch.setattr(stamps, "SETTLED_AFTER_NS", 10**12)
    assert [is_parsed(), is_parsed()] == [True, True]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({}, ("one", 1)),
        ({"duration": 7}, ("one", 1, "wrong_duration")),
        ({"duration": 0.5}, ("one", 1, "wrong_duration")),
        ({"duration": float("nan")}, ("one", 1)),
        ({"offset": 0.25, "duration": "0.5"}, ("one", 0.5)),
        ({"offset": 0.25}, ("one", 0.75)),
        ({"offset": 0, "duration": 1.08}, ("one", 1, "wrong_duration")),
        ({"offset": 0.5, "duration": 0.7}, "audio_truncated"),
        ({"offset": 2}, "audio_empty"),
        ({"offset": 1e308}, "audio_empty"),
        ({"offset": -1}, "invalid_segment"),
        ({"audio_filepath": ".\\1-2-a.wav"}, ("one", 1)),
        ({"audio_filepath": "gone.wav"}, "audio_missing"),
        ({"audio_filepath": "x" * 300}, "audio_missing"),
        ({"audio_filepath": "a\0"}, "audio_missing"),
        ({"audio_filepath": "empty.wav"}, "audio_empty"),
        ({"audio_filepath": "m"}, "audio_unreadable"),
        ({"audio_filepath": None}, "missing_audio_filepath"),
        ({"text": "a\tb"}, ("a b", 1, "tab")),
        ({"text": " "}, "empty"),
        ({"text": None}, "missing_text"),
        ({"text": None, "text_filepath": "a.txt"}, ("from a file", 1)),
        ({"text": "\ud800"}, "invalid_utf8"),
    ],
)
def test_nemo_rows(folder, row, expected):
    line = json.dumps({"audio_filepath": "1-2-a.wav", "text": "one"} | row)
    path = write(folder, {"m": line, "empty.wav": "", "a.txt": "from a\nfile\n"})
    assert outcome("nemo", path) == [expected]
    read_step("c", Corpus(format="nemo", path=str(path)), Path("results")).plan(DigestCache(Path("results")))


SPEEDS = [{"fname": "slow.wav", "speed": 0.9}, {"fname": "1-2-a.wav", "speed": 1.0, "duration": 3}]
KALDI = {"wav.scp": "A 1-2-a.wav\nB 1-2-b.wav\n"}


@pytest.mark.parametrize(
    ("form", "files", "expected"),
    [
        ("nemo", {"m": '{"audio_filepath": "a.wav", "te\n3'}, ["invalid_json"] * 2),
        ("jasper", {"m": json.dumps([item("", "a", files=SPEEDS)])}, [("a", 1, "wrong_duration")]),
        (
            "jasper",
            {"m": json.dumps([item("", "a", files=SPEEDS[:1]), item("1-2-a.wav", None), 3])},
            ["missing_audio_filepath", "missing_text", "invalid_json"],
        ),
        ("jasper", {"m": json.dumps([item("1-2-a.wav", None, text_filepath="t")]), "t": "a"}, [("a", 1)]),
        (
            "librispeech",
            {"1-2.trans.txt": "1-2-a\tA\n1-2-a B\n1-2-c C\n1-2-d\n"},
            [("A", 1), "duplicate_id", "audio_missing", "empty", "missing_text"],
        ),
        (
            "commonvoice",
            {"m": VOICE + 's\t1-2-a.wav\t"Never closed\t2\t\ns\t1-2-b.wav\t"Hi," I said.\t2\n'},
            [('"Never closed', 1), ('"Hi," I said.', 1)],
        ),
        ("commonvoice", {"m": "sentence_id\tSentence\tnew\tpath\n7\tHi\t\t1-2-a.wav\n"}, [("Hi", 1)]),
        (
            "commonvoice",
            {"m": VOICE + "s\t1-2-a.wav\ta\ttab\t2\t\ns\t1-2-a.wav\ta line\nbreak\t2\t\n" + VOICE},
            ["wrong_width", "wrong_width", "wrong_width", "repeated_header"],
        ),
        (
            "deepspeech",
            {"m": HEADED + '1-2-a.wav,9,"never closed\n1-2-a.wav,9,"a, ""b"""\n1-2-a.wav,9,a, b\n' + HEADED},
            ["invalid_quoting", ('a, "b"', 1), "wrong_width", "repeated_header"],
        ),
        ("deepspeech", {"m": "transcript;wav_filename\na, b;1-2-a.wav\n"}, [("a, b", 1)]),
        ("deepspeech", {"m": "sep=;\ntranscript;wav_filename\na, b;1-2-a.wav\n"}, [("a, b", 1)]),
        (
            "deepspeech",
            {"m": "1-2-a.wav,gone.txt\n1-2-a.wav,empty.txt\n1-2-a.wav\n", "empty.txt": ""},
            ["transcript_missing", "empty", "wrong_width"],
        ),
        (
            "kaldi",
            KALDI | {"text": "A  a b\nA c\nC d\n"},
            [("a b", 1), "duplicate_id", "missing_audio_filepath", "missing_text"],
        ),
        (
            "kaldi",
            KALDI
            | {
                "text": "".join(f"{name} {name}\n" for name in "abcdefg"),
                "segments": "a A 0.25 0.5\nb A 0.5 -1.0\nc A 0.5 0.5\nd A 0 1 1\ne A 0.5 3\nf\nh B 0 1\n",
            },
            [
                *[("a", 0.25), ("b", 0.5), "invalid_segment", "invalid_segment", "audio_truncated"],
                *["invalid_segment", "missing_segment", "missing_text"],
            ],
        ),
    ],
)
def test_rows(folder, form, files, expected):
    assert outcome(form, write(folder, files)) == expected


@pytest.mark.parametrize(
    ("form", "files", "message"),
    [
        ("nemo", CLEAN["jasper"], "m:1: this is a JSON array.*format: jasper"),
        ("jasper", CLEAN["nemo"], "m:1: this is not one whole JSON array"),
        ("commonvoice", {"m": "path\ttext\na\tb\n"}, "m:1: .*`path` and `sentence`"),
        ("deepspeech", {"m": "wav_filename,text\na,b\n"}, "m:1: .*wav_filename and transcript"),
        ("deepspeech", {"m": "a.wav,9,one\n"}, "m:1: .*begins with a header"),
        (
            "kaldi",
            {"wav.scp": "A a.wav\nA b.wav\n", "text": "A a\n"},
            "wav.scp:2: 'A' is also at .*wav.scp:1",
        ),
    ],
)
def test_refusals(folder, form, files, message):
    with pytest.raises(UserError, match=message):
        entries(form, write(folder, files))


def test_kaldi_paths_may_lead_from_the_recipe_or_the_working_folder(folder):
    (data := folder / "data" / "train").mkdir(parents=True)
    path = write(data, {"wav.scp": f"A 1-2-a.wav\nB {folder}/1-2-b.wav\n", "text": "A a\nB b\n"})
    assert outcome("kaldi", path) == [("a", 1), ("b", 1)]


def test_a_kaldi_command_runs_once_and_only_if_allowed(project):
    project.write("k/wav.scp", "A echo >> ran; cat 'a b.wav' |\nB echo broken >&2; false |\n")
    project.write("k/segments", "a A 0 0.5\nb A 0.5 1\nc B 0 1\n")
    project.write("k/text", "a one\nb two\nc three\n")
    soundfile.write(audio := project.folder / "k/a b.wav", np.zeros(8000), 8000)
    project.config["corpora"]["k"] = {"format": "kaldi", "path": "k"}
    with pytest.raises(UserError, match=r"k/wav\.scp:1: .*allow_commands: true"):
        project.build("corpora/k")
    assert not list(project.folder.rglob("ran"))
    assert not (project.results / "corpora/k").exists()

    project.config["corpora"]["k"]["allow_commands"] = True
    for runs in (1, 2):  # A file that a command names is part of the plan.
        soundfile.write(audio, np.full(8000, runs / 4), 8000)
        project.build("corpora/k")
        project.build("corpora/k")
        assert (project.folder / "k/ran").read_text() == "\n" * runs
        first, second = (record.data for record in read_records(project.results / "corpora/k/records.zst"))
        assert digest_file(project.folder / first["audio_filepath"]) == digest_file(audio)
        assert (second["audio_filepath"], second["offset"]) == (first["audio_filepath"], 0.5)
    (drop,) = project.rows("corpora/k/dropped.jsonl")
    assert (drop["source"], drop["reason"], drop["record"]["error"]) == (
        "k/text:3",
        "command_failed",
        "broken",
    )


def test_a_command_whose_program_is_absent_is_refused(folder):
    path = write(folder, {"wav.scp": "A no-such-converter a.sph |\n", "text": "A a\n"})
    with pytest.raises(UserError, match=r"wav\.scp:1: .*no-such-converter.*Install"):
        entries("kaldi", path, allow_commands=True)


def test_a_folder_of_another_format_is_refused(folder):
    for form, missing in (
        ("librispeech", "trans.txt"),
        ("commonvoice", "validated.tsv"),
        ("kaldi", "wav.scp"),
    ):
        with pytest.raises(UserError, match=rf"corpora\.c\.path: no file matches .*{missing}"):
            read_step("c", Corpus(format=form, path=str(folder)), Path("results"))
    with pytest.raises(UserError, match=r"corpora\.c\.path: there is no .*text"):
        read_step("c", Corpus(format="kaldi", path=str(write(folder, KALDI))), Path("results"))


def test_threads_change_nothing(folder):
    rows = [{"audio_filepath": "1-2-a.wav", "offset": n / 250, "text": str(n)} for n in range(300)]
    path = write(folder, {"m": "\n".join(map(json.dumps, rows))})
    assert list(with_audio(reader("nemo").read(path, "utf-8"), threads=3)) == entries("nemo", path)


@pytest.mark.parametrize(
    ("form", "path", "utterances", "speakers", "first"),
    [
        ("nemo", "fsdd/test.jsonl", 300, 6, "zero"),
        ("nemo", "an4/test.jsonl", 130, 10, "RUBOUT G M E F"),
        ("librispeech", "LibriSpeech", 4, 1, "HE HOPED THERE WOULD BE STEW"),
        ("commonvoice", "common_voice", 30, 30, "What is the forecast in Kentucky"),
        ("kaldi", "kaldi", 38, 38, "BECAUSE YOU WERE SLEEPING"),
    ],
)
def test_real_corpora_are_kept_whole(real_data, project, form, path, utterances, speakers, first):
    if form == "kaldi" and not shutil.which("sox"):
        pytest.skip("this corpus's commands need sox")
    options = {"allow_commands": True} if form == "kaldi" else {}
    project.config["corpora"]["c"] = {"format": form, "path": str(real_data / path), **options}
    project.build("corpora/c")
    ledger = project.json("corpora/c/ledger.json")
    assert (ledger["read"], ledger["dropped"], ledger["repaired"]) == (utterances, {}, {})
    rows = [record.data for record in read_records(project.results / "corpora/c/records.zst")]
    assert rows[0]["text"].startswith(first)
    assert len({row["speaker"] for row in rows}) == speakers
    with chdir(project.folder):
        for row in rows:
            assert soundfile.info(row["audio_filepath"]).duration == pytest.approx(row["duration"], abs=0.05)
