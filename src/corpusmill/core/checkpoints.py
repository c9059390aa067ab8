"""The folder of one training job: a checkpoint per committed leg."""

import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from corpusmill.core.digests import digest_files
from corpusmill.core.files import commit, fresh_folder, read_versioned, remove, write_json

CHECKPOINT_VERSION = 1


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

    def is_whole(self) -> bool:
        found = digest_files(self.folder)
        return all(found.get(name) == digest for name, digest in self.files.items())


def read_checkpoints(folder: Path, warn: Callable[[str], None]) -> list[Checkpoint]:
    found = []
    for path in sorted(folder.glob("step-*")):
        try:
            stored = read_versioned(path / "checkpoint.json", CHECKPOINT_VERSION)
            found.append(Checkpoint(path, tuple(Leg(**leg) for leg in stored["legs"]), stored["files"]))
        except (FileNotFoundError, ValueError, KeyError):
            warn(f"{path.name} is damaged, and is passed over")
    return found


def begin(folder: Path) -> Path:
    """An empty checkpoint to fill. Whatever a killed leg left is discarded."""
    pending = fresh_folder(folder / "pending")
    (pending / "state").mkdir()
    (pending / "best").mkdir()
    return pending


def carry_over(best: Path, destination: Path) -> None:
    shutil.copytree(best, destination, copy_function=link_or_copy, dirs_exist_ok=True)


def finish(pending: Path, legs: tuple[Leg, ...]) -> Checkpoint:
    """Commit weights, optimizer, data position and best-so-far with one rename, then prune."""
    files = digest_files(pending)
    stored = {"format_version": CHECKPOINT_VERSION, "legs": [asdict(leg) for leg in legs], "files": files}
    write_json(pending / "checkpoint.json", stored)
    folder = pending.with_name(_name(legs[-1].step))
    commit(pending, folder)
    # The one before stays, for when this one is damaged, or was a short last leg and `steps` is raised.
    for older in folder.parent.glob("step-*"):
        if len(legs) > 1 and older.name < _name(legs[-2].step):
            remove(older.rename(fresh_folder(folder.with_name("pruned"))))
    return Checkpoint(folder, legs, files)


def _name(step: int) -> str:
    return f"step-{step:09d}"


def link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
