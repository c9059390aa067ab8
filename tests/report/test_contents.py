"""What the report of a real run of all four families shows, set against the results themselves."""

import json
import platform
import re
import shutil
from dataclasses import replace

import pytest

from corpusmill.core.io.files import write_json
from corpusmill.core.scoring.scores import write_scores
from tests.project import CHECKOUT, TRAINERS
from tests.report.pages import Page, cpu_seconds, fields, has_class, text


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
    expected = []
    for s in own:
        baseline, is_lower = (
            baselines[s.family, s.corpus, s.metric],
            s.metric in ("wer", "cer", "loss", "perplexity"),
        )
        is_worse = s.value > baseline.value if is_lower else s.value < baseline.value
        expected.append(
            [
                s.metric + " ↓" * is_lower,
                "✗ " * is_worse + f"{s.value:,.2f}",
                f"{s.low:,.2f} – {s.high:,.2f}",
                f"{baseline.value:,.2f} {baseline.model.removeprefix('baseline-')}",
                str(s.n),
            ]
        )
    assert [[*row[2:5], *row[6:]] for row in page.rows("scores")] == expected
    assert {row[1].startswith("✗") for row in expected} == {True, False}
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
        listed = [list(map(text, row))[:3] for row in card.xpath(".//table/tbody/tr")]
        assert listed == [
            [str(leg["step"]), f"{leg['loss']:.4g}", f"{leg['metrics'][receipt['best_by']]:.4g}"]
            for leg in receipt["legs"]
        ]


def test_two_dev_scores_of_one_checkpoint_are_explained(trained, page):
    receipt = trained.receipt("translation/m/teacher-0/train")
    by_trainer = next(leg for leg in receipt["legs"] if leg["step"] == receipt["best_step"])["metrics"][
        "chrf"
    ]
    scored = trained.scores("translation/m/scores.tsv")[0].value
    (note,) = page.texts(f"//p[{has_class('rescored')}]")
    assert f"chrf {by_trainer:.2f} here and {scored:.2f} under Scores" in note
    assert "beam 1 (valid_beam_size), and the score with beam 4" in note


def test_each_model_has_its_own_software_settings_and_cost(finished):
    def change(step, **ran_on):
        receipt = finished.receipt(step)
        for leg in receipt["legs"]:
            leg["ran_on"] = {
                key: value for key, value in leg["ran_on"].items() if key != "framework"
            } | ran_on
        write_json(finished.results / f"receipts/{step}.json", receipt)

    change("translation/m/teacher-0/train")
    change("speech/m/train", framework={"mindspore": "9.9"})
    change("tasks/m/train", lock={"name": "torch", "sha256": "0" * 64})
    translation, speech, _, tasks = Page.of(finished.results).find("//section[@id='models']//article")
    pinned = re.search(r"pymarian==(\S+)", (CHECKOUT / "envs/marian.in").read_text())[1]
    assert fields(translation)["Trained with"].startswith(f"pymarian {pinned} (lock marian ")
    assert fields(speech)["Trained with"].startswith("mindspore 9.9 (lock mindspore ")
    assert fields(tasks)["Trained with"] == "lock torch 000000000000"
    assert {"vocab_size: 100", "max_ratio: 3.0", "min_words: 1"} <= set(map(text, translation.xpath(".//li")))
    assert "mels: 16" in map(text, speech.xpath(".//li"))
    receipts = finished.results.glob("receipts/translation/m/**/*.json")
    cpu = sum(json.loads(path.read_text())["cpu_seconds"] for path in receipts)
    assert cpu_seconds(fields(translation)["Cost"]) == pytest.approx(cpu, abs=0.5)


def test_the_headline_is_of_the_model_that_a_chain_ends_with(finished):
    scores = finished.scores("translation/m/scores.tsv")
    given = [replace(s, model="teacher-0-given", value=99) for s in scores if s.model == "teacher-0"]
    write_scores(finished.results / "translation/m/scores.tsv", scores + given)
    assert Page.of(finished.results).texts("//main/div/article")[0].endswith("teacher-0 on pairs-test")


def test_curves_outlive_the_checkpoints(finished):
    shutil.rmtree(finished.results / "checkpoints")
    assert len(Page.of(finished.results).find("//article/div/figure//circle[@class='best']")) == len(TRAINERS)


def test_every_step_is_timed_and_every_family_has_a_graph(trained, page):
    counted = sum(int((re.findall(r"×(\d+)", row[0]) or [1])[0]) for row in page.rows("time"))
    assert counted == len(list(trained.results.glob("receipts/**/*.json")))
    memory = trained.receipt("translation/m/teacher-0/train")["peak_memory_mb"]
    assert [row[4] for row in page.rows("time") if row[0] == "teacher-0/train"] == [f"{memory} MB"]
    assert page.texts("//section[@id='lineage']//h3") == [f"{family}/m" for family in TRAINERS]


def test_damaged_files_are_named_and_the_rest_is_shown(finished):
    damaged = ["receipts/speech/m/data.json", "tasks/m/scores.tsv", "corpora/nli/ledger.json"]
    for path in [*damaged, "tasks/m/predictions/nli-dev.jsonl"]:
        (finished.results / path).write_text("{\n[\n")
    (finished.results / "corpora/pairs/dropped.jsonl").unlink()
    page = Page.of(finished.results)
    assert all(path in page.texts("//p[@class='notice']")[-1] for path in damaged)
    assert "chrf" in (row[2] for row in page.rows("scores"))
