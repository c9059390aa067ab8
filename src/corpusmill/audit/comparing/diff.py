"""`audit diff`: two runs step by step. A replay is judged by the same comparison."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from corpusmill.audit.comparing.evidence import Place, first_difference, first_raw_line
from corpusmill.audit.comparing.paired import ScoreDifference, Table, compare_scores, scores_table
from corpusmill.audit.comparing.tensors import (
    TENSOR_FORMS,
    LegDifference,
    TensorDifference,
    first_leg,
    first_tensor,
    first_tensor_of_leg,
)
from corpusmill.audit.runs import Run, digests_of
from corpusmill.audit.stored import UNREADABLE
from corpusmill.core.io.digests import files_of
from corpusmill.core.provenance.causes import Cause, causes
from corpusmill.core.provenance.receipts import Receipt, is_edited, raw_files, seal, written_files
from corpusmill.core.scoring.scores import read_scores

IDENTICAL, EQUIVALENT, DIFFERENT, NOT_REPLAYED = "identical", "equivalent", "different", "not_replayed"
ONLY_EXAMPLES = (
    "These intervals and p-values count only the choice of examples, so two seeds of one condition can "
    "differ with p = 0.001. To compare conditions, run them with several seeds under `experiments`."
)


@dataclass
class StepDifference:
    step: str
    status: str = IDENTICAL
    follows: list[str] = field(default_factory=list)
    """The earlier steps whose differences it read."""
    causes: list[Cause] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """The outputs that differ."""
    raw_lines: list[str] = field(default_factory=list)
    """The first line that differs in a raw file, where both runs still have theirs."""
    record: Place | None = None
    drop: Place | None = None
    """The first drop that differs, where the records name no source."""
    leg: LegDifference | None = None
    tensor: TensorDifference | None = None
    scores: list[ScoreDifference] = field(default_factory=list)
    remark: str | None = None


@dataclass(frozen=True)
class Comparison:
    agrees: bool
    a: str
    b: str
    first: str | None
    """The first step that is different."""
    steps: list[StepDifference]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, a: str, b: str, steps: Iterable[StepDifference]) -> "Comparison":
        found = list(steps)
        first = next((each.step for each in found if each.status == DIFFERENT), None)
        is_tested = any(score.p_value is not None for each in found for score in each.scores)
        return cls(first is None, a, b, first, found, [ONLY_EXAMPLES] * is_tested)


def diff(a: Run, b: Run) -> Comparison:
    finished = {*a.receipts, *b.receipts, *a.lineage.damaged, *b.lineage.damaged}
    # Of the two orders, the longer is likelier to have every step in its place.
    orders = sorted((a.lineage.order, b.lineage.order), key=len, reverse=True)
    steps = [step for step in dict.fromkeys([*orders[0], *orders[1], *sorted(finished)]) if step in finished]
    return Comparison.of(a.name, b.name, compare_steps(a, b, steps).values())


def compare_steps(a: Run, b: Run, steps: Iterable[str]) -> dict[str, StepDifference]:
    found: dict[str, StepDifference] = {}
    for step in steps:
        # Where the runs share their work in different ways, it is the work that is compared.
        doers = (step, step) if a.keeper(step) == b.keeper(step) else (a.keeper(step), b.keeper(step))
        if lacking := [
            run for run, own in zip((a, b), doers, strict=True) if own not in run.lineage.receipts
        ]:
            remark = f"{lacking[0].name} has no receipt of it that can be read"
            found[step] = StepDifference(step, DIFFERENT, remark=remark)
        else:
            found[step] = _compare(a, b, step, doers)
            found[step].follows = _followed(a, b, found[step], found)
    return found


def _followed(a: Run, b: Run, own: StepDifference, earlier: Mapping[str, StepDifference]) -> list[str]:
    paths = (path for cause in own.causes if cause.kind == "input" for path in cause.name.split(" / "))
    parents = dict.fromkeys(run.lineage.producer(path) for path in paths for run in (a, b))
    return [step for step in parents if step and step in earlier and earlier[step].status != IDENTICAL]


def outputs_now(run: Run, step: str) -> tuple[dict[str, str], list[Cause]]:
    """Each output file's digest, and what was edited. A file that is gone counts as its receipt has it."""
    receipt = run.lineage.receipts[step]
    recorded = written_files({"outputs": receipt["outputs"]})  # A card only retells the receipts.
    found = digests_of(run.root / path for path in recorded)
    now = {path: found[run.root / path] or digest for path, digest in recorded.items()}
    edited = [
        Cause("edited", str(Path(run.name, path)), digest, now[path])
        for path, digest in recorded.items()
        if now[path] != digest
    ]
    if is_edited(receipt):
        edited.append(Cause("edited", f"{run.name}/receipts/{step}.json", receipt.get("seal"), seal(receipt)))
    return now, edited


