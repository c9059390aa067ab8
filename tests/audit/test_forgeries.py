"""Figures that were changed, with the receipts made to fit."""

import base64
import json

import pytest

from corpusmill.audit.runs import find_run
from corpusmill.audit.verifying import figures
from corpusmill.core.io.digests import digest_file
from tests.audit.tampering import audit, edit, forge, problems, raise_score, verified
from tests.project import TRAINERS
from tests.tasks.conftest import every_task, models, tasks  # noqa: F401

# ruff: noqa: F811 - fixtures of other folders


def cover_up(project, step):
    """Every receipt that names its outputs gets their new digests, and a seal to match."""

    def read_again(receipt):
        for file in receipt["inputs"].get("scores", ()):
            file["sha256"] = digest_file(project.results / file["path"])

    for each in find_run(project.folder).lineage.with_descendants([step]):
        forge(project, each, read_again)


@pytest.mark.parametrize("removed", [["seal"], ["seal", "ended"], []])
def test_an_edited_table_of_all_scores_fails_verify_trace_and_diff(finished, trained, removed):
    raise_score(finished, ".")
    forge(finished, "scores")
    receipt = {key: value for key, value in finished.receipt("scores").items() if key not in removed}
    finished.write("results/receipts/scores.json", json.dumps(receipt))
    fault = (
        ("edited_receipt", "scores", "receipts/scores.json")
        if removed
        else ("wrong_table", "scores", "scores.tsv")
    )
    assert problems(finished) == [fault]
    for chosen in ([], ["--metric", "chrf"]):
        assert audit(finished, "trace", "scores.tsv", *chosen, succeeds=False)["gaps"]
    assert audit(finished, "diff", trained.folder, ".", succeeds=False)["first"] == "scores"


@pytest.mark.parametrize("family", TRAINERS)
def test_a_score_must_follow_from_its_predictions_though_all_else_fits(finished, family):
    home, first = f"{family}/m", finished.scores(f"{family}/m/scores.tsv")[0]
    row = f"{first.model}\t{first.corpus}\t{first.split}\t{first.metric}\t"
    for table in (f"{home}/scores.tsv", "scores.tsv"):
        edit(finished.results / table, f"{row}{first.value:.4f}", f"{row}{first.value + 0.0002:.4f}")
    cover_up(finished, f"{home}/score")
    assert problems(finished) == [("wrong_score", f"{home}/score", f"{home}/scores.tsv")]
    (gap,) = audit(finished, "trace", "scores.tsv", "--metric", first.metric, succeeds=False)["gaps"]
    assert f"its predictions give {first.value:.4f}" in gap


def other_resamplings(receipt):
    receipt["resampled"] = dict.fromkeys(receipt["resampled"], base64.b64encode(bytes(8000)).decode())


@pytest.mark.parametrize(
    ("old", "new", "change", "told"),
    [
        ("\t20\t", "\t2000\t", None, "n = 2000"),
        ("beam:4", "beam:1", None, "beam:1"),
        ("\tbleu\t", "\tcomet\t", None, "comet"),
        ("", "", other_resamplings, "The resamplings of"),
        ("", "", lambda receipt: receipt["plan"].update(script="translation/data.py"), "has no scorer"),
        ("", "", lambda receipt: receipt["inputs"].clear(), "other inputs than its plan"),
    ],
)
def test_so_must_all_that_stands_beside_it(sharing, old, new, change, told):
    edit(sharing.results / "translation/twin/scores.tsv", old, new)
    forge(sharing, "translation/twin/score", *filter(None, [change]))
    (found,) = verified(sharing).problems
    assert (found.step, told in found.message) == ("translation/twin/score", True)


def test_another_version_of_the_scorers_library_is_no_fault(sharing):
    table = sharing.results / "translation/twin/scores.tsv"
    version = sharing.receipt("translation/twin/score")["ran_on"]["packages"]["sacrebleu"]
    assert f"version:{version}" in table.read_text()
    table.write_text(table.read_text().replace(f"version:{version}", "version:2.0.0"))
    forge(
        sharing, "translation/twin/score", lambda each: each["ran_on"]["packages"].update(sacrebleu="2.0.0")
    )
    assert problems(sharing) == []


@pytest.mark.parametrize("name", ["runs.tsv", "summary.tsv", "table.md", "table.tex"])
def test_an_experiments_tables_must_follow_from_its_runs(sharing, name):
    edit(sharing.results / "experiments/rate" / name, "slow", "ours")
    forge(sharing, "experiments/rate")
    assert problems(sharing) == [("wrong_table", "experiments/rate", f"experiments/rate/{name}")]
    assert audit(sharing, "trace", f"experiments/rate/{name}", succeeds=False)["gaps"]


def test_a_link_must_hold_what_it_links_to(sharing):
    step = "translation/twin/eval/few"
    sharing.write("results/translation/twin/data/eval/few.tsv", "a\tb\n")
    forge(sharing, step)
    assert ("edited_receipt", step, f"receipts/{step}.json") in problems(sharing)


def test_many_entries_are_scored_side_by_side_with_the_same_findings(sharing, monkeypatch):
    raise_score(sharing, "translation/twin")
    forge(sharing, "translation/twin/score")
    alone = verified(sharing)
    monkeypatch.setattr(figures, "ENTRIES_FOR_A_PROCESS", 1)
    assert verified(sharing) == alone
    assert [each.kind for each in alone.problems] == ["wrong_score"]


def test_every_task_is_recomputed_from_a_crate_without_its_models(every_task, tmp_path):
    audit(every_task, "export", "--output", tmp_path / "crate")
    found = audit(every_task, "verify", tmp_path / "crate")
    assert found["checked"]["scores"] == len(every_task.scores())
