"""Every receipt of a results folder, and which step made what another read. It writes nothing."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from corpusmill.core.io.digests import digest_file, digest_if_readable
from corpusmill.core.io.files import json_text, read_versioned, write_if_changed
from corpusmill.core.provenance.receipts import (
    DAMAGE,
    RECEIPT_VERSION,
    Receipt,
    checked_plan,
    checked_receipt,
    read_receipt,
    require_texts,
)
from corpusmill.core.steps.step import PLAN_VERSION, Plan, Results, home_of

RESOLVED = "config.resolved.yaml"
OUTLINE = "steps.json"
OUTLINE_VERSION = 1


def write_outline(results: Results, steps: Iterable[str], keepers: Mapping[str, str] | None = None) -> None:
    """Name the steps that config.resolved.yaml calls for, which only its raw files could otherwise tell."""
    config = digest_file(results.root / RESOLVED)
    outline = {"format_version": OUTLINE_VERSION, "config_sha256": config, "steps": sorted(steps)}
    outline |= {"keepers": dict(keepers)} if keepers else {}
    write_if_changed(results.root / OUTLINE, json_text(outline))


def read_keepers(results: Results) -> dict[str, str]:
    return dict((_read_outline(results.root / OUTLINE) or {}).get("keepers", {}))


def where_kept(results: Results, output: str) -> Path:
    """An experiment's run has no file of its own where another step has done the work."""
    for asked, keeper in read_keepers(results).items():
        theirs, ours = (step.rpartition("/")[0] for step in (keeper, asked))
        if output.startswith(f"{ours}/") and not results.receipt(asked).exists():
            path = theirs + output.removeprefix(ours)
            if (
                path
                in (read_receipt(results.receipt(keeper)) or {}).get("plan", {}).get("outputs", {}).values()
            ):
                return results.root / path
    return results.root / output


def intact_outline(results: Results) -> list[str] | None:
    """Its steps. None unless config.resolved.yaml is still the one that it was written for."""
    outline = _read_outline(results.root / OUTLINE)
    is_intact = outline and outline["config_sha256"] == digest_if_readable(results.root / RESOLVED)
    return outline["steps"] if outline and is_intact else None


class Lineage:
    """It needs neither the config nor the raw files, and works beside a run."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.damaged: list[str] = []
        """The steps whose receipts cannot be read."""
        self.outline = _read_outline(results.root / OUTLINE)
        self.keepers: dict[str, str] = (self.outline or {}).get("keepers", {})
        """For each step that an entry asks for and shares, the one that does the work."""
        self.plans: dict[str, Plan] = {}
        """Of every step, finished or not, as the driver last wrote them. A receipt has the one that ran."""
        found: dict[str, Receipt] = {}
        for step, path in _named(results.root / "plans"):
            with suppress(*DAMAGE):
                self.plans[step] = checked_plan(read_versioned(path, PLAN_VERSION), step)
        for step, path in _named(results.root / "receipts"):
            try:
                found[step] = checked_receipt(read_versioned(path, RECEIPT_VERSION), step)
            except FileNotFoundError:  # Snakemake removes it when the step runs again.
                continue
            except DAMAGE:
                self.damaged.append(step)

        self._known = self.plans | {step: receipt["plan"] for step, receipt in found.items()}
        called_for = set(self.outline["steps"] if self.outline else self._known)
        self._producers = {
            path: step
            for step in sorted(self._known, key=lambda step: (step in called_for, step in found))
            for path in self._known[step]["outputs"].values()
        }
        self.order = self._by_depth()
        """Every step that has a plan or a receipt, each after those that it read from."""
        self.receipts: dict[str, Receipt] = {step: found[step] for step in self.order if step in found}
        """Of the finished steps, in that order."""
        current = called_for | set(self.with_ancestors(called_for & self._known.keys()))
        self.left_over = {*self.order, *self.damaged} - current
        """The steps of earlier configs, on which nothing in the last one builds."""

    def plan(self, step: str) -> Plan:
        """The one that ran, or else the one that is to run."""
        return self._known[step]

    def work_of(self, home: str) -> list[str]:
        """The steps that do an entry's work, under whichever entry's name, in `order`. None is a link."""
        asked = (step for step in (*self.order, *self.keepers) if home_of(step) == home)
        own = {
            self.keepers.get(step, step)
            for step in asked
            if step in self.keepers or step not in self.left_over
        }
        return [step for step in self.order if step in own]

    def producer(self, path: str) -> str | None:
        """The step that writes a path of the results folder, or the folder that it is in."""
        places = (path, *map(str, PurePosixPath(path).parents))
        return next((self._producers[place] for place in places if place in self._producers), None)

    def parents(self, step: str) -> list[str]:
        paths = (path for paths in self.plan(step)["inputs"].values() for path in paths)
        return list(dict.fromkeys(filter(None, map(self.producer, paths))))

    def with_ancestors(self, steps: Iterable[str]) -> list[str]:
        """In `order`."""
        seen, waiting = set(), list(steps)
        while waiting:
            if (step := waiting.pop()) not in seen:
                seen.add(step)
                waiting += self.parents(step)
        return [step for step in self.order if step in seen]

    def with_descendants(self, steps: Iterable[str]) -> list[str]:
        """In `order`."""
        seen = set(steps)
        for step in self.order:
            if not seen.isdisjoint(self.parents(step)):
                seen.add(step)
        return [step for step in self.order if step in seen]

    def _by_depth(self) -> list[str]:
        depths: dict[str, int] = {}

        def depth(step: str) -> int:
            if step not in depths:
                depths[step] = 0  # Receipts of different configs can form a cycle.
                depths[step] = 1 + max(map(depth, self.parents(step)), default=0)
            return depths[step]

        return sorted(sorted(self._known), key=depth)


def _named(folder: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob("[!.]*.json")):
        if not path.is_dir():
            yield path.relative_to(folder).as_posix().removesuffix(".json"), path


def _read_outline(path: Path) -> dict[str, Any] | None:
    with suppress(*DAMAGE):
        outline = read_versioned(path, OUTLINE_VERSION)
        require_texts(outline["config_sha256"], *outline["steps"], *outline.get("keepers", {}).values())
        return outline
    return None
