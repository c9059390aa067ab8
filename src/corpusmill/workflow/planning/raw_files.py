"""The user's own files, which nothing may replace or delete, wherever they lie."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.steps.step import Results, Step


def named_by(steps: Iterable[Step]) -> set[str]:
    return {path for step in steps for paths in (*step.raw.values(), step.referenced) for path in paths}


class RawFiles:
    """By where they really are, so that a link on either side hides none."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._within: dict[str, str] = {}
        real = cache(os.path.realpath)  # Of folders, as a corpus may name a million files in a few.
        for path in paths:
            folder, _, name = path.rpartition("/")
            folder = folder or ("/" if path.startswith("/") else ".")
            self._add(f"{real(folder)}/{name}", path)
            self._add(os.path.abspath(folder), path)  # noqa: PTH100 - the way to it may lead over a link
            if os.path.islink(path):  # noqa: PTH114 - pathlib is slow
                self._add(os.path.realpath(path), path)

    def _add(self, place: str, path: str) -> None:
        while place and place not in self._within:
            self._within[place] = path
            place = place.rpartition("/")[0]

    def at(self, place: Path) -> str | None:
        """One of them that is `place` or is below it."""
        spellings = (os.path.abspath(place), os.path.realpath(place))  # noqa: PTH100
        return next(filter(None, map(self._within.get, spellings)), None)

    def refuse_to_replace(self, step: Step, results: Results) -> None:
        """Snakemake deletes a job's outputs before it starts the job."""
        outputs = [results.root / path for path in step.outputs.values()]
        for place in (*outputs, results.receipt(step.name), results.log(step.name)):
            if raw := self.at(place):
                raise UserError(
                    f"{raw} is an input, and the step {step.name} would replace it when it writes {place}. "
                    "Copy it elsewhere and name the copy in the config, or choose another `results`."
                )
