"""Experiments and shared work in the report."""

import json
import os
import re
import shutil
import subprocess
import sys
from html import escape

import pytest

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.step import Results
from corpusmill.report.upkeep import is_stale
from corpusmill.workflow.experiments.files import experiment_files
from tests.project import TRAINERS, Project
from tests.report.copies import copy_runs, undo
from tests.report.pages import Page, cpu_seconds, fields, has_class, text

ODD = "<b>fast & {{7}}"
SHIFTS = {"fast": 9, "slow": -9}


def shift(entry):
    return sum(value for name, value in SHIFTS.items() if name in entry) + 0.1 * entry.endswith("seed-2")


def predictions(project, entry):
    path = max((project.results / entry).rglob("predictions/*-test.jsonl"))
    return path, project.rows(path)


@pytest.fixture(scope="module")
def compared(trained, tmp_path_factory):
    """An experiment in each family, and `twin`, which links to m's model. Two variants are unfinished."""
    project = Project(tmp_path_factory.mktemp("compared"), *TRAINERS)
    shutil.copytree(trained.results, project.results)
    project.config["translation"]["twin"] = {"extends": "m", "beam_size": 2}
    rates = {"base": None, ODD: {"learning_rate": 0.1}, "slow": {"learning_rate": 0.0001}}
    project.config["experiments"] = {
        family: {"of": f"{family}/m", "variants": dict(rates), "seeds": [1, 2]} for family in TRAINERS
    }
    project.config["experiments"]["translation"]["variants"] |= {"broken": {"dim": 8}, "late": {"dim": 4}}
    copy_runs(project, shift)
    undo(project, "translation/translation.broken.seed-2", "Training diverged.\nThe log.")
    undo(project, "translation/translation.late.seed-1")
    spoilt = {
        "translation": {"hypothesis": "§" * 500},
        "speech": {"hypothesis": "§ " * 30, "alignment": [["insert", "", "§"]]},
        "tasks": {"prediction": "§"},
    }
    project.spoilt = {}
    for family in TRAINERS:
        for seed in (1, 2):
            path, rows = predictions(project, f"{family}/{family}.slow.seed-{seed}")
            at = max(at for at, row in enumerate(rows) if row.get("label") == row.get("prediction"))
            rows[at] |= spoilt.get(family) or {"losses": [loss + 9 for loss in rows[at]["losses"]]}
            write_json_lines(path, rows)
            project.spoilt[family] = at + 1, len(rows)
    return project


@pytest.fixture(scope="module")
def page(compared):
    return Page.of(compared.results)


@pytest.fixture(scope="module")
def articles(page):
    return dict(
        zip(
            TRAINERS,
            page.find("//main/section[1][@id='experiments'][not(preceding::article)]/article"),
            strict=True,
        )
    )


@pytest.mark.parametrize("family", TRAINERS)
def test_the_table_the_differences_and_the_notes_are_those_of_table_md(compared, articles, family):
    plan = compared.json(f"plans/experiments/{family}.json")
    undone = ("broken.seed-2", "late.seed-1")
    done = [path for path in plan["inputs"]["scores"] if not any(name in path for name in undone)]
    written = experiment_files(plan | {"inputs": {"scores": done}}, Results(compared.results))["markdown"]
    scores, differences, *notes = written.replace("\\", "").split("\n\n")

    def cells(table):
        lines = table.splitlines()
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in (lines[0], *lines[2:])]

    def shown(cell):
        return text(cell).replace(text(cell[0]), f"**{text(cell[0])}**") if cell.xpath("b") else text(cell)

    article = articles[family]
    assert [list(map(shown, row)) for row in article.xpath(".//table[@class='paper']//tr")] == cells(scores)
    assert list(map(text, article.xpath(".//div[@class='notes']/p"))) == [" ".join(n.split()) for n in notes]
    gaps = article.xpath(f".//div[{has_class('gap')}][span]")
    for gap, (variant, _, delta, interval, p) in zip(gaps, cells(differences)[1:], strict=True):
        assert text(gap).replace("p = ", "p ").startswith(f"{variant} {delta} ({interval}), p {p}")
        zero, bar, dot = gap.find("svg")
        low, at, high, nil = (
            float(each[:-1]) for each in (bar.get("x1"), dot.get("cx"), bar.get("x2"), zero.get("x1"))
        )
        assert 0 <= low <= at <= high <= 100
        assert (at > nil) == (float(delta) > 0)
    higher = "worse" if family in ("speech", "pretraining") else "better"  # Their first is WER or a loss.
    assert (text(gaps[0][0]), gaps[0].get("class")) == (ODD, f"gap {higher}")


