"""From the paths in a config to files."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.files import files_under


def portable(path: Path) -> str:
    """Relative if inside the working folder, so that a project can be moved."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def find_files(patterns: Sequence[str], key: str) -> list[str]:
    """The files that each file name, folder or glob stands for. `key` says where the config has them."""
    found: list[str] = []
    for pattern in patterns:
        path = Path(os.path.expanduser(pattern))  # noqa: PTH111 - pathlib's raises on an unknown user
        matches = [path] if path.exists() else map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
        files = [file for match in matches for file in _visible_files(match)]
        if not files:
            raise UserError(f"{key}: {_why_nothing(path)} Paths are relative to the working folder.")
        if special := [file for file in files if not file.is_file()]:
            raise UserError(f"{key}: {special[0]} is a broken link, a pipe or a device. Name a regular file.")
        found += map(portable, files)
    return list(dict.fromkeys(found))


def _visible_files(path: Path) -> list[Path]:
    return [
        file
        for file in files_under(path)
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def _why_nothing(path: Path) -> str:
    if path.is_dir():
        return f"the folder {path} holds no file."
    if glob.has_magic(str(path)):
        return f"no file matches {path}."
    beside = [str(other) for other in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = suggest(str(path), beside)
    return f"{path} does not exist." + (f" {hint}" if hint.startswith("Did") else "")
