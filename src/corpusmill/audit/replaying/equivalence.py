"""When other bytes still count: other hardware alone explains them, and the figures agree."""

from collections.abc import Iterator, Mapping

from corpusmill.audit.comparing.diff import DIFFERENT, EQUIVALENT, IDENTICAL, StepDifference
from corpusmill.audit.comparing.paired import scores_table
from corpusmill.audit.runs import Run
from corpusmill.audit.verifying.figures import is_experiment
from corpusmill.core.provenance.causes import OF_THE_PLAN
from corpusmill.core.steps.step import is_link

LOSS_TOLERANCE = 0.02
NUMBER_TOLERANCE = 1e-3


def mark_equivalent(original: Run, replayed: Run, steps: Mapping[str, StepDifference]) -> None:
    """Parents come first in `steps`."""
    for step, found in steps.items():
        if found.status != DIFFERENT or not _is_explained(original, found, steps):
            continue
        plan = replayed.lineage.plan(step)
        if found.follows and (is_link(plan) or is_experiment(plan)):  # They only restate what they read.
            found.status, found.remark = EQUIVALENT, "as far as the steps that it read from do"
            continue
        later = [steps[name] for name in replayed.lineage.with_descendants([step]) if name in steps]
        for within, agree in _measures(original, replayed, found, later):
            if agree:
                found.status = EQUIVALENT if all(agree) else DIFFERENT
                found.remark = f"{'within' if all(agree) else 'outside'} the tolerance: {within}"
                break
        else:
            found.remark = (
                "the hardware differs, and no score or loss was replayed that could show it harmless"
            )


def _is_explained(original: Run, found: StepDifference, steps: Mapping[str, StepDifference]) -> bool:
    # A replay changes `device` only where the machine leaves it no choice.
    kinds = {"hardware" if cause.name == "device" else cause.kind for cause in found.causes}
    if kinds & {*OF_THE_PLAN, "edited"}:
        return False
    if found.follows:
        return all(steps[parent].status == EQUIVALENT for parent in found.follows)
    if "hardware" not in kinds or "input" in kinds:
        return False
    # Text that no model made is the same on every machine.
    return original.lineage.plan(found.step)["environment"] is not None or found.tensor is not None


def _measures(
    original: Run, replayed: Run, found: StepDifference, later: list[StepDifference]
) -> Iterator[tuple[str, list[bool]]]:
    """Each tolerance, the most telling first, with whether each figure that it covers is within it."""
    scored = [each for each in later if scores_table(replayed.lineage.plan(each.step))]
    yield (
        "each score that depends on it, by half the width of its recorded 95% interval",
        [each.status == IDENTICAL or _scores_agree(each) for each in scored],
    )
    legs = [
        pair
        for each in later
        for pair in zip(
            *(run.lineage.receipts.get(each.step, {}).get("legs", ()) for run in (original, replayed)),
            strict=False,
        )
    ]
    yield (
        f"each leg's mean loss, by {LOSS_TOLERANCE:.0%}",
        [abs(other["loss"] - one["loss"]) <= LOSS_TOLERANCE * abs(one["loss"]) for one, other in legs],
    )
    if found.tensor and found.tensor.tensors == len(found.files) == 1:
        largest = found.tensor.largest
        yield f"each number, by {NUMBER_TOLERANCE}", [largest is not None and largest <= NUMBER_TOLERANCE]


def _scores_agree(found: StepDifference) -> bool:
    return bool(found.scores) and all(
        each.difference is not None and each.tolerance is not None and abs(each.difference) <= each.tolerance
        for each in found.scores
    )
