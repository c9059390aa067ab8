"""When the report is written: beside a run, after a failed or killed one, and never needlessly."""

import base64
import re
import shutil

import pytest
from filelock import FileLock

from corpusmill.core.steps.step import Results
from corpusmill.report.upkeep import is_stale
from tests.report.pages import Page
from tests.report.training import Training


def stamps(project):
    files = (path for path in project.results.rglob("*") if path.is_file() and ".locks" not in path.parts)
    return {str(path.relative_to(project.results)): path.stat().st_mtime_ns for path in files}


def test_a_trainer_is_shown_as_it_runs_and_after_a_kill(tmp_path):
    training = Training(root := tmp_path / "results")
    with training.halted(26):
        training.plan("speech/train.py", steps=30)  # A plan that names an outside script is not trusted.
        running = Page.of(root)
    for page, state in ((running, "running"), (Page.of(root), "waiting")):
        assert page.summary.startswith(f"0 of 1 steps done 1 {state}")
        (card,) = page.texts("//section[@id='training']//article")
        assert "25 of 30 updates, 2 legs" in card
        assert "dev score 0 at 20" in card
    training.plan("speech/train.py", steps=30, seed=2)
    assert Page.of(root).find("//section/@id") == ["models", "time", "lineage", "setup"]


def test_beside_another_run_it_is_written_and_nothing_else_is(finished):
    finished.model("speech")["seed"] = 2
    results, before = Results(finished.results), stamps(finished)
    with FileLock(results.lock("driver")), FileLock(results.lock("tasks/m/train")):
        finished.run("report")
        assert "1 running" in Page.written(finished.results).summary
        assert "Another run is at work" in finished.run("report", "speech", succeeds=False).stderr
    assert finished.command("report").stdout == "results/report.html\n"
    assert "running" not in Page.written(finished.results).summary
    changed = {path for path, stamp in stamps(finished).items() if before.get(path) != stamp}
    assert changed == {"report.html", "logs/report.log"}


def test_it_is_left_alone_until_a_run_changes_what_it_shows(finished):
    before = stamps(finished)["report.html"]
    assert "Nothing to be done" in finished.run().stderr
    assert stamps(finished)["report.html"] == before

    del finished.config["tasks"]
    finished.model("speech")["seed"] = 2
    assert finished.steps_run_by("translation") == set()
    assert stamps(finished)["report.html"] == before
    finished.model("translation")["beam_size"] = 2
    finished.run("results/translation/m/teacher-0/predictions/pairs-dev.jsonl")
    page = Page.written(finished.results)
    assert page.texts("//main/div/article/h3") == ["translation/m outdated", "speech/m", "pretraining/m"]


@pytest.mark.slow
def test_a_failed_run_updates_it_and_all_brings_back_a_deleted_one(project):
    project.config["corpora"]["c"] = {"format": "text", "path": "c.txt"}
    project.write("c.txt", "A line.\n")
    assert "holds no run" in project.command("report", ".", succeeds=False).stderr
    project.build("corpora/c", "scores")
    assert project.steps_run_by() == set()
    assert Page.written(project.results).summary.startswith("2 of 2 steps done")

    project.write("c.txt", b"\xff\n")
    project.run("data", succeeds=False)
    (failure,) = Page.written(project.results).texts("//div[@class='notice failure']")
    assert "Error in corpora/c: c.txt" in failure
    assert not is_stale(Results(project.results))


def test_a_results_folder_alone_is_enough(trained, project):
    shutil.copytree(trained.results, project.folder / "handed over")
    project.command("report", "handed over", "--output", "mine.html")
    page = Page((project.folder / "mine.html").read_text(encoding="utf-8"))
    assert page.texts("//section") == Page.written(trained.results).texts("//section")


def test_snakemakes_own_report_holds_the_scores_and_ours(finished):
    unreachable = dict.fromkeys(("http_proxy", "https_proxy"), "unusable://") | {"no_proxy": ""}
    finished.run("--report", "snakemake.html", env=unreachable)
    source = (finished.folder / "snakemake.html").read_text(encoding="utf-8")
    embedded = dict(re.findall(r"filename=([\w.]+);base64,([\w+/=]+)", source))
    for name in ("scores.tsv", "report.html"):
        assert base64.b64decode(embedded[name]) == (finished.results / name).read_bytes()
