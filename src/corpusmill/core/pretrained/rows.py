"""Training examples, read from disk as they are needed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

Example = dict[str, Any]


class Rows:
    """A JSON Lines file with access by index, in eight bytes of memory per row."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._ends = np.cumsum(np.fromiter(map(len, file), np.int64))

    def __len__(self) -> int:
        return len(self._ends)

    def __iter__(self) -> Iterator[Example]:
        with self._path.open("rb") as file:
            yield from map(json.loads, file)

    def take(self, indices: list[int]) -> list[Example]:
        rows = []
        with self._path.open("rb") as file:
            for index in indices:
                file.seek(self._ends[index - 1] if index else 0)
                rows.append(json.loads(file.readline()))
        return rows
