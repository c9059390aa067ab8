"""Transcripts and CTC labels."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

BLANK = "<blank>"
APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc`", "'"))


def normalise(text: str) -> str:
    """NFC and lower case, with one apostrophe, and a space for any other punctuation."""
    text = unicodedata.normalize("NFC", text).lower().translate(APOSTROPHES)
    spaced = (" " if unicodedata.category(each)[0] == "P" and each != "'" else each for each in text)
    return " ".join("".join(spaced).split())


def make_labels(characters: Iterable[str]) -> list[str]:
    return [*sorted(set(characters)), BLANK]


def frames_needed(text: str) -> int:
    """A frame per label, and a blank between equal neighbours. With fewer, the CTC loss is infinite."""
    return len(text) + sum(left == right for left, right in pairwise(text))


def collapse(path: Iterable[int], labels: Sequence[str]) -> str:
    """The text of a CTC path."""
    return " ".join("".join(labels[index] for index, _ in groupby(path) if labels[index] != BLANK).split())
