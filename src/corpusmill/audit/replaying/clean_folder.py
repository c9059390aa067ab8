"""The folder that a replay works in: links to the project's files, around an empty results folder.

Raw files then have the paths that they had, so even the sources in a ledger come out the same.
"""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from corpusmill.audit.runs import DEFAULT_RESULTS


def lay_out(folder: Path, project: Path, results: str, raw: Iterable[str]) -> tuple[Path, Path]:
    """Returns the working folder and the results folder. `results` and `raw` are as the config has them."""
    project, raw = project.resolve(), list(raw)
    inside = Path(results).parts
    if not inside or Path(results).is_absolute() or results.startswith("~") or ".." in inside:
        inside = (DEFAULT_RESULTS,)
    climbs = (len(list(takewhile("..".__eq__, Path(path).parts))) for path in raw if path.startswith("."))
    climb = min(max(climbs, default=0), len(project.parents))
    top = project.parents[climb - 1] if climb else project
    work = folder / project.relative_to(top)
    _link_all_but(top, folder, (*project.relative_to(top).parts, *inside), folder.resolve())
    for path in raw:  # A model of an earlier run may be named by its place in the results.
        if path.startswith(inside[0]) and Path(path).parts[: len(inside)] == inside:
            link(project / path, work / path)
    return work, work.joinpath(*inside)


def link(original: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(place):
        place.symlink_to(original.absolute())


def put_in(folder: Path, work: Path, files: Mapping[str, Path]) -> None:
    """Copy files to their paths from `work`. No link is written through, and nothing outside `folder`."""
    folder = Path(os.path.normpath(folder))
    for path, source in files.items():
        place = Path(os.path.normpath(work / path))
        if folder not in place.parents:
            continue
        for above in (
            each for each in reversed(place.parents) if folder in each.parents and each.is_symlink()
        ):
            original = above.resolve()
            above.unlink()
            _link_all_but(original, above, [""], folder)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        shutil.copyfile(source, place)
        place.chmod(0o755)  # A zip file keeps no mode, and `run` may name the file itself.


def _link_all_but(source: Path, destination: Path, way: Sequence[str], own: Path) -> None:
    """The folders along `way` are real, and the last of them is empty."""
    destination.mkdir(parents=True, exist_ok=True)
    if not way:
        return
    with suppress(FileNotFoundError, NotADirectoryError):
        for entry in source.iterdir():
            if entry.name not in (way[0], ".snakemake") and entry != own:
                link(entry, destination / entry.name)
    _link_all_but(source / way[0], destination / way[0], way[1:], own)
