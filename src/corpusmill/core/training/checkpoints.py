"""The folder of one training job: a checkpoint per committed leg."""

import errno
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from corpusmill.core.io.digests import digest_files, digest_value
from corpusmill.core.io.files import (
    commit,
    files_under,
    fresh_folder,
    read_json,
    read_versioned,
    remove,
    write_json,
)

CHECKPOINT_VERSION = 1
PENDING, PRUNED = "pending", "pruned"


@dataclass(frozen=True)
class Leg:
    """What is remembered of a finished leg."""

    step: int
    first_loss: float
    loss: float
    metrics: dict[str, float]
    state_sha256: str
    seconds: float
    ran_on: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """`state/` is the trainer's own; `best/` is the best model of all legs so far, ready to publish."""

    folder: Path
    legs: tuple[Leg, ...]
    files: dict[str, str]

    @property
    def state(self) -> Path:
        return self.folder / "state"

    @property
    def best(self) -> Path:
        return self.folder / "best"

    @property
    def has_state(self) -> bool:
        return any(name.startswith("state/") for name in self.files)

    def is_whole(self) -> bool:
        try:
            found = digest_files(self.folder)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return False
        return all(found.get(name) == digest for name, digest in self.files.items())


def read_checkpoints(folder: Path, warn: Callable[[str], None]) -> list[Checkpoint]:
    found = []
    for path in sorted(folder.glob("step-*")):
        try:
            stored = _read_sealed(path / "checkpoint.json")
            found.append(Checkpoint(path, tuple(Leg(**leg) for leg in stored["legs"]), stored["files"]))
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            warn(f"{path.name} is damaged, and is passed over")
    return found


def _read_sealed(path: Path) -> dict[str, Any]:
    """One changed digit would choose another best model."""
    stored = read_json(path)
    if "seal" in stored and stored.pop("seal") != digest_value(stored):
        raise ValueError(path)
    return read_versioned(path, CHECKPOINT_VERSION)


def begin(folder: Path) -> Path:
    """An empty checkpoint to fill. Whatever a killed leg left is discarded."""
    pending = fresh_folder(folder / PENDING)
    (pending / "state").mkdir()
    (pending / "best").mkdir()
    return pending


def carry_over(best: Path, destination: Path) -> None:
    """A copy, since damage to a linked file would spoil both checkpoints at once."""
    shutil.copytree(best, destination, copy_function=shutil.copyfile, dirs_exist_ok=True)


def finish(pending: Path, legs: tuple[Leg, ...]) -> Checkpoint:
    """Commit weights, optimizer, data position and best-so-far with one rename, then prune."""
    made = _commit(pending, legs)
    # The one before stays, for when this one is damaged, or was a short last leg and `steps` is raised.
    for older in pending.parent.glob("step-*"):
        if len(legs) > 1 and older.name < _name(legs[-2].step):
            remove(older.rename(fresh_folder(pending.with_name(PRUNED))))
    return made


def _commit(pending: Path, legs: tuple[Leg, ...]) -> Checkpoint:
    files = digest_files(pending)
    stored = {"format_version": CHECKPOINT_VERSION, "legs": [asdict(leg) for leg in legs], "files": files}
    write_json(pending / "checkpoint.json", stored | {"seal": digest_value(stored)})
    folder = pending.with_name(_name(legs[-1].step))
    commit(pending, folder)
    return Checkpoint(folder, legs, files)


def copy_in(folder: Path, theirs: Path) -> None:
    """Another entry's checkpoint, unless that entry is training now and prunes it meanwhile."""
    pending = begin(folder)
    for file in files_under(theirs):
        with suppress(FileNotFoundError):
            _copy(file, pending / file.relative_to(theirs))
    if theirs.exists():
        commit(pending, folder / theirs.name)
    for notes in theirs.parent.glob("[!.]*.*"):  # The curves and the logs of its legs.
        if notes.is_file() and not (folder / notes.name).exists():
            shutil.copyfile(notes, folder / notes.name)


def from_published(folder: Path, results: Path, receipt: Mapping[str, Any]) -> None:
    """A checkpoint without a state, from a trainer's receipt and its model, unless a whole one ends there."""
    legs, best = tuple(Leg(**leg) for leg in receipt["legs"]), receipt["outputs"]["best"]
    there = read_checkpoints(folder, lambda warning: None)
    if not any(each.legs[-1].step == legs[-1].step and each.is_whole() for each in there):
        pending = begin(folder)
        for name in best["files"]:
            _copy(results / best["path"] / name, pending / "best" / name)
        _commit(pending, legs)


def _copy(file: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, destination)


def _name(step: int) -> str:
    return f"step-{step:09d}"
