"""An entry's scores again, from its predictions. A family's scorer is known only by its step's script."""

import os
import runpy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np

from corpusmill.audit.inventory import FACTS
from corpusmill.audit.runs import Run
from corpusmill.core.home import WORKFLOW
from corpusmill.core.io.digests import digest_value
from corpusmill.core.provenance import installed
from corpusmill.core.provenance.receipts import DATA_LIBRARIES, Receipt
from corpusmill.core.scoring.groups import COLUMNS
from corpusmill.core.scoring.scorers import Facts, Scorer
from corpusmill.core.scoring.scores import Score, read_resampled, read_scores, scores_text
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.kinds import by_script
from corpusmill.core.steps.step import Plan, Results

# A table has four decimals, and another processor may add up in another order.
ROUNDING, LAST_BITS = 0.5e-4 + 1e-9, 1e-9


def is_scoring(script: str) -> bool:
    kind = by_script().get(script)
    return bool(kind and kind.output.get("scores", "").endswith("/scores.tsv"))


def is_of_earlier_release(plan: Plan) -> bool:
    kind = by_script().get(plan["script"])
    return kind is not None and plan["revision"] in range(1, kind.revision)


@cache
def scorer_of(script: str) -> Scorer | None:
    """A receipt may be a stranger's, so only the scripts that our own rules score with are loaded."""
    return runpy.run_path(str(WORKFLOW / "scripts" / script)).get("SCORER") if is_scoring(script) else None


def facts_file(receipt: Receipt, scorer: Scorer) -> str:
    """Its place in a crate. Entries whose facts come from the same files share it."""
    plan = receipt["plan"]
    sides = receipt["inputs"], plan["raw"]
    read = [file["sha256"] for side in sides for key in scorer.reads for file in side.get(key, ())]
    return f"{FACTS}/{digest_value([plan['script'], plan['settings'], read])[:16]}.json"


def read_facts(run: Run, receipt: Receipt, scorer: Scorer) -> Facts | None:
    """From the training data or the model. None if that is among the raw files, and they are not here."""
    job = recorded_job(run, receipt, scorer.reads)
    return scorer.facts(job) if job else None


def recorded_job(run: Run, receipt: Receipt, reads: Iterable[str]) -> Job | None:
    """A finished step's, to read its inputs by. None if a raw file under one of `reads` is not here."""
    raw = {
        key: [{"path": str(run.place(file["path"]))} for file in receipt["plan"]["raw"].get(key, ())]
        for key in reads
    }
    if not all(Path(file["path"]).is_file() for files in raw.values() for file in files):
        return None
    return _job(run.root, receipt, receipt["plan"] | {"raw": raw})


def _job(root: Path, receipt: Receipt, plan: Plan) -> Job:
    digests = {key: [file["sha256"] for file in files] for key, files in receipt["inputs"].items()}
    return Job(plan, Results(root), digests, receipt["ran_on"], Path(os.devnull))


@dataclass(frozen=True)
class Rescoring:
    """All that one scoring step needs, in a form that another process can take."""

    root: Path
    receipt: Receipt
    table: str
    predictions: Sequence[str | None]
    """Where each file of the plan is; None for one that was withheld."""
    facts: Facts
    columns: Sequence[str] = ()
    """Where each file with the values for `score_by` is."""

    def check(self) -> tuple[int, list[str]]:
        """How many of the table's scores were recomputed, and what is wrong."""
        try:
            recorded = read_scores(self.root / self.table)
            if scores_text(recorded).encode() != (self.root / self.table).read_bytes():
                return 0, ["It is not laid out as a scoring step writes it."]
            job, found = self._scored()
            if None in self.predictions:  # A pool then lacks some of its examples.
                corpora = {corpus for corpus, _ in job.setting("splits")}
                recorded, found = ([s for s in own if s.whole_corpus in corpora] for own in (recorded, found))
            if is_of_earlier_release(job.plan):
                keys = {score.key for score in recorded}  # A later revision may have more metrics.
                found = [score for score in found if score.key in keys]
            faults = [fault for pair in zip_longest(recorded, found) for fault in self._faults(job, *pair)]
        except Exception as error:  # A scorer's library may raise anything at forged settings or predictions.
            return 0, [f"Its predictions cannot be scored ({type(error).__name__}: {error})."]
        versions = [
            f"It was scored with {name} {its}, and this is {ours}." for name, its, ours in self._others()
        ]
        return len(recorded), faults and faults[:1] + versions

    def _scored(self) -> tuple[Job, list[Score]]:
        plan = self.receipt["plan"]
        scorer = scorer_of(plan["script"])
        assert scorer is not None
        kept = {
            key: [each for each, path in zip(plan["settings"][key], self.predictions, strict=True) if path]
            for key in filter(None, ("splits", scorer.per_file))
        }
        inputs = {"predictions": list(filter(None, self.predictions)), COLUMNS: self.columns}
        job = _job(self.root, self.receipt, plan | {"settings": plan["settings"] | kept, "inputs": inputs})
        return job, scorer.scores(job, self.facts)

    def _faults(self, job: Job, recorded: Score | None, found: Score | None) -> Iterator[str]:
        if recorded is None or found is None or recorded.key != found.key:
            rows = (f"`{each.key}`" if each else "no row" for each in (recorded, found))
            yield "It has {} where its predictions give {}.".format(*rows)
            return
        for _, its, ours in self._others():
            found = replace(found, signature=found.signature.replace(f":{ours}|", f":{its}|"))
        figures = [[each.value, each.low, each.high] for each in (recorded, found)]
        about = [f"{each.family}/{each.name}, n = {each.n}, {each.signature}" for each in (recorded, found)]
        one, other = read_resampled(self.receipt, recorded), read_resampled(job.report, found)
        if not np.allclose(figures[0], figures[1], LAST_BITS, ROUNDING, equal_nan=True):
            told = ("{:.4f} ({:.4f} to {:.4f})".format(*each) for each in figures)
            yield "`{}` is {}, and its predictions give {}.".format(found.key, *told)
        elif about[0] != about[1]:
            yield f"`{found.key}` is of {about[0]}, and its predictions give {about[1]}."
        elif found.group:  # Its resamplings are not kept.
            return
        elif one is None or other is None or not np.allclose(one, other, LAST_BITS, equal_nan=True):
            yield f"The resamplings of `{found.key}` in its receipt are not those that its predictions give."

    def _others(self) -> list[tuple[str, str, str]]:
        """The libraries that are here in another version than the step had, with both."""
        had = self.receipt["ran_on"].get("packages", {})
        return [(name, had[name], ours) for name, ours in _installed().items() if had.get(name, ours) != ours]


@cache
def _installed() -> dict[str, str]:
    return installed.versions(DATA_LIBRARIES)
