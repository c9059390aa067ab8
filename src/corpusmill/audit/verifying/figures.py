"""Whether each score follows from its predictions, and each table from the scores. No receipt is believed."""

import multiprocessing
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from corpusmill.audit.findings import Finding, note, some_of
from corpusmill.audit.packing import chosen_contents
from corpusmill.audit.rescoring import (
    Rescoring,
    facts_file,
    is_of_earlier_release,
    is_scoring,
    read_facts,
    scorer_of,
)
from corpusmill.audit.runs import Run, digests_of
from corpusmill.audit.stored import UNREADABLE
from corpusmill.core.io.digests import files_of
from corpusmill.core.io.files import read_json
from corpusmill.core.provenance.receipts import Receipt, is_edited
from corpusmill.core.scoring.groups import COLUMNS
from corpusmill.core.scoring.scorers import Facts, Scorer
from corpusmill.core.scoring.scores import read_scores, scores_text
from corpusmill.core.steps.processes import die_with_parent
from corpusmill.core.steps.step import Plan

JOINED, NOT_RECOMPUTED = "scores.tsv", "not_recomputed"
# Each process loads the scorers and counts the baselines for itself.
ENTRIES_FOR_A_PROCESS, MOST_PROCESSES = 8, 16
ALTERED = "a file or receipt that they come from is not as recorded"


def is_experiment(plan: Plan) -> bool:
    return any(path.startswith("experiments/") for path in plan["outputs"].values())


