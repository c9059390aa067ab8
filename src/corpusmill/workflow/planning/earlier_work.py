"""Training that was done under another name, or of which only the published model is left."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.provenance.lineage import Lineage
from corpusmill.core.provenance.receipts import Receipt, is_edited
from corpusmill.core.steps.step import Plan, Results
from corpusmill.core.training import checkpoints
from corpusmill.core.training.keys import HOW_FAR, is_remembered, kept_elsewhere, remember_content


class EarlierWork:
    def __init__(self, results: Results, digests: DigestCache) -> None:
        self._results, self._digests, self._has_noted = results, digests, False

    @cached_property
    def _lineage(self) -> Lineage:
        return Lineage(self._results)

    def note_contents(self, inputs: Iterable[Mapping[str, Any]]) -> None:
        """Of a framework's compressed inputs. The first call does earlier runs' too, before any is lost."""
        for made in (*(() if self._has_noted else self._earlier_inputs()), *inputs):
            is_new = made["path"].endswith(".zst") and not is_remembered(self._results, made["sha256"])
            if is_new and not self._digests.damaged(made):
                remember_content(self._results, made["path"], made["sha256"])
        self._has_noted = True

    def _earlier_inputs(self) -> Iterator[Mapping[str, Any]]:
        lineage = self._lineage
        steps = (step for step in lineage.order if lineage.plan(step)["environment"])
        for maker in {maker for step in steps for maker in lineage.parents(step)} & lineage.receipts.keys():
            yield from lineage.receipts[maker]["outputs"].values()

    def serves(self, plan: Plan, key: str) -> bool:
        """Whether the trainer is sure to find legs that it can use."""
        steps, course = plan["settings"].get("steps"), _course(plan)
        return any(
            each.legs[-1].step == steps or (each.has_state and (not steps or each.legs[-1].step < steps))
            for folder in kept_elsewhere(self._results, plan["step"], key)
            for each in checkpoints.read_checkpoints(folder, lambda warning: None)
        ) or any(
            _course(each["plan"]) == course
            or steps in (leg["step"] for leg in each["legs"] if leg["step"] >= each["best_step"])
            for each in self._published(key)
        )

    def bring(self, step: str, key: str) -> None:
        """Put it all among the step's own checkpoints. Its trainer checks them and takes the best."""
        own = self._results.checkpoints(step) / key
        for found in kept_elsewhere(self._results, step, f"{key}/step-*"):
            if found.parent != own and not any((own / found.name).glob("state/*")):
                checkpoints.copy_in(own, found)
        for receipt in self._published(key):
            checkpoints.from_published(own, self._results.root, receipt)

    def keep_model(self, receipt: Receipt) -> None:
        """Before another takes its place, since a renamed entry or an undone change will ask for it."""
        if self._is_intact(receipt):
            folder = self._results.checkpoints(receipt["plan"]["step"]) / receipt["key"]
            checkpoints.from_published(folder, self._results.root, receipt)

    def _published(self, key: str) -> Iterator[Receipt]:
        alike = (each for each in self._lineage.receipts.values() if each.get("key") == key)
        return filter(self._is_intact, alike)

    def _is_intact(self, receipt: Receipt) -> bool:
        return not is_edited(receipt) and not self._digests.damaged(receipt["outputs"]["best"])


def _course(plan: Plan) -> list[Any]:
    return [plan["settings"].get(name) for name in HOW_FAR]