def _compare(a: Run, b: Run, step: str, doers: tuple[str, str]) -> StepDifference:
    ours, theirs = a.lineage.receipts[doers[0]], b.lineage.receipts[doers[1]]
    (one, edited_a), (other, edited_b) = outputs_now(a, doers[0]), outputs_now(b, doers[1])
    links = (run for run, own in zip((a, b), doers, strict=True) if own != step and step in run.receipts)
    edited = [*edited_a, *edited_b, *(cause for run in links for cause in outputs_now(run, step)[1])]
    edited = list({cause.name: cause for cause in edited}.values())
    in_b = dict(_same_files(ours, theirs))
    other = {path: other[its] for path, its in in_b.items()}
    found = StepDifference(step, causes=[*edited, *causes(ours, theirs)], leg=first_leg(ours, theirs))
    # Records say more than drops, which say more than their counts.
    paths = sorted({*one, *other}, key=lambda path: ("ledger" in path, "dropped" in path, path))
    found.files = [path for path in paths if one.get(path) != other.get(path)]
    if not (found.files or found.leg or edited):
        return found
    alike = [
        path for path in found.files if _look_into(found, path, a.root / path, b.root / in_b.get(path, path))
    ]
    if alike == found.files and not (found.leg or edited):
        found.remark = "the same records, but for their compression or for where their audio is"
        return found
    found.status = DIFFERENT
    if (place := found.record) and not (place.source_a or place.source_b):
        for path in (path for path in found.files if path.endswith("dropped.jsonl")):
            with suppress(*UNREADABLE):
                found.drop = first_difference(path, a.root / path, b.root / in_b.get(path, path))
    if found.leg:
        found.tensor = first_tensor_of_leg(a, b, doers[0], found.leg, doers[1]) or found.tensor
    if (table := scores_table(ours["plan"])) and table in found.files:
        with suppress(*UNREADABLE):
            tables: list[Table] = [
                (read_scores(run.root / table), None if altered else receipt)
                for run, receipt, altered in ((a, ours, edited_a), (b, theirs, edited_b))
            ]
            found.scores, found.record = list(compare_scores(*tables)), None
    found.raw_lines = list(_raw_lines(a, b, doers))
    return found


def _same_files(ours: Receipt, theirs: Receipt) -> Iterator[tuple[str, str]]:
    """Each file of theirs, after the path that it would have among ours."""
    for key, output in theirs["outputs"].items():
        home = ours["outputs"].get(key, output)["path"]
        yield from ((home + path.removeprefix(output["path"]), path) for path in files_of(output))


def _look_into(found: StepDifference, file: str, a: Path, b: Path) -> bool:
    """Note the step's first record and tensor. True if the two files turn out to hold the same."""
    if not (a.is_file() and b.is_file()):
        return False
    if file.endswith(TENSOR_FORMS):
        found.tensor = found.tensor or first_tensor(file, a, b)
    elif found.record is None:
        with suppress(*UNREADABLE):
            found.record = first_difference(file, a, b)
            return found.record is None
    return False


def _raw_lines(a: Run, b: Run, doers: tuple[str, str]) -> Iterator[str]:
    """Of the first raw file that differs. A record names only the line that it starts at."""
    ours, theirs = a.lineage.receipts[doers[0]], b.lineage.receipts[doers[1]]
    for pair in zip(raw_files(ours), raw_files(theirs), strict=False):
        if pair[0]["sha256"] != pair[1]["sha256"] and ours["outputs"].get("records"):
            one, other = (run.project / file["path"] for run, file in zip((a, b), pair, strict=True))
            now = digests_of([one, other])
            with suppress(*UNREADABLE):
                is_as_read = [now[one], now[other]] == [file["sha256"] for file in pair]
                if is_as_read and (line := first_raw_line(one, other)):
                    yield f"{pair[1]['path']}:{line}"
            return
