"""What each step needs of a machine, from its kind, its model's preset and the size of its input."""

import math
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.files import files_under
from corpusmill.core.io.own_yaml import read_yaml
from corpusmill.core.models import Entry
from corpusmill.core.steps.step import LINKED, Step
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.graph import Graph

# Measuring a million audio files would take longer than it is worth.
MB_PER_REFERENCED_FILE = 0.3
# A step within these is done sooner than a queue would start it, and is no burden on a login node.
TINY_MINUTES, TINY_MEM_MB = 2, 3000


@dataclass(frozen=True)
class Demand:
    mem_mb: int
    """On each node."""
    runtime: int
    runtime_is_given: bool
    is_tiny: bool


@cache
def _defaults() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_name("resources.yaml"))


def row_of(step: Step, preset: str = "laptop") -> dict[str, Any]:
    row = {**_defaults(), **step.resources}
    changes = row.pop("presets", {})
    return row if preset == "laptop" else row | changes.get(preset, changes.get("full", {}))


class Demands:
    def __init__(self, config: Config, graph: Graph) -> None:
        self._config, self._graph = config, graph
        self._raw_mb: dict[str, float] = {}
        for pattern in config.resources:
            if not any(fnmatchcase(name, pattern) for name in graph.steps):
                hint = suggest(pattern, [name for name in graph.steps if not _is_shard(name)])
                raise UserError(f"resources.{pattern}: no step has such a name. {hint}")

    def nodes(self, step: Step) -> int:
        """Those that its entry asks for. A step of one process has one."""
        owner = self._owners.get(step.name) if step.workers > 1 else None
        return owner.nodes if owner and step.workers % owner.nodes == 0 else 1

    def of(self, step: Step, nodes: int) -> Demand:
        """Inputs that are not made yet count as empty, so ask again when the step is about to run."""
        owner = self._owners.get(step.name)
        row = row_of(step, owner.preset if owner else "laptop")
        read = self._own_raw_mb(step) + sum(
            self._result_mb(path) for paths in step.inputs.values() for path in paths
        )
        behind = (
            sum(map(self._own_raw_mb, self._graph.with_ancestors([step]))) if row["minutes_per_gb"] else 0
        )
        minutes = row["minutes_per_gb"] * max(read, behind / self._shards.get(_stem(step.name), 1)) / 1000
        memory = (row["mem_mb"] + row["mem_per_mb"] * read) * step.workers // nodes
        given: dict[str, int] = {}
        for pattern, resources in self._config.resources.items():
            given |= (
                resources.model_dump(exclude_none=True)
                if fnmatchcase(step.name, pattern) and LINKED not in step.inputs
                else {}
            )
        is_light = step.environment is None and step.threads == 1 and not given
        return Demand(
            mem_mb=given.get("mem_mb", 100 * math.ceil(memory / 100)),
            runtime=given.get("runtime", row["runtime"] + round(minutes)),
            runtime_is_given="runtime" in given,
            is_tiny=is_light and minutes <= TINY_MINUTES and memory <= TINY_MEM_MB,
        )

    def _result_mb(self, path: str) -> float:
        if path in self._graph.downloads.sources:
            return self._graph.downloads.megabytes(path)
        return _megabytes([self._config.folder.root / path])

    def _own_raw_mb(self, step: Step) -> float:
        if step.name in self._graph.downloads.sources:
            return self._result_mb(step.name)
        if step.name not in self._raw_mb:
            files = [Path(path) for paths in step.raw.values() for path in paths]
            self._raw_mb[step.name] = _megabytes(files) + MB_PER_REFERENCED_FILE * len(step.referenced)
        return self._raw_mb[step.name]

    @cached_property
    def _shards(self) -> Counter[str | None]:
        return Counter(filter(None, map(_stem, self._graph.steps)))

    @cached_property
    def _owners(self) -> dict[str, Entry]:
        """A step that several models share, such as an index, goes with the first."""
        owners: dict[str, Entry] = {}
        for home, entry in self._config.models():
            own = self._graph.of_model(home)
            owners = {step.name: entry for step in self._graph.with_ancestors(own)} | owners
            owners |= {step.name: entry for step in own}
        return owners


def _is_shard(name: str) -> bool:
    return name.rpartition("/")[2].isdigit()


def _stem(name: str) -> str | None:
    """What the shards of one piece of work share."""
    return name.rpartition("/")[0] if _is_shard(name) else None


def _megabytes(paths: list[Path]) -> float:
    return sum(file.stat().st_size for path in paths if path.exists() for file in files_under(path)) / 1e6
