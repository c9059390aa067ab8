"""Stored features, read memory-mapped. They hold no paths, so audio counts by its content alone."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.files import read_json_lines, write_json_lines

FRAMES, INDEX = "frames.f32", "index.jsonl"


def write_store(folder: Path, utterances: Iterable[tuple[NDArray[np.float32], dict[str, str]]]) -> int:
    folder.mkdir()
    with (folder / FRAMES).open("wb") as file:

        def index() -> Iterator[dict[str, Any]]:
            for frames, about in utterances:
                file.write(frames.astype("<f4").tobytes())
                yield {"frames": len(frames), **about}

        return write_json_lines(folder / INDEX, index())


class Store:
    def __init__(self, folder: Path) -> None:
        index = list(read_json_lines(folder / INDEX))
        self.texts: list[str] = [row["text"] for row in index]
        self.recordings: list[str] = [row["recording"] for row in index]
        self.lengths: list[int] = [row["frames"] for row in index]
        self._starts = np.cumsum([0, *self.lengths])
        self._frames = np.memmap(folder / FRAMES, "<f4", "r").reshape(self._starts[-1], -1)

    def __len__(self) -> int:
        return len(self.texts)

    def padded(self, indices: list[int]) -> NDArray[np.float32]:
        """Batch by mels by 1 by frames: the layout of a two-dimensional convolution."""
        longest = max(self.lengths[index] for index in indices)
        batch = np.zeros((len(indices), self._frames.shape[1], 1, longest), np.float32)
        for row, index in enumerate(indices):
            batch[row, :, 0, : self.lengths[index]] = self._frames[
                self._starts[index] : self._starts[index + 1]
            ].T
        return batch
