import shutil

import yaml

from tests.project import CHECKOUT, Project

# For each family: its metric, and how far the model must be from its baseline, beyond its own interval.
MARGINS = {
    "translation": ("chrf", 40),
    "speech": ("wer", -40),
    "pretraining": ("loss", -1),
    "tasks": ("accuracy", 25),
}


def test_plain_snakemake_in_a_checkout_builds_four_models_that_beat_their_baselines(frameworks, tmp_path):
    for name in ("demo", "profiles", "rules"):
        shutil.copytree(CHECKOUT / name, tmp_path / name)
    shutil.copy(CHECKOUT / "Snakefile", tmp_path)
    demo = Project(tmp_path)
    demo.config = yaml.safe_load((CHECKOUT / "config.yaml").read_text())
    demo.command("--cores", "2", program="snakemake")

    assert all(score.corpus.startswith("synthetic-") for score in demo.scores())
    for family, (metric, margin) in MARGINS.items():
        model, baseline = (
            s for s in demo.scores() if (s.family, s.split, s.metric) == (family, "test", metric)
        )
        assert baseline.model.startswith("baseline-")
        assert model.low > baseline.value + margin if margin > 0 else model.high < baseline.value + margin
    again = demo.command("--cores", "2", program="snakemake")
    assert "Nothing to be done" in again.stdout + again.stderr

    # A user's config replaces the demo's, where Snakemake would merge the two.
    demo.write("mine.yaml", "results: mine\ncorpora: {own: {format: text, path: demo/words.yaml}}")
    demo.command("--cores", "2", "--configfile", "mine.yaml", program="snakemake")
    assert [path.name for path in (tmp_path / "mine/corpora").iterdir()] == ["own"]


def test_the_demos_corpora_stay_under_five_megabytes():
    assert sum(file.stat().st_size for file in (CHECKOUT / "demo").rglob("*") if file.is_file()) < 5_000_000
