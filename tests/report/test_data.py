"""Ledgers in the report, and other people's text."""

import json
import re
import tracemalloc

import pytest

from corpusmill.core.errors import UserError
from corpusmill.report import drops
from corpusmill.report.text import LONGEST_LINE
from tests.project import Project
from tests.report.pages import Page

MARKUP = "<script>alert(1)</script> \"'><img src=x onerror=alert(1)> {{ 7 * 7 }} &amp; =cmd()"
ODD = "<b>'\"{{x}} é\u202e.tsv"
SECRET = "s3cr3t-" * 4


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A model of two corpora, each with drops of its own."""
    project = Project(tmp_path_factory.mktemp("mixed"), "translation")
    lines = [f"The dog number {n} runs.\tDer Hund Nummer {n} rennt." for n in range(40)]
    lines += [lines[0], lines[1], lines[2], f"{MARKUP}\t", "Yes.\t" + "Ja und nein " * 9]
    lines += ["See https://me:hunter2@example.org/a\t", f"{'x' * 390}{SECRET}\t{'x' * 390}{SECRET}"]
    project.write(ODD, "\n".join(lines).encode() + b"\nbad \xff\tbyte\n")
    project.config["corpora"]["crawl"] = {
        "format": "tsv",
        "languages": ["en", "de"],
        "path": ODD,
        "max_dropped": 1,
    }
    project.model("translation")["train"].append("crawl")
    project.build("translation/m/data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_TOKEN", SECRET)
        return project, Page.of(project.results)


def test_each_corpus_is_followed_through_the_models_ledger(mixed):
    project, page = mixed
    rows = [[row[0], int(row[1]), int(row[2]), row[4]] for row in page.rows("data")]
    crawl, pairs = (
        next(n for n, row in enumerate(rows) if row[0] == name) for name in ("crawl tsv", "pairs parallel")
    )
    assert rows[crawl] == ["crawl tsv", 48, 45, "2 a text is empty 1 is not UTF-8"]
    assert rows[crawl + 1][:3] == ["translation/m", 45, 40]
    assert rows[crawl + 1][3].startswith("3 repeats an earlier record ")
    assert "1 one side is too many times as long as the other (max_ratio: 3.0)" in rows[crawl + 1][3]
    assert rows[pairs + 1][:2] == ["translation/m", 200]
    assert rows[crawl + 1][2] + rows[pairs + 1][2] == project.json("translation/m/data/ledger.json")["kept"]


def test_every_reason_has_an_example_with_its_source(mixed):
    project, page = mixed
    shown = {
        tuple(each.xpath("div/p/code/text() | div/p/code/../span/text()")): each.xpath("div/code")
        for each in page.find("//div[@class='drop']")
    }
    steps = {"crawl": "corpora/crawl", "translation/m": "translation/m/data"}
    ledgers = {name: project.json(f"{step}/ledger.json") for name, step in steps.items()}
    counts = {(reason, step): count for step in ledgers for reason, count in ledgers[step]["dropped"].items()}
    assert len(counts) >= 5
    assert {key: len(sources) for key, sources in shown.items()} == {
        key: min(n, 2) for key, n in counts.items()
    }
    assert shown["invalid_utf8", "crawl"][0].text == "<b>'\"{{x}} é\\u202e.tsv:48"


def test_a_reason_has_the_limit_that_was_in_force(project):
    project.write("a.tsv", "One two three.\tEins zwei drei.\nYes.\tJa.\nNo.\tNein und nein und nein.\n")
    table = {"format": "tsv", "languages": ["en", "de"], "path": "a.tsv", "max_dropped": 1}
    project.config["corpora"] = {
        "a": table | {"filters": {"min_words": 2}},
        "b": table,
        "c": {"from": "b", "sample": 2},
    }
    project.build("corpora/a", "corpora/c")
    assert [row[4] for row in Page.of(project.results).rows("data")] == [
        "2 too short or too long (min_words: 2)",
        "",
        "1 not in the sample (sample: 2)",
    ]


def test_markup_stays_text_and_secrets_are_hidden(mixed):
    _, page = mixed
    assert {MARKUP, "bad \\xff", "See https://REDACTED@example.org/a"} <= set(page.texts("//dd"))
    assert page.find("//script | //img | //@onerror") == []
    assert not re.search("hunter2|s3cr3t|\u202e", page.source)


@pytest.mark.parametrize("name", ["=cmd()", "+1", "-1", "@a", "\t=1", "<script>"])
def test_no_name_can_begin_a_formula(project, name):
    project.config["corpora"][name] = {"format": "text", "path": "a.txt"}
    with pytest.raises(UserError, match="cannot name a folder"):
        project.build()


def test_no_cell_of_the_scores_begins_a_formula(trained):
    cells = re.split("[\t\n]", (trained.results / "scores.tsv").read_text().strip())
    assert [cell for cell in cells if not re.match(r"\w", cell)] == []


def test_huge_files_are_not_loaded(finished):
    def row(reason, text):
        return json.dumps({"source": "a.txt:1", "reason": reason, "record": {"text": text}}) + "\n"

    folder = finished.results / "corpora/stories"
    (folder / "dropped.jsonl").write_text(
        row("common", "y" * 1000) * 20_000 + row("rare", "long " * 4_000_000)
    )
    ledger = {"read": 20_002, "kept": 1, "dropped": {"common": 20_000, "rare": 1}, "repaired": {}}
    (folder / "ledger.json").write_text(json.dumps(ledger))
    (finished.results / "plans/.drops.json").unlink()
    (finished.results / "tasks/m/predictions/nli-dev.jsonl").write_text(row("", "z" * 1000) * 20_000)
    (finished.results / "tasks/m/predictions/nli-test.jsonl").write_text(row("", "z" * 20_000_000))
    tracemalloc.start()
    page = Page.of(finished.results)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert len(page.source) < LONGEST_LINE
    assert any("long long" in shown for shown in page.texts("//div[@class='drop']//dd"))


def test_drops_are_read_once(mixed, monkeypatch):
    project, page = mixed
    monkeypatch.setattr(drops, "bounded_lines", lambda path: pytest.fail(f"{path} was read again"))
    assert Page.of(project.results).texts("//section[@id='data']") == page.texts("//section[@id='data']")
