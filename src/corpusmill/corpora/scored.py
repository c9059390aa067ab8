"""Which records of a dev or test corpus are scored, each as one row of predictions."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

from corpusmill.corpora.batches import read_batches


def are_scored(records: Path, languages: Sequence[str]) -> Iterator[bool]:
    """All of them, but for the records of a multi-way set that lack one of a pair's `languages`."""
    if not languages:
        return repeat(True)
    return (not each for batch in read_batches(records) for each in batch.only(languages).lacking_a_side())
