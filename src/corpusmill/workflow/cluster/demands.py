"""What each step needs of a machine, from its kind, its model's preset and the size of its input."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.files import files_under, read_json
from corpusmill.core.io.own_yaml import read_yaml
from corpusmill.core.models import Entry
from corpusmill.core.steps.kinds import kinds
from corpusmill.core.steps.step import LINKED, TRIED, Step
from corpusmill.core.training.rehearsal import TRIAL
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.graph import Graph

# Measuring a million audio files would take longer than it is worth.
MB_PER_REFERENCED_FILE = 0.3
MB_PER_UNCOUNTED_RECORD = 0.000125
# A step within these is done sooner than a queue would start it, and is no burden on a login node.
TINY_MINUTES, TINY_MEM_MB = 2, 3000
# A driver may take half of these to compile a framework's kernels.
TRIAL_MINUTES = 60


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
    for setting, by_value in row.pop("by_setting", {}).items():
        row |= by_value.get(step.settings.get(setting), {})
    return row if preset == "laptop" else row | changes.get(preset, changes.get("full", {}))


class Demands:
    def __init__(self, config: Config, graph: Graph) -> None:
        self._config, self._graph = config, graph
        self._raw_mb: dict[str, float] = {}
        for pattern in config.resources:
            if not any(fnmatchcase(name, pattern) for name in graph.steps):
                hint = suggest(pattern, [name for name, step in graph.steps.items() if _stem(step) == name])
                raise UserError(f"resources.{pattern}: no step has such a name. {hint}")

    def nodes(self, step: Step) -> int:
        """Those that its entry asks for. A step of one process has one."""
        owner = self._owners.get(step.name.removeprefix(TRIED)) if step.workers > 1 else None
        return owner.nodes if owner and step.workers % owner.nodes == 0 else 1

    def of(self, step: Step, nodes: int) -> Demand:
        """Ask again when the step is about to run: until then its inputs' sizes are guessed."""
        owner = self._owners.get(name := step.name.removeprefix(TRIED))
        row = row_of(step, owner.preset if owner else "laptop")
        taken = self._sampled(step, row["sample"])
        minutes = taken * self._rated(step, row["minutes_per_gb"], is_shared_out=True) / 1000
        growth = taken * self._rated(step, row["mem_per_mb"], is_shared_out=False)
        memory = (row["mem_mb"] + growth) * step.workers // nodes
        given: dict[str, int] = {}
        for pattern, resources in self._config.resources.items():
            given |= (
                resources.model_dump(exclude_none=True)
                if fnmatchcase(name, pattern) and LINKED not in step.inputs
                else {}
            )
        if step.settings.get(TRIAL):
            given["runtime"] = min(given.get("runtime", row["runtime"]), TRIAL_MINUTES)
        is_light = step.environment is None and step.threads == 1 and not given
        # Shards would share the driver's few cores, so they are tiny only if all of them together are.
        is_short = minutes * self._readers[_stem(step), None] <= TINY_MINUTES
        return Demand(
            mem_mb=given.get("mem_mb", 100 * math.ceil(memory / 100)),
            runtime=given.get("runtime", max(row["runtime"], math.ceil(minutes))),
            runtime_is_given="runtime" in given and not step.settings.get(TRIAL),
            is_tiny=is_light and is_short and memory <= TINY_MEM_MB,
        )

    def _rated(self, step: Step, rates: float | Mapping[str, float], is_shared_out: bool) -> float:
        """The megabytes that it reads, each times its rate."""
        if not isinstance(rates, Mapping):
            own = rates * self._own_raw_mb(step)
            rates = dict.fromkeys(step.inputs, rates)
        else:
            own = sum(
                rate
                * (self._behind(step) if name == "raw" else _megabytes(map(Path, step.raw.get(name, ()))))
                for name, rate in rates.items()
            )
        paths = [(path, rate) for name, rate in rates.items() if rate for path in step.inputs.get(name, ())]
        made = own + sum(
            rate * self._result_mb(path) / (self._readers[_stem(step), path] if is_shared_out else 1)
            for path, rate in paths
        )
        unmade = [rate for path, rate in paths if not (self._config.folder.root / path).exists()]
        return max(made, max(unmade) * self._behind(step)) if unmade and is_shared_out else made

    def _behind(self, step: Step) -> float:
        """Its share of the raw data that it comes from."""
        return (
            sum(map(self._own_raw_mb, self._graph.with_ancestors([step]))) / self._readers[_stem(step), None]
        )

    def _sampled(self, step: Step, setting: str | None) -> float:
        """The part of its input that it takes."""
        if not setting:
            return 1
        ledgers = filter(None, (parent.outputs.get("ledger") for parent in self._graph.parents(step)))
        try:
            records = sum(read_json(self._config.folder.root / path)["kept"] for path in ledgers)
        except (OSError, ValueError, LookupError, TypeError):
            records = self._behind(step) / MB_PER_UNCOUNTED_RECORD
        return min(1.0, float(step.settings[setting] / max(records, 1)))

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
    def _readers(self) -> Counter[tuple[str, str | None]]:
        """How many shards of each piece of work read each file; under None, how many there are."""
        return Counter(
            (_stem(step), path)
            for step in self._graph.steps.values()
            for path in {None, *(path for paths in step.inputs.values() for path in paths)}
        )

    @cached_property
    def _owners(self) -> dict[str, Entry]:
        """A step that several models share, such as an index, goes with the first."""
        owners: dict[str, Entry] = {}
        for home, entry in self._config.models():
            own = self._graph.of_model(home)
            owners = {step.name: entry for step in self._graph.with_ancestors(own)} | owners
            owners |= {step.name: entry for step in own}
        return owners


def _stem(step: Step) -> str:
    """What the shards of one piece of work share of their names. Any other step's is all of its name."""
    is_shard = step.kind and kinds()[step.kind].step.endswith(("{shard}", "{part}"))
    return step.name.rstrip("0123456789") if is_shard else step.name


def _megabytes(paths: Iterable[Path]) -> float:
    return sum(file.stat().st_size for path in paths if path.exists() for file in files_under(path)) / 1e6
