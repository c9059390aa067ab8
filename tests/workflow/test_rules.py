"""rules/ is a true map, and Snakemake is used only as it has been tested."""

import os
import re
import tarfile
import tomllib
from collections import defaultdict
from contextlib import chdir
from importlib import metadata
from pathlib import Path

import pytest

from corpusmill.core.errors import UserError
from corpusmill.core.steps.kinds import kinds
from corpusmill.workflow.cluster.demands import row_of
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.seam import patches
from tests.project import CHECKOUT


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("every-kind")):
        with tarfile.open(CHECKOUT / "tests/releases/29d0241.tar.xz") as archive:
            archive.extractall(filter="data")
        files = [Path("config.yaml"), CHECKOUT / "tests/releases/every-kind.yaml"]
        for name in ("1.large", "2.large"):
            Path(name).touch()
            os.truncate(name, 300 * 10**6)
        large = {"large": {"format": "lines", "path": "*.large"}}
        return Graph(load_config(files, {"corpora": large, "experiments": {"e": {"of": "speech/m"}}}))


def test_each_kind_is_used_and_reads_only_from_those_that_it_names(graph):
    read = defaultdict(set)
    for step in (step for step in graph.steps.values() if step.name not in graph.keepers):
        read[step.kind] |= {parent.kind for parent in graph.parents(step)} | ({"raw"} if step.raw else set())
    assert read.keys() == kinds().keys() - {"try_step"}
    for name, kind in kinds().items():
        assert read[name] <= {*kind.input} <= {*kinds(), "raw"}, name


def test_each_kind_has_a_script_a_revision_and_known_resources(graph):
    known = {"mem_mb", "mem_per_mb", "runtime", "minutes_per_gb", "sample", "gpu", "network"}
    for step in graph.steps.values():
        assert (CHECKOUT / "scripts" / step.script).is_file()
        assert step.revision > 0
        assert all(
            row_of(step, preset).keys() == known for preset in ("laptop", *step.resources.get("presets", ()))
        )


def test_only_tested_versions_are_admitted():
    wanted = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = dict(re.findall(r"^([\w-]+)(?:\[\w+\])?==(.+)$", "\n".join(wanted), re.MULTILINE))
    assert {package: (pins[package],) for package in patches.TESTED} == patches.TESTED


def test_an_untested_version_is_refused(monkeypatch):
    monkeypatch.setattr(metadata, "version", lambda package: "9.99.0")
    with pytest.raises(
        UserError, match=r"not been tested with version 9\.99\.0\. Run: pip install snakemake=="
    ):
        patches.check_versions()
