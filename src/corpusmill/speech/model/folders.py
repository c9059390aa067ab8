"""The folder that a model is published as. It is read and checked here without a framework."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.speech.data.transcripts import BLANK, Labels
from corpusmill.speech.settings import Architecture

MODEL_VERSION = 1
CONFIG, LABELS, WEIGHTS = FILES = "config.json", "labels.json", "model.safetensors"


@dataclass(frozen=True)
class Description:
    shape: Architecture
    labels: Labels

    @classmethod
    def read(cls, folder: Path) -> Self:
        shape = read_versioned(folder / CONFIG, MODEL_VERSION)["architecture"]
        return cls(Architecture.model_validate(shape), Labels.read(folder / LABELS))

    def write(self, folder: Path) -> None:
        config = {"format_version": MODEL_VERSION, "architecture": self.shape.part(Architecture)}
        write_json(folder / CONFIG, config)
        self.labels.write(folder / LABELS)

    def weight_shapes(self) -> dict[str, list[int]]:
        """From the first layer to the last. A kernel's place in this order seeds its first values."""
        outputs, last = len(self.labels), self.shape.layers[-1].channels
        shapes = {}
        for name, inputs, channels, kernel in self._convolutions():
            shapes[f"{name}.0.weight"] = [channels, inputs, 1, kernel]
            for part in ("gamma", "beta", "moving_mean", "moving_variance"):
                shapes[f"{name}.1.{part}"] = [channels]
        return shapes | {"output.weight": [outputs, last, 1, 1], "output.bias": [outputs]}

    def _convolutions(self) -> Iterator[tuple[str, int, int, int]]:
        shape = self.shape
        yield "prologue", shape.mels, shape.prologue.channels, shape.prologue.kernel
        widths = [shape.prologue.channels]
        for index, block in enumerate(shape.blocks):
            for repeat in range(shape.repeats):
                inputs = block.channels if repeat else widths[-1]
                yield f"blocks.{index}.layers.{repeat}", inputs, block.channels, block.kernel
            for earlier, width in enumerate(widths):
                yield f"blocks.{index}.residuals.{earlier}", width, block.channels, 1
            widths.append(block.channels)
        for index, block in enumerate(shape.epilogue):
            yield f"epilogue.{index}", widths[-1], block.channels, block.kernel
            widths.append(block.channels)


def check_folder(folder: Path) -> Description:
    """For a folder that the user names."""
    remedy = "Name the `best` folder of a speech model that corpusmill trained."
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise UserError(f"{folder} has no {missing[0]}. {remedy}")
    try:
        described = Description.read(folder)
        if BLANK not in described.labels.symbols:
            raise KeyError(BLANK)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"The {CONFIG} and {LABELS} of {folder} describe no Jasper. {remedy}") from None
    found = _stored_shapes(folder / WEIGHTS)
    wanted = described.weight_shapes()
    for name in sorted(found.keys() | wanted.keys()):
        if found.get(name) != wanted.get(name):
            raise UserError(
                f"{folder / WEIGHTS} does not fit the {CONFIG} and {LABELS} beside it: {name} is "
                f"{found.get(name, 'absent')}, not {wanted.get(name, 'absent')}. Take all from one model."
            )
    return described


def _stored_shapes(path: Path) -> dict[str, list[int]]:
    """From the header of a safetensors file. The driver does not have that library."""
    size = path.stat().st_size
    with path.open("rb") as file, suppress(ValueError, KeyError, TypeError, AttributeError):
        length = int.from_bytes(file.read(8), "little")
        tensors = json.loads(file.read(min(length, size)))
        tensors.pop("__metadata__", None)
        if size == 8 + length + max(tensor["data_offsets"][1] for tensor in tensors.values()):
            return {name: tensor["shape"] for name, tensor in tensors.items()}
    raise UserError(f"{path} is damaged or cut short. Copy it again.")