@pytest.mark.parametrize("family", TRAINERS)
def test_the_example_on_which_variants_differ_is_found(compared, articles, family):
    number, rows = compared.spoilt[family]
    same, slow = articles[family].xpath(f".//details[{has_class('contrast')}]")
    assert text(same[0]).endswith(f"better on 0, worse on 0, as good on {rows}")
    assert text(slow[0]).endswith(f"better on 0, worse on 1, as good on {rows - 1}")
    (example,) = slow.xpath("div")
    assert text(example[0]) == f"row {number} worse"
    answers = fields(example)
    assert answers["base"] != answers["slow"]
    assert ("§" in answers["slow"], "§" in answers["base"]) == (family != "pretraining", False)


def test_runs_share_two_plots_and_the_unfinished_are_named(page, articles):
    article = articles["translation"]
    assert text(article[0]) == "Experiment translation 1 of 10 runs failed 1 of 10 runs waiting"
    (failure,) = article.xpath(".//div[@class='notice failure']")
    assert text(failure).startswith("translation: broken, seed 2 (teacher-0/train) failedTraining diverged.")
    for plot in (plots := article.xpath(f".//figure[{has_class('overlay')}]")):
        assert len(plot.xpath(".//polyline[@class='seed']")) == 8
        assert len(plot.xpath(".//polyline[not(@class)]")) == 3  # No mean leaves out a missing run.
    assert len(plots) == 2
    entries = ["translation/m", "translation/twin", "speech/m", "pretraining/m", "tasks/m"]
    assert page.texts("//main/div/article/h3") == page.texts("//section[@id='models']//h3") == entries
    assert page.find("//script | //td/b/b") == []


def test_shared_work_is_shown_once_and_counted_once(compared, page):
    def cpu(*steps):
        return sum(compared.receipt(step).get("cpu_seconds", 0) for step in steps)

    assert (
        page.texts("//section[@id='training']//h3")[0]
        == "translation/m/teacher-0 · translation/twin/teacher-0"
    )
    assert [row[:3] for row in page.rows("data") if "translation" in row[0]] == [
        ["translation/m · translation/twin · all runs of translation", "200", "200"]
    ]
    shared = [
        f"translation/m/{step}"
        for step in ("data", "vocab", "eval/pairs-dev", "eval/pairs-test", "teacher-0/train")
    ]
    own = [
        f"translation/twin/{step}"
        for step in ("teacher-0/predict/pairs-dev", "teacher-0/predict/pairs-test", "score")
    ]
    twin = fields(page.find("//section[@id='models']//article")[1])
    assert cpu_seconds(twin["Cost"]) == pytest.approx(cpu(*shared, *own), abs=0.5)
    assert cpu_seconds(twin["Of that, shared"]) == pytest.approx(cpu(*shared), abs=0.5)
    assert "pymarian 1." in twin["Trained with"]
    assert cpu_seconds(page.texts("//section[@id='time']/p")[0]) == pytest.approx(
        cpu(*compared.receipt_states()), abs=0.5
    )
    counted = sum(int((re.findall(r"×(\d+)", row[0]) or [1])[0]) for row in page.rows("time"))
    assert counted == len(compared.json("steps.json")["steps"])
    assert "teacher-0/train links to translation/m" in (row[0] for row in page.rows("time"))

    graphs = {text(each[0]): each for each in page.find("//section[@id='lineage']//figure")}
    boxes = [
        {" ".join(box.xpath("text/text()")) for box in graphs[name].xpath(".//g")}
        for name in ("translation/m", "translation/twin", "translation: base, seed 1")
    ]
    assert boxes[0] == boxes[2] == boxes[1] - {"predict ×2"} | {"predict ×2 *"}
    assert {"pairs", "data *", "teacher-0 train *", "score"} <= boxes[1]


