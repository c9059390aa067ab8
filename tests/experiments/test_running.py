"""An experiment from its config to its tables, with real models."""

import pandas as pd
import pytest

from corpusmill.core.provenance.lineage import where_kept
from corpusmill.core.steps.step import Results
from tests.audit.tampering import audit
from tests.project import Project

NAME = "=few & 50%"


def table(project, name):
    return pd.read_csv(project.results / "experiments/e" / name, sep="\t")


def trainings(steps):
    return sorted(step.split("/")[1] for step in steps if step.endswith("/train"))


def test_a_failure_is_shown_as_missing_and_later_runs_do_only_what_is_new(frameworks, tmp_path):
    project = Project(tmp_path, "translation")
    project.model("translation").update(steps=20, beam_size=1)
    variants = {"all": {}, NAME: {"vocab_size": 90}, "wild": {"learning_rate": 1e9}}
    project.config["experiments"] = {"e": (experiment := {"of": "translation/m", "variants": variants})}
    experiment["seeds"] = [2]
    assert "e: 3 trainings (3 variants, 1 seed), 3 of them to run" in project.command("check").stdout

    done = project.run("experiments", succeeds=False)
    assert "Training diverged" in done.stderr
    assert (project.results / "experiments/e/table.md").read_text() in done.stdout
    summary = table(project, "summary.tsv").query("split == 'test' and metric == 'chrf'")
    assert list(summary.variant) == ["all", f"'{NAME}", "wild"]
    assert list(summary["mean"].isna()) == [False, False, True]
    assert table(project, "runs.tsv").query("variant == 'wild'").value.isna().all()

    # The new seed comes first, and is the entry's own: neither may move what is done.
    del variants["wild"]
    experiment["seeds"] = [1, 2]
    before = project.receipt_states()
    done = project.run("experiments")
    ran = project.steps_run_since(before)
    assert len(trainings(ran)) == 2
    assert not [step for step in ran if "seed-2" in step]
    assert len({file.stat().st_ino for file in project.results.glob("translation/*/data/vocab.spm")}) == 2
    assert done.stdout.endswith((project.results / "experiments/e/table.md").read_text())

    runs, summary = table(project, "runs.tsv"), table(project, "summary.tsv")
    assert list(runs) == ["variant", "seed", "chosen", "corpus", "split", "metric", "value"]
    own = [
        score.value
        for score in project.scores("translation/e.all.seed-2/scores.tsv")
        if score.model == "teacher-0"
    ]
    assert list(runs.query("variant == 'all' and seed == 2").value) == own
    oracle = runs.groupby(["variant", "corpus", "split", "metric"], sort=False).value.agg(
        ["mean", "std", "count"]
    )
    assert summary[["mean", "std", "seeds"]].to_numpy() == pytest.approx(oracle.to_numpy(), abs=1e-6)
    assert summary.delta[6:].to_numpy() == pytest.approx(
        oracle["mean"][6:].to_numpy() - oracle["mean"][:6].to_numpy(), abs=1e-6
    )
    assert where_kept(Results(project.results), "translation/e.all.seed-1/teacher-0/best") == (
        project.results / "translation/m/teacher-0/best"
    )
    assert project.steps_run_by("experiments") == set()
    assert audit(project, "verify")["agrees"]
