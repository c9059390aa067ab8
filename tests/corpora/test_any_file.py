"""What holds for every format, and for the other text files that users give."""

import csv
import json
import re
from pathlib import Path

import pytest

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import digest_files
from corpusmill.corpora.settings import FORMATS, Corpus
from corpusmill.corpora.steps import read_step
from tests.corpora.other_files import OTHER_FILES
from tests.corpora.samples import (
    FOLDER,
    SAMPLES,
    TEXT_FORMATS,
    TEXTS,
    entry,
    read_sample,
    write_sample,
)
from tests.corpora.savings import BROKEN_AS, CRASHED_AS, PACKED_AS, SAVED_AS

pytestmark = pytest.mark.usefixtures("here")


def test_every_format_has_a_sample():
    assert SAMPLES.keys() == {*FORMATS} - {"parquet", "xlsx"}  # test_tables.py has those.


@pytest.mark.parametrize("form", SAMPLES)
def test_however_it_was_saved_its_records_are_the_same(form):
    write_sample(form)
    clean = read_sample(form)
    assert clean.ledger == {"format_version": 1, "read": 3, "kept": 3, "dropped": {}, "repaired": {}}
    for text, data in zip(TEXTS, clean.data, strict=True):
        assert text in str(data) or data["input_ids"][0] == len(text)
    for how, saved in (SAVED_AS if form in TEXT_FORMATS else PACKED_AS).items():
        write_sample(form, saved=saved)
        outcome = read_sample(form)
        assert (outcome.data, outcome.ledger) == (clean.data, clean.ledger), how


@pytest.mark.parametrize("form", SAMPLES)
def test_a_broken_file_is_refused_by_name(form):
    for file in write_sample(form):
        clean = file.read_bytes()
        for broken, cause in (BROKEN_AS | CRASHED_AS if form in TEXT_FORMATS else BROKEN_AS).values():
            file.write_bytes(broken(clean))
            with pytest.raises(UserError, match=f"{re.escape(str(file))}.*{cause}"):
                read_sample(form)
        file.write_bytes(clean)


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_a_few_invalid_lines_are_dropped_and_the_others_kept(form):
    texts = [*TEXTS, "caf\udce9 is invalid", *TEXTS]
    file = write_sample(form, texts)[0]
    number = next(n for n, line in enumerate(file.read_bytes().split(b"\n"), 1) if b"\xe9" in line)
    outcome = read_sample(form)
    assert (outcome.ledger["kept"], outcome.ledger["dropped"]) == (6, {"invalid_utf8": 1})
    assert outcome.drops[0]["source"].partition("#")[0] == f"{file}:{number}"


@pytest.mark.parametrize("form", TEXT_FORMATS)
@pytest.mark.parametrize("texts", [TEXTS[:1], [*TEXTS, "plain words"] * 3], ids=["one record", "many"])
def test_another_encoding_is_refused_until_it_is_named(form, texts):
    write_sample(form, texts)
    clean = read_sample(form)
    file = write_sample(form, texts, lambda data: data.decode().encode("cp1252"))[0]
    with pytest.raises(UserError, match=f"{re.escape(str(file))}.*`encoding`"):
        read_sample(form)
    assert read_sample(form, encoding="cp1252") == clean


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_utf16_without_a_mark_is_refused_until_it_is_named(form):
    write_sample(form, saved=lambda data: data.decode().encode("utf-16-le"))
    with pytest.raises(UserError, match=r"NUL bytes.*`encoding`"):
        read_sample(form)
    assert read_sample(form, encoding="utf-16-le").ledger["kept"] == 3


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_a_corpus_without_records_is_refused(form):
    for saved in (bytes, lambda data: b"\n \n"):
        write_sample(form, [], saved)
        with pytest.raises(UserError, match=re.escape(str(FOLDER))):
            read_sample(form)


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_more_drops_than_the_limit_are_refused_with_their_counts(form):
    write_sample(form, [*TEXTS, "caf\udce9 is invalid"])
    with pytest.raises(
        UserError, match=r"1 of 4 records were dropped, over the limit of 10%: invalid_utf8 1"
    ):
        read_sample(form, max_dropped=0.1)


@pytest.mark.parametrize("form", SAMPLES)
def test_a_glob_that_matches_nothing_is_refused(form):
    path = {"en": "*.en", "de": "*.de"} if form == "parallel" else "*.none"
    with pytest.raises(UserError, match=r"corpora\.c\.path.*: no file matches \*\."):
        read_step("c", Corpus(**entry(form, path=path)), Path("results"))


