"""At full size, a job asks for what it needs, for not much more, and for nothing that Slurm refuses."""

import os
from contextlib import chdir
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import yaml

from corpusmill.core.io.files import write_json
from corpusmill.workflow.cluster import slurm, slurm_limits
from corpusmill.workflow.cluster.demands import TINY_MEM_MB, TINY_MINUTES, row_of
from corpusmill.workflow.cluster.placement import Placement
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.clusters.cluster import program
from tests.project import CHECKOUT, Project

GROWTH = yaml.safe_load(Path(__file__).with_name("growth.yaml").read_text())
# A job is also two Snakemakes and the launcher, and none asks for less time than this.
AROUND_THE_SCRIPT_MB, LEAST_MINUTES = 270, 10


def matching(name, table, default=None):
    return next((value for pattern, value in table.items() if fnmatchcase(name, pattern)), default)


def predicted(what, size):
    """Minutes and megabytes, on the line through the two that were measured."""
    (fewer, more), seconds, megabytes = GROWTH["measured"][what]

    def at_size(small, large):
        return small + (large - small) * (size - fewer) / (more - fewer)

    peak = at_size(*megabytes) if isinstance(megabytes, list) else megabytes
    return at_size(*seconds) / 60, peak + AROUND_THE_SCRIPT_MB


def fill(graph, results, case):
    """Every step's outputs, as sparse files."""
    for path in graph.producers:
        size = round(1e6 * matching(path, case["files"], 0.3))
        write_json(results / path, {"kept": case.get("kept")})
        if not path.endswith("ledger.json"):
            os.truncate(results / path, size)
        if path in graph.downloads.sources:
            graph.downloads.fetched[path] = {"bytes": size}


def test_every_full_size_recipe_has_its_sizes():
    assert {path.stem for path in CHECKOUT.glob("recipes/*-full.yaml")} <= GROWTH["recipes"].keys()


@pytest.mark.parametrize("name", GROWTH["recipes"])
def test_a_request_is_between_once_and_three_times_the_measured_growth(tmp_path, name):
    case = GROWTH["recipes"][name]
    with chdir(tmp_path):
        graph = Graph(config := load_config([CHECKOUT / f"recipes/{name.split()[0]}.yaml"]))
        steps = [step for step in graph.steps.values() if not row_of(step)["network"]]
        placement = Placement(config, graph, "run", "other", {})
        without_data = {step.name: placement.resources(step, 1) for step in steps if step.environment}
        fill(graph, config.folder.root, case)
        placement = Placement(config, graph, "run", "other", {})
        asked = [(step, placement.is_queued(step, 1), placement.resources(step, 1)) for step in steps]

    wrong = {}
    for step, is_queued, request in asked:
        work, least = matching(step.name, case["steps"]), (0, 0)
        if step.environment:  # These read their data piece by piece.
            most = [3 * without_data[step.name][key] for key in ("runtime", "mem_mb")]
        elif not work:
            most = (0, 0) if is_queued else (request["runtime"], request["mem_mb"])
        elif is_queued:
            least = predicted(*work)
            most = max(3 * least[0], LEAST_MINUTES), 3 * least[1]
        else:
            request = dict(zip(("runtime", "mem_mb"), predicted(*work), strict=True))
            most = TINY_MINUTES, TINY_MEM_MB
        if not (least[0] <= request["runtime"] <= most[0] and least[1] <= request["mem_mb"] <= most[1]):
            wrong[step.name] = (least, request["runtime"], request["mem_mb"], most)
    assert wrong == {}
    assert all(any(fnmatchcase(step.name, pattern) for step in steps) for pattern in case["steps"])


# What a Slurm with accounting answers. The tests' own has none.
SLURM = """#!/bin/sh
say() { printf '%s\\n' "$@"; }
case "$(basename "$0") $*" in
sinfo*) say 'main*|7-00:00:00|64000|8|(null)|2' 'big|infinite|64000|8|(null)|1' ;;
*"show config") say 'AccountingStorageType   = accounting_storage/slurmdbd' 'ClusterName = here' ;;
*"show partition") say 'PartitionName=main QoS=N/A MaxMemPerNode=UNLIMITED' 'PartitionName=big QoS=wide' ;;
*"show node") say 'NodeName=a RealMemory=64000 MemSpecLimit=4000 Partitions=main,big Comment=x RealMemory=1'
    ;;
*"show user"*) say lab ;;
*"show association"*)
    say 'here|guests||normal||03:00:00||' 'here|lab||day,urgent|day|||' 'there|lab||normal||01:00:00||' ;;
*"show qos"*)
    say 'normal||||' 'day||12:00:00||' 'wide||06:00:00|cpu=8,mem=32G|' \\
        'urgent|OverPartQOS|00:30:00||mem=1000M'
esac
"""


@pytest.mark.parametrize(
    ("cluster", "defaults", "most"),
    [
        ({}, {}, [60_000, 720]),
        ({"account": "guests"}, {}, [60_000, 180]),
        ({"partition": "big"}, {}, [32_768, 360]),
        ({"partition": "big"}, {"qos": "urgent"}, [1000, 30]),
    ],
)
def test_no_job_asks_for_more_than_its_qos_and_its_node_give(tmp_path, monkeypatch, cluster, defaults, most):
    for name in ("sinfo", "scontrol", "sacctmgr"):
        program(tmp_path / "bin", name, SLURM)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    for module in (slurm, slurm_limits):  # Its answers must not outlast this test.
        for name, cached in vars(module).items():
            if hasattr(cached, "cache_clear"):
                monkeypatch.setattr(module, name, cached.__wrapped__)
    project = Project(tmp_path, "translation")
    project.config |= {"cluster": cluster, "resources": {"*/train": {"mem_mb": "1 TB", "runtime": "30d"}}}
    project.save_config()
    with chdir(tmp_path):
        graph = Graph(config := load_config([]))
        step = graph.steps["translation/m/teacher-0/train"]
        asked = Placement(config, graph, "run", "slurm", defaults).resources(step, 1)
    assert [asked["mem_mb"], asked["runtime"]] == most
