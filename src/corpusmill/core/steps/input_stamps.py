"""Noticing that a step's inputs were written to while it ran."""

import os
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import files_under
from corpusmill.core.io.stamps import Stamp, stamp
from corpusmill.core.steps.step import HUB, TRIED, Plan, Results, is_link


def input_stamps(plan: Plan, results: Results) -> dict[str, Any]:
    """They differ after any change to a file that the step reads, also one that was undone."""
    if is_link(plan):  # A new link changes a file's stamp.
        return {}
    files = {file["path"]: Path(file["path"]) for files in plan["raw"].values() for file in files}
    for path in (path for paths in plan["inputs"].values() for path in paths):
        files |= {str(file.relative_to(results.root)): file for file in visible_files(results.root / path)}
    return {name: [_stamp(name, file), _link_stamp(file)] for name, file in files.items()}


def _stamp(name: str, file: Path) -> Stamp | None:
    """A hub model's weights are one file for all projects, and each new link to it changes its ctime."""
    if (found := stamp(file)) and name.removeprefix(TRIED).startswith(HUB):
        size, written, _, inode = found
        return [size, written, written, inode]
    return found


def _link_stamp(file: Path) -> int | None:
    return os.lstat(file).st_ctime_ns if file.is_symlink() else None


def visible_files(path: Path) -> list[Path]:
    """File managers and editors leave hidden files in any folder."""
    return [file for file in files_under(path) if "/." not in f"/{file.relative_to(path)}" or file == path]
