"""OpusTrainer as a library: the lines of each leg, made a leg ahead, and a position that can be committed."""

import os
import random
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import astuple, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from opustrainer.modifiers.placeholders import PlaceholderTagModifier
from opustrainer.trainer import CurriculumLoader, DatasetState, EpochTrackerState, Trainer, TrainerState

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json, write_json
from corpusmill.core.steps.processes import die_with_parent
from corpusmill.core.training.mixture import ROUND
from corpusmill.core.training.randomness import derive_seed
from corpusmill.translation.data.tags import ALIGNED_SPACE, split_tag
from corpusmill.translation.model.curriculum import curriculum
from corpusmill.translation.model.options import POOL_UNIT, Lesson

POSITION = "opustrainer.json"
# OpusTrainer rounds each dataset's share of a batch down, which would distort the mix of a small one.
MIXED_BATCH = 100
MOST_UNUSABLE_IN_A_ROW = 10_000

Position = dict[str, Any]


class Pool(NamedTuple):
    lines: bytes
    position: Position
    """After them."""


os.register_at_fork(after_in_child=die_with_parent)  # OpusTrainer's pool would outlive a killed trainer.


class _Lenient:
    """A modifier that leaves a line alone where it would raise. Every resume would meet that line again."""

    def __init__(self, modifier: Any, lesson: Lesson) -> None:
        self._modifier, self._space = modifier, ALIGNED_SPACE if lesson.aligned else " "
        self.probability = modifier.probability
        # Tags comes last, and joins the tokens of aligned text again.
        self._tags = () if isinstance(modifier, PlaceholderTagModifier) else lesson.tags

    def __call__(self, batch: Iterable[str]) -> Iterator[str]:
        for line in batch:
            try:
                yield from self._with_its_tag(line, list(self._modifier([line])))
            except (AssertionError, LookupError, ValueError):
                yield line

    def _with_its_tag(self, line: str, modified: list[str]) -> list[str]:
        """A change of the tag's case is undone. After a typo in it, the whole line is as it was."""
        if not (tag := split_tag(line, self._tags, self._space)[0]):
            return modified
        start = tag + self._space
        mended = [
            start + each[len(start) :] if each.lower().startswith(start.lower()) else each
            for each in modified
        ]
        return mended if any(each.startswith(start) for each in mended) else [line]


