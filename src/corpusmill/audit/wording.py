"""What the audit's commands print for people. With --json they print the same objects as they are."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from corpusmill.audit.comparing.diff import DIFFERENT, EQUIVALENT, IDENTICAL, Comparison, StepDifference
from corpusmill.audit.comparing.paired import ScoreDifference
from corpusmill.audit.findings import Finding, some_of
from corpusmill.audit.tracing.line_trace import Journey
from corpusmill.audit.tracing.trace import Origin
from corpusmill.audit.verifying.figures import NOT_RECOMPUTED
from corpusmill.audit.verifying.verify import Verification
from corpusmill.core.errors import counted
from corpusmill.core.provenance.causes import OF_THE_PLAN

# Of one step, or of one list in it. --json has them all.
SHOWN = 10
RECORD_CHARACTERS = 300


def verification(found: Verification) -> Iterator[str]:
    handed_alone = any(each.kind == "no_raw_files" for each in found.problems)
    for _, group in groupby((*found.notes, *found.problems), _topic):
        yield from _few([_finding(each) for each in group], "", 5 * SHOWN)
    steps, files, raw, ledgers, searched, scores, tables = (
        counted(count, name.replace("_", " ").removesuffix("s")) for name, count in found.checked.items()
    )
    yield f"Checked {steps} of {found.results}: {files}, {raw}, {ledgers}, and {searched} for leaks."
    passed_over = {each.step for each in (*found.notes, *found.problems) if each.kind == NOT_RECOMPUTED}
    but = f", but not those of {counted(len(passed_over), 'step')} named above" if passed_over else ""
    yield f"Recomputed {scores} from predictions, and {tables} from scores{but}."
    if found.agrees:
        if found.crate_digest:
            yield f"The digest of this crate is {found.crate_digest}."
        yield f"All agrees. The digest of these results is {found.digest}."
    elif handed_alone:
        others = len(found.problems) - 1
        rest = f"Beyond that: {counted(others, 'problem')}" if others else "All else agrees"
        yield f"NOT VERIFIED: the raw files are not here. {rest}."
    else:
        yield f"NOT VERIFIED: {counted(len(found.problems), 'problem')}."


def _topic(finding: Finding) -> tuple[str, str | None]:
    return finding.kind, None if finding.kind == NOT_RECOMPUTED else finding.step


def _finding(finding: Finding) -> str:
    label = finding.kind.replace("_", " ") if finding.is_problem else "note"
    where = " ".join(filter(None, (finding.path, finding.step and f"[{finding.step}]")))
    return f"{label:<15} {where}\n{'':<15} {finding.message}" if where else f"{label:<15} {finding.message}"


def _few(lines: list[str], indent: str, most: int = SHOWN) -> Iterator[str]:
    yield from (indent + line for line in lines[:most])
    if len(lines) > most:
        yield f"{indent}... and {len(lines) - most:,} more; --json lists them all."


def comparison(found: Comparison, every_step: bool) -> Iterator[str]:
    if found.first or not every_step:
        yield f"A: {found.a}"
        yield f"B: {'the replay' if every_step else found.b}"
    for step in found.steps:
        if every_step or step.status != IDENTICAL or any(each.kind in OF_THE_PLAN for each in step.causes):
            follows = (
                f", after {', '.join(step.follows[:3])}" if step.follows and step.status != IDENTICAL else ""
            )
            yield f"{step.status.replace('_', ' '):<13}{step.step}{follows}"
            yield from (f"{'':<15}{line}" for text in _details(step) for line in text.splitlines())
    yield from found.notes
    counts = Counter(step.status for step in found.steps)
    tally = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in counts.items())
    verdict = f"The runs first part at {found.first}." if found.first else "All agrees."
    yield f"{counted(len(found.steps), 'step')}: {tally}. {verdict}"


def _details(step: StepDifference) -> Iterator[str]:
    if step.status == IDENTICAL:
        notable = [f"despite {each}" for each in step.causes if each.kind in OF_THE_PLAN]
        yield from _few([*filter(None, [step.remark]), *notable], "")
        return
    # What a step that follows another shares with it would only be said again.
    hidden = ("input", "code", "package") if step.follows else ()
    yield from _few([f"why: {each}" for each in step.causes if each.kind not in hidden], "")
    if step.status == DIFFERENT and not step.causes and (step.files or step.leg):
        yield "why: it is not repeatable. Its settings, inputs, software and hardware are all the same."
    yield from (f"first changed line: {line}" for line in step.raw_lines)
    for place in () if step.follows else filter(None, (step.record, step.drop)):
        yield f"first difference: {place.unit} {place.number:,} of {place.file}"
        for side, source, text in (("A", place.source_a, place.a), ("B", place.source_b, place.b)):
            if place.a is not None or place.b is not None:
                shown = "the file has ended" if text is None else json.dumps(text, ensure_ascii=False)
                yield f"  {side}{f' ({source})' if source else ''}: {shown}"
    if leg := step.leg:
        losses = f"{leg.loss_a:.6g} -> {leg.loss_b:.6g}"
        yield f"first leg: {leg.number}, up to update {leg.step:,}; mean loss {losses}"
    if tensor := step.tensor:
        where = f"{tensor.file} after leg {tensor.of_leg}" if tensor.of_leg else tensor.file
        gap = "in shape or kind" if tensor.largest is None else f"by up to {tensor.largest:.3g}"
        share = f"{tensor.differing:,} of {tensor.tensors:,} differ"
        yield f"first tensor: {tensor.name} in {where}, {gap}; {share}"
    if not (step.follows or step.record or step.tensor or step.scores):
        yield from _few([f"differs: {file}" for file in step.files], "")
    if "/" in step.step or not step.follows:  # The table of all scores only repeats each model's.
        yield from map(_score, step.scores)
    if step.remark:
        yield step.remark if step.status != EQUIVALENT else f"agrees {step.remark}"


def _score(score: ScoreDifference) -> str:
    a, b = ("none" if value is None else f"{value:.4f}" for value in (score.a, score.b))
    text = f"{score.entry} {score.model} {score.corpus} {score.metric}: {a} -> {b}"
    if score.refused:
        return f"{text}; paired test refused: {score.refused}"
    interval = f"95% interval {score.low:+.4f} to {score.high:+.4f}"
    test = f"paired bootstrap p = {score.p_value:.3f}, seeds not counted"
    return f"{text} ({score.difference:+.4f}; {interval}; {test})"


def origin(found: Origin) -> Iterator[str]:
    for score in found.scores:
        figures = f"{score.value:.2f} ({score.low:.2f} to {score.high:.2f}, n = {score.n:,})"
        yield f"{score.family}/{score.name} {score.key}: {figures}  {score.signature}"
    for step in reversed(found.steps):
        yield f"{step['step']}  ({step['script']}, revision {step['revision']})"
        yield from (f"    {line}" for line in _account(step))
    yield from (f"note: {each}" for each in found.notes)
    yield from (f"GAP: {gap}" for gap in found.gaps)
    raw = counted(len({file["path"] for step in found.steps for file in step["raw"]}), "raw file")
    yield f"{found.subject} comes from {counted(len(found.steps), 'step')} and {raw}."


def _account(step: dict[str, Any]) -> Iterator[str]:
    yield from _few([f"{each['path']}  {each['sha256'][:12]}" for each in step["outputs"]], "wrote     ")
    yield from _few([f"{each['path']}  {each['sha256'][:12]}" for each in step["raw"]], "raw       ")
    if referenced := step.get("referenced"):
        yield f"raw       {counted(referenced['files'], 'reference')} to others  {referenced['sha256'][:12]}"
    if step["parents"]:
        yield f"{'links to' if step['is_link'] else 'from':<10}{', '.join(step['parents'])}"
    chosen = {key: step[key] for key in ("best_by", "best_step") if key in step}
    facts = {
        "settings": step["settings"],
        "hub": step.get("hub"),
        "fetched": step.get("download"),
        "counts": step.get("counts"),
        "chosen": chosen,
    }
    for title, values in facts.items():
        if values:
            yield f"{title:<10}" + " ".join(f"{key}={_compact(value)}" for key, value in values.items())
    ran_on = step["ran_on"]
    lock = f"lock {ran_on['lock']['name']} {ran_on['lock']['sha256'][:12]}, " if "lock" in ran_on else ""
    lock += "".join(f"{name} {version}, " for name, version in ran_on.get("framework", {}).items())
    hardware = f"{ran_on.get('device')}, threads {ran_on.get('threads')}"
    yield f"ran on    corpusmill {ran_on.get('corpusmill')}, {lock}{hardware}"


def journey(found: Journey) -> Iterator[str]:
    yield found.subject + (f"  {_compact(found.text)}" if found.text is not None else "")
    for fate in found.fates:
        reasons = f" ({', '.join(fate.reasons)})" if fate.reasons else ""
        shared = f" (also for {some_of(fate.shared_by)})" if fate.shared_by else ""
        yield f"{fate.step}{shared}: {fate.state.replace('_', ' ')}{reasons}" + (
            f"; {fate.remark}" if fate.remark else ""
        )
        if fate.record is not None:
            yield f"    {_compact(fate.record)}"


def _compact(value: Any) -> str:
    """As JSON, so that no control character of a corpus reaches the terminal."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text if len(text) <= RECORD_CHARACTERS else f"{text[:RECORD_CHARACTERS]}..."
