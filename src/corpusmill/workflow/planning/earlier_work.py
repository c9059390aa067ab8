"""Training that was done under another name, or of which only the published model is left."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.provenance.lineage import Lineage
from corpusmill.core.provenance.receipts import Receipt, is_edited
from corpusmill.core.steps.step import Results
from corpusmill.core.training import checkpoints
from corpusmill.core.training.keys import is_remembered, kept_elsewhere, remember_content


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

    def exists(self, step: str, key: str) -> bool:
        return bool(self._checkpoints(step, key) or self._published(key))

    def bring(self, step: str, key: str) -> None:
        """Put it among the step's own checkpoints, where its trainer will check it and go on from it."""
        own, found = self._results.checkpoints(step) / key, self._checkpoints(step, key)
        if found and found != own:
            with suppress(shutil.Error, FileNotFoundError):  # Another entry may be training there now.
                unfinished = shutil.ignore_patterns(".*", checkpoints.PENDING, checkpoints.PRUNED)
                shutil.copytree(found, own, ignore=unfinished, dirs_exist_ok=True)
        elif not found and (receipt := self._published(key)):
            checkpoints.from_published(own, self._results.root, receipt)

    def _checkpoints(self, step: str, key: str) -> Path | None:
        return next((each.parent for each in kept_elsewhere(self._results, step, f"{key}/step-*")), None)

    def _published(self, key: str) -> Receipt | None:
        alike = (each for each in self._lineage.receipts.values() if each.get("key") == key)
        whole = (
            each
            for each in alike
            if not is_edited(each) and not self._digests.damaged(each["outputs"]["best"])
        )
        return next(whole, None)
