"""A large corpus of many files is read in shards, which changes no record, count or message."""

import json
import os
import shutil

import pytest
import zstandard

from corpusmill.core.errors import UserError
from corpusmill.core.io.frames import parts_of
from corpusmill.corpora.batches import read_batches
from corpusmill.workflow import scattering
from tests.audit.tampering import problems, said, with_hook
from tests.corpora.reading import built
from tests.corpora.samples import SAMPLES
from tests.project import Project
from tests.translation.test_scattering import SMALL_SHARDS, graph_of

GOOD = [f"this is line {n} of many, and it has\x07a bell" for n in range(40)]
# The first file keeps nothing, and would be refused by itself.
FILES = [["bad \udcff"], GOOD[:20], ["so \udcfe", *GOOD[20:30]], GOOD[30:]]


def many_files(folder, form, files=FILES, **settings):
    project = Project(folder)
    for number, texts in enumerate(files):
        for name, file in SAMPLES[form].items():
            texts = [text.replace("\x07", "\\u0007") for text in texts] if form == "jsonl" else texts
            project.write(f"raw/{number}{name}", file.holding(texts).encode(errors="surrogateescape"))
    paths = [f"raw/*{name}" for name in SAMPLES[form]]
    entry = {"format": form, "path": {"en": paths[0], "de": paths[1]} if paths[1:] else paths[0]}
    entry |= {"languages": ["en", "de"]} if form in ("tsv", "tmx") else {}
    project.config["corpora"]["c"] = (
        entry | ({"columns": {"text": "Body"}} if form == "csv" else {}) | settings
    )
    return project


def files_by_shard(project):
    steps = graph_of(project).steps.values()
    return [len(next(iter(step.raw.values()))) for step in steps if step.kind == "read_shard"]


def stored(project):
    folder = project.results / "corpora/c"
    with zstandard.ZstdDecompressor().stream_reader(
        (folder / "records.zst").read_bytes(), read_across_frames=True
    ) as file:
        return file.read(), (folder / "ledger.json").read_bytes(), (folder / "dropped.jsonl").read_bytes()


@pytest.fixture
def a_shard_for_each_file(monkeypatch):
    def begin():
        monkeypatch.setattr(scattering, "SHARD_BYTES", 1)
        monkeypatch.setattr(scattering, "MOST_SHARDS", 10_000)

    return begin


@pytest.mark.parametrize(
    ("megabytes", "expected"),
    [([200, 200], []), ([2000], []), ([300, 100, 100, 100, 1], [1, 3, 1]), ([300] * 64, [2] * 32)],
)
def test_a_shard_is_a_run_of_whole_files(tmp_path, megabytes, expected):
    project = many_files(tmp_path, "lines", [["a"]] * len(megabytes))
    for number, size in enumerate(megabytes):
        os.truncate(tmp_path / f"raw/{number}c.txt", size * 10**6)
    assert files_by_shard(project) == expected


@pytest.mark.parametrize(
    ("form", "filters"),
    [("tmx", {}), ("dpr-passages", {}), ("lines", {"drop_duplicates": True}), ("csv", {"min": {"id": 1}})],
)
def test_files_that_depend_on_each_other_are_read_together(tmp_path, a_shard_for_each_file, form, filters):
    a_shard_for_each_file()
    columns = {"columns": {"text": "Body", "id": "id"}} if form == "csv" else {}
    assert files_by_shard(many_files(tmp_path, form, filters=filters, **columns)) == []


@pytest.mark.slow
@pytest.mark.parametrize("form", ["parallel", "jsonl", "mnli"])
def test_shards_in_any_order_give_what_one_job_does(tmp_path, a_shard_for_each_file, form):
    whole, parted = (many_files(tmp_path / name, form) for name in ("whole", "parted"))
    assert built(whole).ledger["dropped"] == {"invalid_utf8": 2}
    a_shard_for_each_file()
    assert files_by_shard(parted) == [1, 1, 1, 1]
    parted.build(*(f"corpora/c/shards/{shard}" for shard in (3, 1, 2, 0)))
    assert built(parted) == built(whole)
    assert stored(parted) == stored(whole)
    if form == "parallel":  # A model's shards can still take their own parts.
        parts = (parts_of([parted.results / "corpora/c/records.zst"], shard, 2) for shard in (0, 1))
        rows = [sum(map(len, read_batches(*own))) for own in parts]
        assert sum(rows) == len(GOOD) and all(rows)


@pytest.mark.slow
def test_the_whole_corpus_is_refused_in_the_same_words(tmp_path, a_shard_for_each_file):
    def refusal(name):
        with pytest.raises(UserError, match=r"2 of 42 records .* \(first at raw/0c.txt:1\)") as error:
            built(many_files(tmp_path / name, "lines", max_dropped=0.01))
        return str(error.value)

    whole = refusal("whole")
    a_shard_for_each_file()
    assert refusal("parted") == whole


def test_a_corpus_that_was_read_whole_stays_so_until_it_changes(tmp_path, a_shard_for_each_file):
    built(project := many_files(tmp_path, "lines"))
    a_shard_for_each_file()
    assert files_by_shard(project) == []
    project.write("raw/3c.txt", "Other.\n")
    assert files_by_shard(project) == [1, 1, 1, 1]


@pytest.mark.slow
def test_snakemake_runs_the_shards_and_the_audit_and_the_report_follow_them(tmp_path, monkeypatch):
    monkeypatch.setattr(scattering, "SHARD_BYTES", 1000)
    project = many_files(tmp_path / "project", "lines", [GOOD, [*GOOD, "bad \udcff"]])
    project.run("data", env=(hook := with_hook(project, "", SMALL_SHARDS)))
    shutil.copy(project.folder / "raw/0c.txt", project.folder / "raw/2c.txt")
    assert project.steps_run_by("data", env=hook) == {"corpora/c/shards/2", "corpora/c"}
    assert problems(project) == []
    assert "invalid_utf8" in said(project, "trace", "raw/1c.txt:41")
    replayed = json.loads(said(project, "replay", "corpora/c", "--json", env=hook))
    assert [each["status"] for each in replayed["steps"]] == ["identical"] * 4
    project.command("report")
    assert "invalid_utf8" in (project.results / "report.html").read_text()