class Feeder:
    """Kept alive across legs, since OpusTrainer shuffles the whole corpus again at each restore.

    `folder` holds the curriculum's files. The lines do not depend on the number of helping `processes`.
    """

    def __init__(
        self,
        lesson: Lesson,
        vocabs: Sequence[str],
        seed: int,
        folder: Path,
        state: Path | None,
        processes: int,
    ) -> None:
        self._lesson, self._folder, self._seed = lesson, folder, seed
        self.curriculum = curriculum(lesson, vocabs, seed)
        loaded = CurriculumLoader().load(self.curriculum, basepath=str(folder))
        loaded.modifiers[:] = [_Lenient(modifier, lesson) for modifier in loaded.modifiers]
        self._trainer = Trainer(loaded, tmpdir=str(folder))
        # Modifiers add and drop lines, so a leg seldom ends with one of OpusTrainer's batches.
        self._spare: deque[str] = deque()
        self._pools_used = 0
        if state:
            self._restore(read_json(state / POSITION))
        self._batch_size = POOL_UNIT if lesson.batch_size == "fit" else lesson.batch_size
        self._batches = self._trainer.run(
            batch_size=ROUND
            if lesson.shares
            else MIXED_BATCH
            if len(loaded.datasets) > 1
            else self._batch_size,
            processes=processes if loaded.modifiers else 0,
        )
        self._worker = ThreadPoolExecutor(1)
        self._closing = threading.Event()
        self._ahead: dict[tuple[int, int], Future[Position]] = {}
        self._pools: dict[int, Future[Pool]] = {}
        self._position: Position = {}

    def prepare(self, start: int, end: int) -> None:
        """Begin in the background on the leg that will be taken next."""
        if (start, end) not in self._ahead:
            assert not self._ahead
            self._ahead[start, end] = self._worker.submit(self._write_leg, start, end)

    def take(self, start: int, end: int) -> Path:
        self.prepare(start, end)
        self._position = self._ahead.pop((start, end)).result()
        return (self._folder / "next.tsv").replace(self._folder / "leg.tsv")

    def stream(self, size: int) -> Iterator[bytes]:
        """Pools of `size` lines without end, from the first that is unused. For legs of unknown length."""
        wait(self._pools.values())  # A process that was forked while Marian starts would hold its pipes open.
        return self._stream(self._pools_used, size)

    def use_pool(self) -> None:
        """Marian has begun to train on the stream's next pool. What a leg leaves of it is passed over."""
        self._position = self._pools.pop(self._pools_used).result().position
        self._pools_used += 1

    def save(self, state: Path) -> None:
        """The position after the leg that was last taken, however far the next has come."""
        write_json(state / POSITION, self._position)

    def close(self) -> None:
        self._closing.set()
        self._worker.submit(self._batches.close)  # Its pool's processes die with the thread that began them.
        self._worker.shutdown()

    def _stream(self, first: int, size: int) -> Iterator[bytes]:
        for number in count(first):
            for each in (number, number + 1):
                if each not in self._pools:
                    self._pools[each] = self._worker.submit(self._make_pool, each, size)
            yield self._pools[number].result().lines

    def _make_pool(self, number: int, size: int) -> Pool:
        lines = b"".join(map(str.encode, self._lines(size, "pool", number)))
        return Pool(lines, self._where() | {"pools": number + 1})

    def _write_leg(self, start: int, end: int) -> Position:
        with (self._folder / "next.tsv").open("w", encoding="utf-8", newline="\n") as lines:
            lines.writelines(self._lines((end - start) * self._batch_size, "feed", start))
        return self._where()

    def _lines(self, size: int, *name: str | int) -> Iterator[str]:
        random.seed(derive_seed(self._seed, *name))  # OpusTrainer draws from the global generator.
        for _ in range(size):
            if self._closing.is_set():
                break
            yield self._next_line()

    def _next_line(self) -> str:
        for _ in range(MOST_UNUSABLE_IN_A_ROW):
            if self._spare:
                return self._spare.popleft()
            self._spare.extend(filter(None, map(self._usable, next(self._batches))))
        raise UserError("No pair keeps a word alignment within `max_length` pieces. Raise it.")

    def _usable(self, line: str) -> str | None:
        """Marian aborts on a surplus field, and takes a missing one or a link beyond its crop silently."""
        fields = line[:-1].split("\t")
        if len(fields) != (3 if self._lesson.guided_alignment else 2):
            return None
        if self._lesson.guided_alignment:
            limit = self._lesson.max_length - 1
            links = (link for link in fields[2].split() if max(map(int, link.split("-"))) < limit)
            fields[2] = " ".join(links)
        return "\t".join(fields) + "\n" if all(fields) else None

    def _where(self) -> Position:
        now = self._trainer.state()
        datasets = {
            # At a dataset's end OpusTrainer has moved to the next epoch but not yet reset its line.
            # Restoring that would skip an epoch.
            name: astuple(replace(place, line=0) if self._between_epochs(name) else place)
            for name, place in now.datasets.items()
        }
        tracker = astuple(now.epoch_tracker_state)
        return {"stage": now.stage, "tracker": tracker, "datasets": datasets, "spare": list(self._spare)}

    def _between_epochs(self, dataset: str) -> bool:
        file = self._trainer.readers[dataset]._fh
        return file is None or bool(file.closed)

    def _restore(self, position: Position) -> None:
        datasets = {name: DatasetState(*place) for name, place in position["datasets"].items()}
        tracker = EpochTrackerState(*position["tracker"])
        self._trainer.restore(TrainerState(position["stage"], random.getstate(), tracker, datasets))
        self._spare.extend(position["spare"])
        self._pools_used = position.get("pools", 0)
