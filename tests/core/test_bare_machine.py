"""PyTorch's GPU tests are for a machine with only a few small wheels beside PyTorch."""

import subprocess
import sys

from corpusmill.core.provenance import receipts
from tests.project import CHECKOUT

LARGE = {"ctranslate2", "kaldingram", "pyarrow", "python_calamine", "rocrate", "scipy", "snakemake"}
IMPORTING = """
import runpy, sys
import corpusmill.speech.steps, corpusmill.tasks.steps
import tests.conftest, tests.speech.test_on_a_gpu, tests.tasks.test_on_a_gpu
for script in sys.argv[1:]:
    runpy.run_path(script)
print(*sys.modules)
"""
SCRIPTS = ("corpora/read.py", "speech/features.py", "speech/data.py", "tasks/*/data.py", "tasks/*/score.py")


def test_they_and_their_data_and_scoring_steps_import_no_large_library():
    scripts = [path for pattern in SCRIPTS for path in (CHECKOUT / "scripts").glob(pattern)]
    loaded = subprocess.check_output([sys.executable, "-c", IMPORTING, *scripts], cwd=CHECKOUT, text=True)
    assert "corpusmill.corpora.records" in loaded.split()
    assert LARGE.isdisjoint(loaded.split())


def test_a_step_runs_without_a_library_that_it_does_not_use(project, monkeypatch):
    monkeypatch.setattr(receipts, "DATA_LIBRARIES", ("numpy", "not-installed"))
    project.write("a.txt", "A line.\n")
    project.config["corpora"]["a"] = {"format": "lines", "path": "a.txt"}
    project.build("corpora/a")
    assert project.receipt("corpora/a")["ran_on"]["packages"].keys() == {"numpy"}
