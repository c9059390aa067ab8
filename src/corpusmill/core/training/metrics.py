"""The metrics file of one training job: rows whose steps never go back, across any number of resumes.

Its first line names the run. A later one is a point (`learning_rate` and the mean `train_loss` since the
point before) or the end of a leg (`dev` scores, and the `train_loss` of the whole leg).
"""

import json
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import write_text
from corpusmill.core.training.checkpoints import Leg

METRICS_VERSION = 1
METRICS_FILE = "metrics.jsonl"
KEY_FILE = "key"
"""In the staging folder, once the metrics file is ready to be followed: the name of its folder."""

Row = dict[str, Any]


def read_metrics(path: Path) -> Iterator[Row]:
    """Up to the first line that a kill cut short, if there is one."""
    with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        yield from map(json.loads, file)


def follow_metrics(path: Path, wait: Callable[[], bool]) -> Iterator[Row]:
    """Each row as it is written. `wait` pauses, and answers whether the writer has ended."""
    over, position = False, 0
    while True:
        with path.open("rb") as file:  # A network disk shows another machine's writes only on opening.
            file.seek(position)
            while (line := file.readline()).endswith(b"\n"):
                position += len(line)
                yield json.loads(line)
        if over:
            return
        over = wait()


def rewind_metrics(path: Path, legs: Sequence[Leg]) -> None:
    """Forget the points of a leg that was lost, and add the end of one committed just before a kill."""
    stored = [row for row in read_metrics(path) if isinstance(row, dict)]
    fresh = {"format_version": METRICS_VERSION, "run": uuid.uuid4().hex[:16]}
    heading = stored[0] if stored and "run" in stored[0] else fresh
    stored = [row for row in stored if row.keys() >= {"step", "train_loss", "time"}]  # Others are damaged.
    points = [row for row in stored if "learning_rate" in row and legs and row["step"] <= legs[-1].step]
    times = {row["step"]: row["time"] for row in stored}
    ends = [leg_row(leg) | {"time": times.get(leg.step, _now())} for leg in legs]
    rows = sorted(points + ends, key=lambda row: row["step"])
    write_text(path, "".join(json.dumps(row) + "\n" for row in (heading, *rows)))


def append_metrics(path: Path, row: Row) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(row | {"time": _now()}) + "\n")


def leg_row(leg: Leg) -> Row:
    return {"step": leg.step, "train_loss": leg.loss, "dev": leg.metrics}


def scalars(row: Row) -> dict[str, float]:
    """A row's figures under the names that dashboards show."""
    if "dev" in row:
        return {f"dev/{name}": value for name, value in row["dev"].items()}
    return {"train/loss": row["train_loss"], "train/learning_rate": row["learning_rate"]}


def _now() -> float:
    return round(time.time(), 2)
