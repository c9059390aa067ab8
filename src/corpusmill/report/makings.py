"""What made a model: its software, its settings and its cost."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from corpusmill.core.home import WORKFLOW
from corpusmill.core.io.digests import digest_file
from corpusmill.core.steps.step import home_of, is_link
from corpusmill.report.groups import Group
from corpusmill.report.run import Node, Run
from corpusmill.report.text import plain

# The releases that did not name their framework in a receipt had these.
FRAMEWORK = re.compile(r"^(pymarian|mindspore|tensorflow|horovod|torch|transformers)==(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Making:
    """Of one entry, or of several runs together."""

    software: dict[str, list[str]]
    own: Group
    """Its steps, whichever entry did the work. Each counts once."""
    shared: Group
    """Those of them that others ask for too."""
    sharers: str
    earlier: Group
    """What it builds on: corpora, downloads and other entries' models."""


def making(run: Run, homes: Sequence[str]) -> Making:
    work = {step.name: step for home in homes for step in run.work_of(home).values()}
    others = {
        name: [each for each in map(home_of, run.askers(step)) if each not in homes]
        for name, step in work.items()
    }
    steps = run.upstream(work.values())
    return Making(
        _software(run, work.values()),
        Group(list(work.values())),
        Group([step for name, step in work.items() if others[name]]),
        run.names.of(home for each in others.values() for home in each),
        Group([step for step in steps if step.name not in work and not is_link(step.plan)]),
    )


def settings(run: Run, home: str) -> dict[str, str]:
    return {key: plain(value) for key, value in sorted(run.settings_of(home).items())}


def _software(run: Run, steps: Iterable[Node]) -> dict[str, list[str]]:
    """A trainer's is that of its legs, which may be older than its receipt."""
    trained, others, releases = set[str](), set[str](), set[str]()
    for step in steps:
        with run.reading(run.results.receipt(step.name)):
            receipt = step.receipt or {}
            for each in receipt.get("legs") or filter(None, [receipt]):
                (trained if "legs" in receipt else others).add(software(each["ran_on"]))
                releases.add(each["ran_on"]["corpusmill"])
    found = {"Trained with": trained, "Run with": others - trained, "corpusmill": releases}
    return {label: sorted(names - {""}) for label, names in found.items() if names - {""}}


def software(ran_on: Mapping[str, Any]) -> str:
    """Nothing for a step that needs no framework."""
    lock = ran_on.get("lock")
    versions = ran_on.get("framework") or (_pinned(lock["sha256"]) if lock else {})
    named = ", ".join(f"{package} {version}" for package, version in versions.items())
    if lock:
        place = f"lock {lock['name']} {lock['sha256'][:12]}"
    else:
        place = f"the site's own {site}" if (site := ran_on.get("site_environment")) else ""
    return f"{named} ({place})" if named and place else named or place


@cache
def _pinned(sha256: str) -> dict[str, str]:
    """Only if this installation has that very lock: another of the same name may pin other versions."""
    locks = (lock for lock in (WORKFLOW / "envs").glob("*.lock") if digest_file(lock) == sha256)
    return {name: pin for lock in locks for name, pin in FRAMEWORK.findall(lock.read_text(encoding="utf-8"))}