def test_a_grid_is_shown_before_any_run_and_then_hides_the_test_scores_that_dev_rejects(finished):
    grid = {"learning_rate": [0.1, 0.2]}
    finished.config["experiments"] = {"rate": {"of": "translation/m", "grid": grid}}
    copy_runs(finished, lambda entry: 5 * ("0.2" in entry))
    scores = finished.scores("translation/m/scores.tsv")
    dev, test = (each.value + 5 for each in scores if (each.model, each.metric) == ("teacher-0", "chrf"))

    def runs():
        rows = Page.of(finished.results).find(f"//table[{has_class('runs')}]/tbody/tr")
        return [list(map(text, row[:-2])) for row in rows]

    assert runs() == [
        ["m", "0.1", "1", f"{dev - 5:.2f}", ""],
        ["m chosen", "0.2", "1", f"{dev:.2f}", f"{test:.2f}"],
    ]
    for rate in grid["learning_rate"]:
        undo(finished, f"translation/rate.m.learning_rate-{rate}.seed-1")
    assert runs() == [["m waiting", "0.1", "1"], ["m waiting", "0.2", "1"]]


def test_a_report_without_experiments_loads_neither_pandas_nor_scipy(trained):
    program = (
        "import sys; from pathlib import Path; from corpusmill.report.page import Results, render\n"
        "render(Results(Path(sys.argv[1])), ''); print({'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, trained.results], text=True) == "set()\n"


def test_a_run_that_fails_still_ends_with_the_report(finished):
    (finished.results / "report.html").unlink()
    variants = {"good": None, "broken": {"learning_rate": 1e9}}
    finished.config["experiments"] = {"rate": {"of": "translation/m", "variants": variants}}
    assert "Report: results/report.html" in finished.run(succeeds=False).stdout
    page = Page.written(finished.results)
    assert page.texts("//table[@class='paper']//tr[2]/td") == ["broken", *["missing"] * 3]
    assert "Training diverged" in page.texts("//section[@id='experiments']//div[@class='notice failure']")[0]
    assert "tables waiting" in (row[0] for row in page.rows("time"))
    assert not is_stale(Results(finished.results))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_nothing_overflows_or_hides_a_baseline_on_a_phone_or_a_desktop(page, tmp_path):
    source = escape(page.source.replace("<details", "<details open"))
    frames = "".join(f'<iframe width="{width}" srcdoc="{source}"></iframe>' for width in (360, 1280))
    measure = """
        const all = (frame, selector) => [...frame.contentDocument.querySelectorAll(selector)];
        const faults = frame => [
            ...all(frame, "html, .card").filter(box => box.scrollWidth > box.clientWidth + 1),
            ...all(frame, "td.baseline span").filter(name => !name.offsetWidth),
        ].map(each => each.textContent.trim().slice(0, 40));
        onload = () => document.title = JSON.stringify([...document.querySelectorAll("iframe")].map(faults));
    """
    harness = tmp_path / "frames.html"
    harness.write_text(f'<meta charset="utf-8">{frames}<script>{measure}</script>', encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", harness.as_uri()], capture_output=True, text=True, timeout=300
    )
    assert page.find("//td[contains(@class, 'baseline')]/span")
    assert json.loads(Page(shown.stdout).texts("/html/head/title")[0]) == [[], []]
