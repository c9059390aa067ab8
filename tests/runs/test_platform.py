"""A machine for which Marian has no build, played by telling Python that it runs on Arm."""

import pytest

from tests.project import Project


@pytest.fixture
def on_arm(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import platform\nplatform.machine = lambda: 'aarch64'\n")
    return {"PYTHONPATH": str(tmp_path), "CORPUSMILL_CACHE": str(tmp_path / "cache")}


def test_the_default_target_says_so_and_builds_the_rest(tmp_path, on_arm):
    project = Project(tmp_path / "project", "translation", "speech")
    done = project.run("--dry-run", env=on_arm)
    assert "Skipping translation/m, and building the rest: Marian has no build for" in done.stderr
    assert "train_jasper" in done.stdout
    assert "train_marian" not in done.stdout
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("target", ["translation", "results/translation/m/teacher-0/best"])
def test_asking_for_it_is_an_error_that_names_the_remedy(tmp_path, on_arm, target):
    done = Project(tmp_path / "project", "translation").run(target, env=on_arm, succeeds=False)
    assert "Run on linux-x86_64, or set CORPUSMILL_PYTHON_MARIAN" in done.stderr
    assert "Traceback" not in done.stderr


def test_data_needs_no_framework(tmp_path, on_arm):
    project = Project(tmp_path / "project", "translation")
    project.run("data", env=on_arm)
    assert (project.results / "translation/m/data/vocab.spm").exists()
    assert not (tmp_path / "cache").exists()


def test_the_download_is_announced_before_any_step(frameworks, tmp_path):
    project = Project(tmp_path / "project", "translation", "speech")
    project.write("data/dev.de", "One line.\n")  # So that the run ends before it would download.
    output = project.run(env={"CORPUSMILL_CACHE": str(tmp_path / "cache")}, succeeds=False).stderr
    assert "marian 670 MB, mindspore 880 MB" in output
    assert output.index("This run will download about 1,550 MB") < output.index("The sides differ")
    assert not (tmp_path / "cache").exists()
