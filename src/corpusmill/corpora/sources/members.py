"""From a corpus's `path` to files among its downloads, which are known only once they are here."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.digests import digest_file
from corpusmill.core.provenance.receipts import FETCHED
from corpusmill.core.steps.job import Job
from corpusmill.corpora.audio.utterances import files_behind
from corpusmill.corpora.paths import portable
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.sources.settings import ONE_SIDE, by_side
from corpusmill.corpora.sources.steps import DOWNLOADS
from corpusmill.corpora.steps import find_raw

NAMES_COMPARED, NAMES_SHOWN = 2000, 10


def with_downloads(job: Job) -> Job:
    """The job with the files that it reads from downloads as its raw files. Its receipt will name them."""
    if not (where := job.plan["settings"].get(DOWNLOADS)):
        return job
    key, folders, inside = f"{where['key']}.path", where["folders"], by_side(where["path"] or [])
    sides = list(dict.fromkeys(side for side in (*folders, *inside) if side != ONE_SIDE)) or [ONE_SIDE]
    # From here, no character in the name of the results folder can be taken for a glob.
    with chdir(root := _results(job)):
        patterns = {side: _matching(_of(side, inside), _of(side, folders), key) for side in sides}
        found = find_raw(where["format"], patterns.get(ONE_SIDE, patterns), key, Path(DOWNLOADS))
    raw = {
        side: [{"path": portable(root / file), "sha256": digest_file(root / file)} for file in files]
        for side, files in found.items()
    }
    job.report[FETCHED] = raw
    return replace(job, plan=job.plan | {"raw": raw})


def _results(job: Job) -> Path:
    """As the config names it. Only a replay can be without that folder, and it has its own."""
    named = Path(job.setting(DOWNLOADS)["results"])
    is_there = all((named / folder).is_dir() for folder in job.plan["inputs"][DOWNLOADS])
    return named if is_there else job.results.root


def _of(side: str, given: dict[str, list[str]]) -> list[str]:
    return given[side if side in given else ONE_SIDE]


def _whole(folder: str) -> str:
    """A lone file is read whatever its name, although a format may look for certain names in a folder."""
    visible = list(Path(folder).glob("[!.]*"))
    return str(visible[0]) if len(visible) == 1 and visible[0].is_file() else folder


def _matching(patterns: list[str], folders: list[str], key: str) -> list[str]:
    """Each pattern must be in one of the folders, and each folder must have one of the patterns."""
    if not patterns:
        return list(map(_whole, folders))
    found = [(folder, pattern) for pattern in patterns for folder in folders if _has(folder, pattern)]
    for pattern in patterns:
        if pattern not in (each for _, each in found):
            raise UserError(
                f"{key}: nothing in {' or '.join(folders)} matches {pattern}. {_hint(pattern, folders)}"
            )
    for folder in folders:
        if folder not in (each for each, _ in found):
            hint = _hint(patterns[0], [folder])
            raise UserError(f"{key}: this names nothing in {folder}, which would go unread. {hint}")
    return [f"{folder}/{pattern}" for folder, pattern in found]


def _has(folder: str, pattern: str) -> bool:
    matches = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - as for any `path`
    return os.path.exists(f"{folder}/{pattern}") or any(matches)  # noqa: PTH110 - pathlib raises on a long name


def _hint(pattern: str, folders: list[str]) -> str:
    """From the top of each archive down, as far as is quick."""
    names: list[str] = []
    level = [(folder, Path(folder)) for folder in folders]
    while level and len(names) < NAMES_COMPARED:
        level = [(top, child) for top, path in level if path.is_dir() for child in sorted(path.glob("[!.]*"))]
        names += [child.relative_to(top).as_posix() for top, child in level]
    ending = [name for name in names if f"/{name}".endswith(f"/{pattern}")]
    hint = f"Did you mean '{ending[0]}'?" if ending else suggest(pattern, names[:NAMES_COMPARED])
    more = ", ..." if len(names) > NAMES_SHOWN else "."
    return hint if hint.startswith("Did") else f"It holds {', '.join(names[:NAMES_SHOWN])}{more}"


def within_downloads(job: Job, entries: Iterable[Record | Drop]) -> Iterator[Record | Drop]:
    """No digest would cover audio outside them, so a change of it would go unnoticed."""
    root = _results(job)
    inside = tuple(f"{os.path.abspath(root / folder)}/" for folder in job.plan["inputs"][DOWNLOADS])  # noqa: PTH100
    for entry in entries:
        for file in files_behind(entry):
            if not os.path.abspath(file).startswith(inside) and os.path.isfile(file):  # noqa: PTH100, PTH113
                raise UserError(
                    f"{entry.source}: {file} is outside the download. Put this manifest beside its audio, "
                    "and name it with `path` in place of `url`."
                )
        yield entry