@pytest.mark.parametrize("form", ["tsv", "commonvoice", "deepspeech", "mnli", "qqp", "dpr-passages"])
def test_tables_that_were_joined_or_saved_by_a_spreadsheet(form):
    (file,) = write_sample(form)
    clean, delimiter = read_sample(form), "," if form == "deepspeech" else "\t"
    header, *rows = lines = file.read_text().splitlines()

    def read(lines):
        file.write_text("\n".join(lines))
        return read_sample(form)

    joined = read([header, rows[0], "\ufeff" + header, *rows[1:]])
    assert (joined.data, joined.ledger["dropped"]) == (clean.data, {"repeated_header": 1})
    quoted = ['"' + line.replace(delimiter, f'"{delimiter}"') + '"' for line in lines]
    assert read(quoted) == read([header.upper().replace("_", " "), *rows]) == clean
    assert read(line + delimiter for line in lines) == clean
    spilt = read([header + delimiter, *rows, f"{rows[0]}{delimiter}the rest of a sentence"])
    assert spilt.ledger["dropped"] == {"wrong_width": 1}


@pytest.mark.parametrize("form", ["commonvoice", "deepspeech", "mnli", "qqp", "dpr-passages"])
@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize("title", ["", "Exported, 2024\n\nBy\tme\n"])
def test_fixed_headings_are_found_below_a_title_and_between_any_separators(form, delimiter, title):
    (file,) = write_sample(form, [*TEXTS, "so; and so"])
    clean = read_sample(form)
    rows = [line.split("," if form == "deepspeech" else "\t") for line in file.read_text().splitlines()]
    with file.open("w", newline="") as saved:
        saved.write(title)
        csv.writer(saved, delimiter=delimiter).writerows(rows)
    found = read_sample(form)
    assert (found.data, found.ledger) == (clean.data, clean.ledger)
    assert found.records[0].source == f"{file}:{5 if title else 2}"


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_questions_may_have_another_separator(delimiter):
    (file,) = write_sample("dpr-questions")
    clean, rows = read_sample("dpr-questions"), [line.split("\t") for line in file.read_text().splitlines()]
    with file.open("w", newline="") as saved:
        csv.writer(saved, delimiter=delimiter).writerows(rows)
    assert read_sample("dpr-questions") == clean


@pytest.mark.parametrize(
    ("form", "clean", "typed"),
    [
        ("qqp", "\t1\n", "\t1.000000e+00\n"),
        ("qqp", "\t1\n", "\t\uff11\n"),
        ("mnli", "neu", "\uff2e\uff45\uff55"),
    ],
)
def test_a_label_is_understood_in_any_notation(form, clean, typed):
    write_sample(form)
    expected = read_sample(form)
    write_sample(form, saved=lambda content: content.replace(clean.encode(), typed.encode()))
    assert read_sample(form) == expected


@pytest.mark.parametrize("form", ["nemo", "jasper", "jsonl", "race", "lambada", "dpr-train"])
def test_a_number_that_python_wrote_as_nan_costs_no_record(form):
    write_sample(form, saved=lambda data: data.replace(b'{"', b'{"score": NaN, "'))
    assert read_sample(form).ledger["kept"] == 3


@pytest.mark.parametrize("name", OTHER_FILES)
def test_the_other_files_are_read_alike_and_refused_alike(name):
    text, read = OTHER_FILES[name]

    def read_as(saved):
        Path(name).write_bytes(saved(text.encode()))
        return read(Path(name))

    clean = read_as(bytes)
    assert "é" in str(clean)
    for how, saved in SAVED_AS.items():
        assert read_as(saved) == clean, how
    assert read_as(lambda data: data.replace(b"\n", b"  \n")) == clean
    # None of them has an `encoding` to point to.
    encoded = [(lambda data, to=to: data.decode().encode(to), "as UTF-8") for to in ("cp1252", "utf-16-le")]
    for broken, cause in [*BROKEN_AS.values(), *CRASHED_AS.values(), *encoded]:
        with pytest.raises(UserError, match=f"{name}.*{cause}"):
            read_as(broken)


@pytest.mark.slow
def test_cat_prints_the_same_and_a_refusal_leaves_only_the_input(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    write_sample("tmx", saved=SAVED_AS["utf-16, crlf, gz"])
    project.config["corpora"]["c"] = entry("tmx")
    printed = project.command("cat", "c").stdout
    assert [json.loads(line)["translation"]["en"] for line in printed.splitlines()] == TEXTS

    write_sample("dpr-train", saved=BROKEN_AS["zst cut at 0.999"][0])
    project.config["corpora"] = {"cut": entry("dpr-train")}
    before = digest_files(FOLDER)
    refused = project.command("cat", "cut", succeeds=False)
    assert f"{FOLDER}/c.json: this zstd file is truncated" in refused.stderr
    assert (refused.stdout, "Traceback" in refused.stderr) == ("", False)
    assert not list(project.results.glob("corpora/cut/*"))
    assert digest_files(FOLDER) == before
