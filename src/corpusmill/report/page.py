"""The report as one HTML file. It has no script and loads nothing, and its own policy forbids both."""

import math
from collections import Counter
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from corpusmill.core.provenance.lineage import RESOLVED
from corpusmill.core.provenance.redaction import redactor
from corpusmill.core.steps.step import Results
from corpusmill.core.training.progress import format_duration
from corpusmill.report.curves import curves
from corpusmill.report.graphs import graphs
from corpusmill.report.groups import Group, groups, siblings
from corpusmill.report.ledgers import Ledgers
from corpusmill.report.run import Run
from corpusmill.report.samples import samples
from corpusmill.report.scores import models
from corpusmill.report.text import visible

REPORT_VERSION = 1
SHARED = "corpora and shared steps"


def render(results: Results, state: str) -> str:
    run = Run(results)
    sections = {
        "models": models(run),
        "curves": curves(run),
        "ledgers": Ledgers(run),
        "samples": samples(run),
        "costs": _costs(run),
        "graphs": graphs(run),
        "failures": run.failures(),
        "ran_on": _ran_on(run),
        "config": _config(run),
    }
    page = _environment().get_template("page.html")
    return page.render(
        sections,
        run=run,
        states=Counter(step.state for step in run.steps.values()),
        total=Group(list(run.steps.values())),
        state=state,
        format_version=REPORT_VERSION,
        version=metadata.version("corpusmill"),
        written=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
    )


def _environment() -> Environment:
    hide = redactor()

    def shown(value: Any) -> Any:
        """Whatever a template prints comes through here, and is escaped afterwards."""
        return visible(hide(value)) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = Environment(
        loader=PackageLoader("corpusmill.report"),
        autoescape=True,
        finalize=shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "duration": _duration,
        "memory": _memory,
        "share": _share,
        "tick": _tick,
        "score": _score,
    }
    return environment


def _costs(run: Run) -> dict[str, list[Group]]:
    """Unlike shards, each corpus has a row of its own."""
    found: dict[str, list[Group]] = {home: [] for home in (*run.models, SHARED)}
    for group in groups(run, lambda step: step.name if step.is_corpus else siblings(step)):
        found.get(group.home, found[SHARED]).append(group)
    places = {name: place for place, name in enumerate(run.steps)}
    return {
        home: sorted(rows, key=lambda row: places[row.steps[0].name]) for home, rows in found.items() if rows
    }


def _ran_on(run: Run) -> dict[str, list[str]]:
    """Without host names: the report is for sending."""
    found: dict[str, set[str]] = {"Machines": set(), "Locks": set(), "corpusmill": set()}
    for name, step in run.steps.items():
        with run.reading(run.results.receipt(name)):
            for each in [step.receipt, *step.receipt.get("legs", ())] if step.receipt else ():
                ran_on, machine = each["ran_on"], each["ran_on"]["machine"]
                found["Machines"].add(
                    ", ".join(
                        filter(None, (machine["processor"], machine["platform"], ran_on["device"].upper()))
                    )
                )
                found["corpusmill"].add(f"{ran_on['corpusmill']}, source {ran_on['source'][:12]}")
                if lock := ran_on.get("lock"):
                    found["Locks"].add(f"{lock['name']} {lock['sha256'][:12]}")
    return {kind: sorted(values) for kind, values in found.items() if values}


def _config(run: Run) -> str:
    path = run.results.root / RESOLVED
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _duration(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 59.95 else format_duration(seconds)


def _memory(megabytes: float) -> str:
    return f"{megabytes:.0f} MB" if megabytes < 1000 else f"{megabytes / 1000:.1f} GB"


def _share(part: float, whole: float) -> float:
    """In per cent, for a position or a width."""
    return round(min(max(100 * part / whole, 0), 100), 2) if whole and math.isfinite(part) else 0


def _score(value: float) -> str:
    return f"{value:,.2f}" if abs(value) < 1e6 else f"{value:.3g}"


def _tick(value: float) -> str:
    return (
        f"{value / 1e6:g}M"
        if abs(value) >= 1e6
        else f"{value / 1e3:g}k"
        if abs(value) >= 1e4
        else f"{value:g}"
    )
