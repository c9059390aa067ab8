"""Why steps will run, a line for each cause, and what that means for the models."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from corpusmill.core.provenance.causes import UNSET, Cause
from corpusmill.core.steps.step import LINKED, Step, home_of
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.planning.plans import Plans

NAMES_SHOWN = 3


def explanations(config: Config, plans: Plans, due: Collection[str]) -> Iterator[str]:
    steps = [plans.graph.steps[name] for name in plans.plans if name in due]
    by_cause: dict[str, list[Step]] = defaultdict(list)
    changes: dict[str, set[str]] = defaultdict(set)
    new, begun = [], set(map(home_of, plans.receipts))
    for step in steps:
        causes = [
            each for each in plans.causes[step.name] if not (plans.waits(step) and _follows(step, each))
        ]
        if causes and (sharing := _change_in_sharing(plans, step)):
            causes = [Cause("shared", sharing, None, None)]
        if any(each.kind == "new" for each in causes):
            new.append(step.name if home_of(step.name) in begun else home_of(step.name))
        for cause, text in _worded(config, step, [each for each in causes if each.kind != "new"]):
            by_cause[text].append(step)
            changes[text] |= set() if cause.kind == "damaged" else {step.name}
    for text, own in by_cause.items():
        effects = _effects(plans, steps, own, changes[text])
        yield " ".join([f"{text}, so {_some([step.name for step in own])} will run.", *effects])
    if new:
        yield f"Not built yet: {_some(list(dict.fromkeys(new)))}."


def _change_in_sharing(plans: Plans, step: Step) -> str | None:
    """Its plan changes in every part then, and that would say nothing."""
    if not plans.is_outdated(step.name):
        return None
    if step.name in plans.graph.keepers:
        return f"{home_of(step.name)} shares work with {home_of(plans.graph.keepers[step.name])}"
    if linked := plans.receipts[step.name]["inputs"].get(LINKED):
        return f"{home_of(step.name)} and {home_of(linked[0]['path'])} no longer do the same"
    return None


def _follows(step: Step, cause: Cause) -> bool:
    """From a change further up, and so is no cause of its own. A score's lists only describe its inputs."""
    return cause.kind == "input" or (step.stage == "score" and isinstance(cause.b, list))


def in_words(config: Config, step: Step, cause: Cause) -> str:
    if cause.kind == "setting" and cause.name == "runs":
        return "The experiment has other runs"
    if cause.kind == "setting":
        default = _default(_entry(config, step), cause.name.rpartition(".")[2])
        old, new = (_shown(default if value is UNSET else value) for value in (cause.a, cause.b))
        return f"{cause.name}: {old} -> {new}"
    if cause.kind == "shared":
        return cause.name
    if cause.kind == "new":
        return "It has not been built"
    if cause.kind == "raw":
        if cause.name == "(referenced)":
            return f"The audio or transcripts that {step.name} names have changed"
        return (
            f"{cause.name} {'is new' if cause.a is None else 'is gone' if cause.b is None else 'has changed'}"
        )
    if cause.kind == "damaged":
        return f"{cause.name} is {'damaged or edited' if Path(cause.name).exists() else 'missing'}"
    if cause.kind == "input":
        return f"{cause.name} was made anew"
    if cause.kind == "reads":
        return f"{cause.name} is {'now' if cause.b else 'no longer'} read"
    return f"This release has another {cause}" if cause.kind == "revision" else f"Its {cause.name} differ"


def _worded(config: Config, step: Step, causes: Sequence[Cause]) -> Iterator[tuple[Cause, str]]:
    """A glob may have gained a thousand files, or a folder lost them."""
    for kind in dict.fromkeys(cause.kind for cause in causes):
        alike = [cause for cause in causes if cause.kind == kind]
        if kind != "setting" and len(alike) > NAMES_SHOWN:
            yield alike[0], f"{in_words(config, step, alike[0])}, and {len(alike) - 1:,} more files differ"
        else:
            yield from ((cause, in_words(config, step, cause)) for cause in alike)


def _effects(plans: Plans, steps: Sequence[Step], own: Sequence[Step], changed: set[str]) -> Iterator[str]:
    """`changed` are the steps that may give other results than before. Repairing a file changes none."""
    afresh, onward, perhaps = (list[Step]() for _ in range(3))
    for step in steps:
        follows = any(parent.name in changed for parent in plans.graph.parents(step))
        # While a step waits, its key is that of the inputs that are there now.
        has_key = step.stage == "train" and plans.receipts.keys() >= {*plans.makers(step)}
        if has_key and step in own and (step.name in changed or not plans.waits(step)):
            is_kept = plans.earlier_work.serves(plans.plans[step.name], plans.key(step))
            (afresh if not is_kept else perhaps if plans.waits(step) else onward).append(step)
            changed |= set() if is_kept else {step.name}
        elif step.stage == "train" and (follows or step.name in changed) and _is_begun(plans, step):
            perhaps.append(step)
        changed |= {step.name} if follows else set()
    for title, trainers in (
        ("Will retrain", afresh),
        ("Will go on from training that is already done", onward),
        ("Will retrain, unless what it learns from comes out the same", perhaps),
    ):
        if trainers:
            yield f"{title}: {', '.join(step.name.removesuffix('/train') for step in trainers)}."


def _is_begun(plans: Plans, step: Step) -> bool:
    return step.name in plans.receipts or plans.results.checkpoints(step.name).exists()


def _entry(config: Config, step: Step) -> Any:
    section, _, name = home_of(step.name).partition("/")
    return None if section == "experiments" else getattr(config, section, {}).get(name)


def _default(settings: Any, key: str) -> Any:
    """Plans leave out a setting that has its default."""
    if not isinstance(settings, BaseModel):
        return UNSET
    if (field := type(settings).model_fields.get(key)) and not field.is_required():
        return field.get_default(call_default_factory=True)
    return next((found for _, part in settings if (found := _default(part, key)) is not UNSET), UNSET)


def _shown(value: Any) -> str:
    value = int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e9 else value
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str, sort_keys=True)
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more
