"""For shares: how many rows of a model's training data each corpus has. They lie one after another."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json, write_json
from corpusmill.core.steps.job import Job

T = TypeVar("T")


class Sizes:
    """Pass the rows through `reading`, and `keep` each before the next is read."""

    def __init__(self, job: Job) -> None:
        self._job, self.counts = job, list[int]()

    def reading(self, corpora: Iterable[Iterable[T]]) -> Iterator[T]:
        for rows in corpora:
            self.counts.append(0)
            yield from rows

    def blocks(self, rows: Iterable[T]) -> Iterator[Iterator[T]]:
        """Of rows that an earlier step counted. Any that come after those are one more corpus."""
        remaining = iter(rows)
        for size in read_json(self._job.input("sizes")) if self._job.inputs("sizes") else ():
            yield islice(remaining, size)
        yield from (chain([first], remaining) for first in islice(remaining, 1))

    def keep(self, count: int = 1) -> None:
        self.counts[-1] += count

    def keeping(self, rows: Iterable[T]) -> Iterator[T]:
        for row in rows:
            self.keep()
            yield row
        self.write()

    def write(self) -> None:
        """If the step has that output."""
        if "sizes" in self._job.plan["outputs"]:
            self.refuse_empty()
            write_json(self._job.output("sizes"), self.counts)

    def refuse_empty(self) -> None:
        if 0 in self.counts:
            corpora, place = self._job.plan["inputs"].get("train"), self.counts.index(0)
            name = f"'{Path(corpora[place]).parent.name}'" if corpora else f"corpus number {place + 1}"
            raise UserError(
                f"Nothing is left of {name}, so it cannot have its share. Its records may be copies of an "
                "earlier corpus's, or of `dev` or `test`. List it first, or take it out of `train`."
            )
