"""Whether any test record is in a model's training data. Both are read again; no ledger is believed."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from corpusmill.audit.findings import Finding, counted, note
from corpusmill.audit.identities import HeldOut, folded_lines, identity, sentence_kind
from corpusmill.audit.ledgers import kept_file
from corpusmill.audit.runs import Run
from corpusmill.audit.stored import JSON_FORMS, line_blocks, rows
from corpusmill.corpora.steps import records_of

EXAMPLES_SHOWN = 3
ROWS_AT_ONCE = 1000


@dataclass
class Search:
    """One scored entry's corpora, against all the data behind its models and those that they started from."""

    findings: list[Finding] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    """The training files that were read."""


def scored_entries(run: Run) -> list[str]:
    """Their scoring steps, finished or not, so that a leak is found before the training."""
    steps = (step for step in run.lineage.order if step not in run.lineage.left_over)
    return [step for step in steps if "splits" in run.lineage.plan(step)["settings"]]


def search_for_leaks(run: Run, scoring: str, intact: Container[str]) -> Search:
    home, search = scoring.rpartition("/")[0], Search()
    behind = [step for step in run.lineage.with_ancestors([scoring]) if step in run.receipts]
    sifted = [step for step in behind if "ledger" in run.receipts[step]["outputs"]]
    sifted = [step for step in sifted if not step.startswith("corpora/")]
    held_out = dict(_held_out(run, scoring, intact)) if sifted else {}
    searched: set[str] = set()
    for step in sifted if held_out else ():
        file = kept_file(run.receipts[step])
        if file and file not in intact:
            continue
        settings = run.receipts[step]["plan"]["settings"]
        kind = _kind(run.root / file, settings) if file else None
        known = {name: each.sources[kind] for name, each in held_out.items() if kind and kind in each.sources}
        if file and kind and known:
            searched.add(step)
            search.files.add(file)
            for (corpus, split), hits in _hits(run.root / file, settings, known).items():
                search.findings.append(_finding(home, step, file, corpus, split, kind, hits))
        elif step.startswith(f"{home}/") and searched.isdisjoint(run.lineage.with_ancestors([step])):
            message = f"This training data is in no form that the test corpora of {home} can be sought in."
            search.findings.append(note("leaks_unchecked", step, file, message))
    return search


def _held_out(run: Run, scoring: str, intact: Container[str]) -> Iterator[tuple[tuple[str, str], HeldOut]]:
    for corpus, split in dict.fromkeys(map(tuple, run.lineage.plan(scoring)["settings"]["splits"])):
        (file,) = records_of([corpus])
        if file in intact:
            held_out = HeldOut()
            for row in rows(run.root / file):
                held_out.add(row.data, row.sources)
            yield (corpus, split), held_out


def _kind(file: Path, settings: Mapping[str, Any]) -> str | None:
    """Plain text has no keys, so its step's settings name the `language` of one `column`, or the `src`."""
    if file.name.endswith(JSON_FORMS):
        first = next(rows(file), None)
        return found.kind if first and (found := identity(first.data)) else None
    language = settings.get("language") or settings.get("src")
    return sentence_kind(language) if language else None


def _keys(file: Path, column: int) -> Iterator[list[str]]:
    """Of each row, many at a time."""
    if file.name.endswith(JSON_FORMS):
        keys = (found.key if (found := identity(row.data)) else "" for row in rows(file))
        yield from iter(lambda: list(islice(keys, ROWS_AT_ONCE)), [])
        return
    for block in line_blocks(file):
        width = block.count(b"\t", 0, block.index(b"\n")) + 1
        fields = block[:-1].replace(b"\t", b"\n").split(b"\n")
        yield folded_lines(b"\n".join(fields[column::width]).decode())


def _hits(
    file: Path, settings: Mapping[str, Any], known: Mapping[tuple[str, str], Mapping[str, str]]
) -> dict[tuple[str, str], dict[str, int]]:
    """For each corpus, the sources of its leaked records, each with the first row that has it."""
    hits: dict[tuple[str, str], dict[str, int]] = {}
    wanted, passed = {key for sources in known.values() for key in sources}, 0
    for keys in _keys(file, settings.get("column", 0)):
        for number, key in enumerate(keys, passed + 1) if not wanted.isdisjoint(keys) else ():
            for name, sources in known.items():
                if key in sources:
                    hits.setdefault(name, {}).setdefault(sources[key], number)
        passed += len(keys)
    return hits


def _finding(
    home: str, step: str, file: str, corpus: str, split: str, kind: str, hits: dict[str, int]
) -> Finding:
    examples = ", ".join(f"{source} is row {row:,}" for source, row in islice(hits.items(), EXAMPLES_SHOWN))
    remedy = (
        "Set `drop_leaks: true` on the model and its corpora."
        if step.startswith(f"{home}/")
        else f"{home} starts from the model that learnt from it. Add the corpus to that model's `test`."
    )
    message = (
        f"This training data leaks {counted(len(hits), 'record')} of {corpus}, the {split} corpus of {home} "
        f"(the same {kind}): {examples}. {remedy}"
    )
    return Finding("leak", step, file, message, is_problem=split == "test")
