"""Text in shards. Line n goes to shard n modulo their number, so no job needs to know the text's length."""

from collections.abc import Iterable, Iterator, Sequence
from io import TextIOWrapper
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar

from corpusmill.core.io.compression import create_zst, open_zst
from corpusmill.core.steps.job import Job

T = TypeVar("T")


def read_text(path: Path) -> Iterator[str]:
    with TextIOWrapper(open_zst(path), encoding="utf-8", newline="\n") as lines:
        for line in lines:
            yield line[:-1]


def write_text(path: Path, lines: Iterable[str]) -> int:
    count = 0
    with TextIOWrapper(create_zst(path), encoding="utf-8", newline="\n") as file:
        for line in lines:
            file.write(f"{line}\n")
            count += 1
    return count


def numbered(job: Job, name: str) -> Iterator[tuple[str, str]]:
    """The lines of an input's files, each after its file and number."""
    for stored, path in zip(job.plan["inputs"][name], job.inputs(name), strict=True):
        for number, line in enumerate(read_text(path), 1):
            yield f"{stored}:{number}", line


def own_share(job: Job, lines: Iterable[T]) -> Iterator[T]:
    return islice(lines, job.setting("shard"), None, job.setting("shards"))


def merged(shards: Sequence[Path]) -> Iterator[str]:
    """The shards' lines, back in the text's order."""
    return (line for line in chain.from_iterable(zip_longest(*map(read_text, shards))) if line is not None)


def sample(path: Path, most: int) -> Iterator[str]:
    """Evenly spaced lines, so that every corpus has its share."""
    with open_zst(path) as lines:
        stride = -(-sum(1 for _ in lines) // most)
    return islice(read_text(path), 0, None, stride)
