import subprocess
import sys
from pathlib import Path

import pytest

from corpusmill.core.environments.versions import framework_versions
from corpusmill.core.provenance.causes import causes
from tests.project import TRAINERS, in_environment

BUILD = "import time\nheld = b'x' * 600_000_000\nwhile time.process_time() < 1: pass"


@pytest.mark.slow
def test_what_the_launcher_ran_before_the_script_is_not_counted(project):
    """It builds an environment in child processes of its own. Here this process is the launcher."""
    project.write("a.txt", "A line.\n")
    project.config["corpora"]["a"] = {"format": "lines", "path": "a.txt"}
    project.save_config()
    steps = f"""
import subprocess, sys
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.building import build
subprocess.run([sys.executable, "-c", {BUILD!r}], check=True)
graph = Graph(config := load_config([]))
build(graph, config.folder, [graph.steps["corpora/a"]])
"""
    subprocess.run([sys.executable, "-c", steps], cwd=project.folder, check=True)
    receipt = project.receipt("corpora/a")
    assert 10 < receipt["peak_memory_mb"] < 600
    assert 0 < receipt["cpu_seconds"] <= receipt["seconds"] + 0.1  # It has one thread.


def test_a_receipt_has_its_frameworks_versions_and_one_without_them_is_no_cause(trained, tmp_path):
    for home in TRAINERS.values():
        assert trained.receipt(f"{home}/train")["ran_on"]["framework"]
    (tmp_path / "ask.py").write_text("import json, transformers\nprint(json.dumps(transformers.__version__))")
    receipt = trained.receipt("tasks/m/predict/nli-dev")
    versions = receipt["ran_on"]["framework"]
    assert versions["transformers"] == in_environment("torch", tmp_path / "ask.py")
    released = receipt | {
        "ran_on": {key: each for key, each in receipt["ran_on"].items() if key != "framework"}
    }
    assert causes(released, receipt) == []
    other = receipt | {"ran_on": receipt["ran_on"] | {"framework": versions | {"torch": "1.0"}}}
    assert [(each.kind, each.name) for each in causes(other, receipt)] == [("package", "torch")]


def test_a_sites_own_interpreter_is_asked(tmp_path):
    (tmp_path / "pymarian-9.1.dist-info").mkdir()
    (tmp_path / "pymarian-9.1.dist-info/METADATA").write_text("Name: pymarian\nVersion: 9.1\n")
    found = framework_versions("marian", Path(sys.executable), None, {"PYTHONPATH": str(tmp_path)})
    assert found == {"pymarian": "9.1"}
    assert framework_versions("marian", Path("/bin/false"), None, {}) == {}
