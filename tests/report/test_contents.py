"""What the report of a real run of all four families shows, set against the results themselves."""

import json
import os
import platform
import re
import shutil
import subprocess
from html import escape

import pytest

from corpusmill.core.io.files import write_json_lines
from tests.project import TRAINERS
from tests.report.pages import Page, has_class, text


@pytest.fixture(scope="module")
def page(trained):
    return Page.written(trained.results)


def test_all_ends_with_one_file_that_loads_nothing_and_names_no_host(trained, page):
    assert "Report: results/report.html" in trained.output
    assert page.find("//script | //link | //img | //iframe | //*[@src]") == []
    assert {link[1:] for link in page.find("//@href")} == set(page.find("//section/@id"))
    assert not re.search(r"url\(|@import", page.source)
    assert not re.search(rf"\b{re.escape(platform.node())}\b", page.texts("//section[@id='setup']//dl")[0])
    steps = len(list(trained.results.glob("receipts/**/*.json")))
    assert page.summary.startswith(f"{steps} of {steps} steps done")
    assert page.find(f"//*[{has_class('notice')}]") == []


def test_every_score_stands_with_its_interval_baseline_and_signature(trained, page):
    scores = trained.scores()
    baselines = {(s.family, s.corpus, s.metric): s for s in scores if s.model.startswith("baseline-")}
    own = [s for s in scores if not s.model.startswith("baseline-")]
    assert [[*row[2:5], row[6], row[8]] for row in page.rows("scores")] == [
        [
            s.metric + " ↓" * (s.metric in ("wer", "cer", "loss", "perplexity")),
            f"{s.value:,.2f}",
            f"{s.low:,.2f} – {s.high:,.2f}",
            f"{baselines[s.family, s.corpus, s.metric].value:,.2f}",
            str(s.n),
        ]
        for s in own
    ]
    assert page.texts("//section[@id='scores']//dd") == [s.signature for s in own]


def test_the_ring_is_on_the_leg_that_was_published(trained, page):
    for home, card in zip(TRAINERS.values(), page.find("//section[@id='training']//article"), strict=True):
        receipt = trained.receipt(f"{home}/train")
        loss, dev = card.xpath("div/figure")
        best = [leg["step"] for leg in receipt["legs"]].index(receipt["best_step"])
        *points, ring = ((each.get("cx"), each.get("cy")) for each in dev.xpath(".//circle"))
        assert (len(points), ring) == (len(receipt["legs"]), points[best])
        value = receipt["legs"][best]["metrics"][receipt["best_by"]]
        assert text(dev[0]) == f"dev {receipt['best_by']} {value:.4g} at {receipt['best_step']}"
        assert len(loss.xpath(".//polyline/@points")[0].split()) > len(points)


def test_curves_outlive_the_checkpoints(finished):
    shutil.rmtree(finished.results / "checkpoints")
    assert len(Page.of(finished.results).find("//article/div/figure//circle[@class='best']")) == len(TRAINERS)


def test_every_step_is_timed_and_every_family_has_samples_and_a_graph(trained, page):
    counted = sum(int((re.findall(r"×(\d+)", row[0]) or [1])[0]) for row in page.rows("time"))
    assert counted == len(list(trained.results.glob("receipts/**/*.json")))
    memory = trained.receipt("translation/m/teacher-0/train")["peak_memory_mb"]
    assert [row[4] for row in page.rows("time") if row[0] == "teacher-0/train"] == [f"{memory} MB"]
    assert page.texts("//section[@id='lineage']//h3") == [f"{family}/m" for family in TRAINERS]

    translations, _, masked, labels = map(text, page.find("//details[@open]"))
    first = trained.rows("translation/m/teacher-0/predictions/pairs-test.jsonl")[0]
    assert all(first[key] in translations for key in ("source", "reference"))
    vocab = (trained.results / "pretraining/m/best/vocab.txt").read_text().split("\n")
    target = trained.rows("pretraining/m/predictions/stories-test.jsonl")[0]["targets"][0]
    assert f"masked {vocab[target]}" in masked
    rows = trained.rows("tasks/m/predictions/nli-test.jsonl")
    assert (
        f"{sum(row['label'] != row['prediction'] for row in rows)} wrong of the first {len(rows)}" in labels
    )


def test_a_transcripts_errors_are_marked_and_rare_ones_are_shown(finished):
    right = {"reference": "a b", "hypothesis": "a b"}
    alignment = [["delete", "a", ""], ["equal", "b", "b"], ["substitute", "c", "x"], ["insert", "", "d"]]
    aligned = {"reference": "a b c", "hypothesis": "b x d", "alignment": alignment}
    plain = {"reference": "one two three", "hypothesis": "one too"}
    write_json_lines(
        finished.results / "speech/m/predictions/digits-test.jsonl", [right] * 97 + [aligned, plain]
    )
    page = Page.of(finished.results)
    shown = "//details[@open][contains(summary, 'speech/m')]"
    assert "2 wrong of the first 99" in page.texts(f"{shown}/summary")[0]
    assert page.texts(f"{shown}//del") == ["a", "c", "two", "three"]
    assert page.texts(f"{shown}//ins") == ["x", "d", "too"]


def test_damaged_files_are_named_and_the_rest_is_shown(finished):
    damaged = ["receipts/speech/m/data.json", "tasks/m/scores.tsv", "corpora/nli/ledger.json"]
    for path in [*damaged, "tasks/m/predictions/nli-dev.jsonl"]:
        (finished.results / path).write_text("{\n[\n")
    (finished.results / "corpora/pairs/dropped.jsonl").unlink()
    page = Page.of(finished.results)
    assert all(path in page.texts("//p[@class='notice']")[-1] for path in damaged)
    assert "chrf" in (row[2] for row in page.rows("scores"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_nothing_overflows_a_phone_or_a_desktop(page, tmp_path):
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{escape(page.source)}"></iframe>' for width in (360, 1280)
    )
    measure = """
        const overflows = box => box.scrollWidth > box.clientWidth + 1;
        const wide = frame => [...frame.contentDocument.querySelectorAll("html, .card")].filter(overflows);
        const views = () => [...document.querySelectorAll("iframe")];
        onload = () => document.title = JSON.stringify(views().map(frame => wide(frame).length));
    """
    harness = tmp_path / "frames.html"
    harness.write_text(f'<meta charset="utf-8">{frames}<script>{measure}</script>', encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", harness.as_uri()], capture_output=True, text=True, timeout=300
    )
    assert json.loads(Page(shown.stdout).texts("/html/head/title")[0]) == [0, 0]