class Figures:
    """Those that the finished ones of `steps` wrote. `known` are digests that were just taken."""

    def __init__(
        self, run: Run, steps: Iterable[str], known: Mapping[Path, str | None] | None = None
    ) -> None:
        self.findings: list[Finding] = []
        self.scores = self.tables = 0
        """How many were recomputed."""
        self._run, self._digests, self._facts = run, dict(known or {}), dict[str, Facts | None]()
        self._withheld = {*chosen_contents(run).withheld} if run.is_crate else set()
        entries: list[Rescoring] = []
        for receipt in filter(None, map(run.lineage.receipts.get, steps)):
            plan = receipt["plan"]
            try:
                if is_experiment(plan) or JOINED in plan["outputs"].values():
                    self.findings += self._check_tables(receipt)
                for table in (path for path in plan["outputs"].values() if path.endswith(f"/{JOINED}")):
                    entries += self._prepare(receipt, table)
            except (*UNREADABLE, AttributeError, ArithmeticError) as error:
                self._pass_over(receipt, f"that ends in {type(error).__name__}: {error}", is_problem=True)
        for entry, (count, faults) in zip(entries, _check_all(entries), strict=True):
            self.scores += count
            if faults:
                step = entry.receipt["plan"]["step"]
                self.findings.append(Finding("wrong_score", step, entry.table, " ".join(faults)))

    def _pass_over(self, receipt: Receipt, why: str, is_problem: bool = False, what: str = "figures") -> None:
        step, outputs = receipt["plan"]["step"], receipt["plan"]["outputs"].values()
        if step not in self._run.lineage.left_over or JOINED in outputs:  # Every config calls for that one.
            message = f"Its {what} were not recomputed: {why}."
            self.findings.append(Finding(NOT_RECOMPUTED, step, None, message, is_problem))

    def _stand(self, receipt: Receipt, keys: Sequence[str]) -> bool:
        """Whether the step's outputs, and its inputs under `keys`, are as it has them. It says so if not."""
        files = {
            path: digest for each in receipt["outputs"].values() for path, digest in files_of(each).items()
        }
        for read in (read for key in keys for read in receipt["inputs"].get(key, ())):
            if not self._is_withheld(path := self._place(read["path"])):
                files |= files_of(read | {"path": path})
        self._digests |= digests_of({*map(self._run.root.joinpath, files)} - self._digests.keys())
        if is_edited(receipt) or any(self._digests[self._run.root / path] != files[path] for path in files):
            self._pass_over(receipt, ALTERED, is_problem=True)
            return False
        return True

    def _place(self, path: str) -> str:
        return self._run.original(path) if self._run.is_crate else path

    def _is_withheld(self, path: str) -> bool:
        return path in self._withheld and not (self._run.root / path).exists()

    def _prepare(self, receipt: Receipt, table: str) -> Iterator[Rescoring]:
        plan = receipt["plan"]
        if (scorer := scorer_of(plan["script"])) is None:
            self._pass_over(
                receipt, f"this release has no scorer in {plan['script']}", not is_scoring(plan["script"])
            )
            return
        if not self._stand(receipt, ["predictions", COLUMNS, *(() if self._run.is_crate else scorer.reads)]):
            return
        paths = map(self._place, plan["inputs"]["predictions"])
        here = [None if self._is_withheld(path) else path for path in paths]
        splits = zip(plan["settings"]["splits"], here, strict=True)
        if lacking := list(dict.fromkeys(corpus for (corpus, _), path in splits if path is None)):
            self._pass_over(
                receipt, "the crate has no predictions for them", what=f"scores on {', '.join(lacking)}"
            )
        if lacking and not any(here):
            return
        if (facts := self._facts_of(receipt, scorer)) is None:
            self._pass_over(receipt, "the model or data that their signatures and baselines need is not here")
        else:
            columns = list(map(self._place, plan["inputs"].get(COLUMNS, ())))
            yield Rescoring(self._run.root.absolute(), receipt, table, here, facts, columns)

    def _facts_of(self, receipt: Receipt, scorer: Scorer) -> Facts | None:
        if (name := facts_file(receipt, scorer)) not in self._facts:
            if self._run.is_crate and scorer.reads:
                file = self._run.root / name
                self._facts[name] = read_json(file) if file.exists() else None
            else:
                self._facts[name] = read_facts(self._run, receipt, scorer)
        return self._facts[name]

    def _check_tables(self, receipt: Receipt) -> Iterator[Finding]:
        run, plan = self._run, receipt["plan"]
        if not self._stand(receipt, ["scores"]):
            return
        read = plan["inputs"]["scores"]
        if others := [path for path in read if not path.endswith(f"/{JOINED}")]:
            raise ValueError(f"{others[0]} is no entry's {JOINED}")
        if is_of_earlier_release(plan):
            self._pass_over(receipt, "an earlier release wrote them in another form", what="tables")
            return
        if is_experiment(plan):
            from corpusmill.workflow.experiments.files import experiment_files  # pandas is slow to import.

            texts = experiment_files(plan, run.lineage.results)
            entries = dict.fromkeys(each["entry"] for each in plan["settings"]["runs"])
            if missing := [entry for entry in entries if f"{entry}/{JOINED}" not in read]:
                message = f"Its tables show these runs as missing: {some_of(missing)}."
                yield note("missing_runs", plan["step"], None, message)
        else:
            texts = {"scores": scores_text(score for path in read for score in read_scores(run.root / path))}
        for key, path in plan["outputs"].items():
            self.tables += 1
            lines = zip_longest((run.root / path).read_bytes().split(b"\n"), texts[key].encode().split(b"\n"))
            if wrong := next((number for number, (one, other) in enumerate(lines, 1) if one != other), None):
                message = f"Line {wrong:,} is not what the entries' own scores give."
                yield Finding("wrong_table", plan["step"], path, message)


def _check_all(entries: Sequence[Rescoring]) -> list[tuple[int, list[str]]]:
    """Side by side where forking is safe. Any other way to start a process would run the caller's script."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if (processes := min(cores, MOST_PROCESSES, len(entries) // ENTRIES_FOR_A_PROCESS)) > 1:
        # A sandbox may have no semaphores, and a login node may end a busy process.
        with (
            suppress(OSError, BrokenExecutor),
            ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), die_with_parent) as pool,
        ):
            return list(pool.map(Rescoring.check, entries))
    return list(map(Rescoring.check, entries))
