"""Where two models part: the first leg, and the first tensor. Weights are read without their framework."""

import json
import struct
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.audit.runs import Run
from corpusmill.audit.stored import UNREADABLE
from corpusmill.core.provenance.receipts import Receipt
from corpusmill.core.training.checkpoints import read_checkpoints

TENSOR_FORMS = (".safetensors", ".npz", ".npy", ".f32")
NUMBERS_AT_ONCE = 1 << 22
# safetensors' own reader for numpy refuses bfloat16, which is the upper half of a float32.
FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}

Tensors = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class LegDifference:
    number: int
    """Counted from 1."""
    step: int
    state_a: str
    state_b: str
    loss_a: float
    loss_b: float


@dataclass(frozen=True)
class TensorDifference:
    file: str
    name: str
    largest: float | None
    """Its largest absolute difference; None if the shapes differ, or only one side has it or is finite."""
    differing: int
    tensors: int
    of_leg: int | None = None
    """None for the published files."""


def first_leg(a: Receipt, b: Receipt) -> LegDifference | None:
    """Among those that both runs trained."""
    for number, (one, other) in enumerate(zip(a.get("legs", ()), b.get("legs", ()), strict=False), 1):
        if one["state_sha256"] != other["state_sha256"]:
            states = one["state_sha256"], other["state_sha256"]
            return LegDifference(number, one["step"], *states, one["loss"], other["loss"])
    return None


def first_tensor_of_leg(
    a: Run, b: Run, step: str, leg: LegDifference, in_b: str | None = None
) -> TensorDifference | None:
    """Only a job's last two checkpoints are kept, so an early leg's are usually gone."""
    one, other = _state(a, step, leg.state_a), _state(b, in_b or step, leg.state_b)
    if one is None or other is None:
        return None
    names = sorted(file.name for file in one.iterdir() if file.name.endswith(TENSOR_FORMS))
    found = (first_tensor(name, one / name, other / name, leg.number) for name in names)
    return next(filter(None, found), None)


def first_tensor(file: str, a: Path, b: Path, leg: int | None = None) -> TensorDifference | None:
    """In the order in which they are stored. None if none differs, or if a file is too damaged to tell."""
    with suppress(*UNREADABLE, AttributeError, zipfile.BadZipFile), _open(a) as one, _open(b) as other:
        names = list(dict.fromkeys([*one, *other]))
        gaps = {
            name: _gap(one[name], other[name]) if name in one and name in other else None for name in names
        }
        if differing := [name for name in names if gaps[name] != 0]:
            return TensorDifference(file, differing[0], gaps[differing[0]], len(differing), len(names), leg)
    return None


def _state(run: Run, step: str, digest: str) -> Path | None:
    folder = run.lineage.results.checkpoints(step) / str(run.lineage.receipts[step].get("key"))
    kept = read_checkpoints(folder, warn=lambda message: None)
    return next(
        (each.state for each in kept if each.legs[-1].state_sha256 == digest and each.is_whole()), None
    )


@contextmanager
def _open(path: Path) -> Iterator[Tensors]:
    if path.suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            yield {name.removesuffix(".npy"): _member(archive, name) for name in archive.namelist()}
    elif path.suffix == ".safetensors":
        yield dict(_safetensors(path))
    else:
        yield {path.stem: np.load(path, "r") if path.suffix == ".npy" else np.memmap(path, "<f4", "r")}


def _member(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """Its checksum is passed over: naming the tensor with a flipped byte is the point."""
    with archive.open(name) as file:
        file._expected_crc = None  # type: ignore[attr-defined]
        return np.lib.format.read_array(file, allow_pickle=False)


def _safetensors(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    whole = np.memmap(path, np.uint8, "r")
    start = 8 + struct.unpack("<Q", whole[:8].tobytes())[0]
    header = json.loads(whole[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, about in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = about["data_offsets"]
        values = whole[start + begin : start + end].view(FLOATS.get(about["dtype"], "u1"))
        yield name, values.reshape(about["shape"]) if about["dtype"] in FLOATS else values


def _gap(a: NDArray[Any], b: NDArray[Any]) -> float | None:
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return None
    a, b, largest = a.reshape(-1), b.reshape(-1), 0.0
    for start in range(0, len(a), NUMBERS_AT_ONCE):
        one, other = (side[start : start + NUMBERS_AT_ONCE] for side in (a, b))
        if one.tobytes() != other.tobytes():
            with np.errstate(all="ignore"):
                gap = float(np.abs(_numbers(one) - _numbers(other)).max())
            if not np.isfinite(gap):
                return None
            largest = max(largest, gap)
    return largest


def _numbers(values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype == FLOATS["BF16"]:
        values = (values.astype("<u4") << 16).view("<f4")
    return values.astype(np.float64)
