"""Transcripts and CTC labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Self

from corpusmill.core.io.files import read_json, write_json

BLANK = "<blank>"
BLANK_NAMES = (BLANK, "<blk>", "<b>", "<ctc_blank>", "<pad>", "[pad]", "<eps>", "")
APOSTROPHES = "'\u2018\u2019\u02bc`"
# Unicode calls these punctuation, but they are read aloud.
SPOKEN = "%&@#§‰"
# The soft hyphen, and marks of word breaks, direction and byte order.
INVISIBLE = "\xad\u200b\u200e\u200f\u2060\ufeff"
NON_SPEECH = re.compile(r"(?<!\S)(\[[\w/-]+\]|<[\w/-]+>)(?!\S)")


@dataclass(frozen=True)
class Labels:
    """A model's outputs: single characters, and the blank at any place among them."""

    symbols: tuple[str, ...]

    @classmethod
    def derived(cls, characters: Iterable[str]) -> Self:
        return cls((*sorted(set(characters)), BLANK))

    @classmethod
    def given(cls, names: Sequence[str]) -> Self:
        """In the user's order, with the blank last if they name none. A ValueError says what is wrong."""
        symbols = [
            BLANK if name.lower() in BLANK_NAMES else " " if name.lower() == "<space>" else name
            for name in (unicodedata.normalize("NFC", name) for name in names)
        ]
        if BLANK not in symbols:
            symbols = [BLANK if symbol == "_" else symbol for symbol in symbols]
        if BLANK not in symbols:
            symbols.append(BLANK)
        for symbol, count in Counter(symbols).items():
            if count > 1:
                raise ValueError(f"{symbol!r} is there {count} times. List each label once.")
            if len(symbol) > 1 and symbol != BLANK:
                raise ValueError(f"{symbol!r} is not one character. Name the blank '{BLANK}' or '_'.")
        if len(symbols) < 2:
            raise ValueError("there is no label but the blank. List the characters.")
        return cls(tuple(symbols))

    @classmethod
    def read(cls, path: Path) -> Self:
        """What `write` wrote."""
        return cls(tuple(read_json(path)))

    def write(self, path: Path) -> None:
        write_json(path, self.symbols)

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def codes(self) -> dict[str, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols)}

    @property
    def blank(self) -> int:
        return self.codes[BLANK]

    def encode(self, text: str) -> list[int]:
        return [self.codes[character] for character in text]

    def spells(self, character: str) -> bool:
        """Whether normalising leaves nothing of it but labels."""
        return self.codes.keys() >= set(character.translate(self._recipe))

    def collapse(self, path: Iterable[int]) -> str:
        """The text of a CTC path."""
        kept = (self.symbols[code] for code, _ in groupby(path) if code != self.blank)
        return " ".join("".join(kept).split())

    @cached_property
    def _recipe(self) -> "_Recipe":
        return _Recipe(frozenset(self.symbols) - {BLANK})


def _upper(text: str) -> str:
    """`ß` stays, and becomes `SS` only where it is no label."""
    return "ß".join(map(str.upper, text.split("ß")))


def _lower(text: str) -> str:
    """Python would leave the dot of Turkish `İ` as a character of its own."""
    return text.replace("İ", "i").lower()


class _Recipe(dict[int, str]):
    """What each character becomes, worked out when `str.translate` first meets it."""

    def __init__(self, labels: frozenset[str] | None) -> None:
        self._labels = labels
        cased = (labels or frozenset()) - {"ß"}  # Upper-case alphabets have it too.
        upper, lower = (any(map(has_case, cased)) for has_case in (str.isupper, str.islower))
        self.set_case: Callable[[str], str] = str if upper and lower else _upper if upper else _lower

    def __missing__(self, code: int) -> str:
        self[code] = self._spell(chr(code))
        return self[code]

    def _spell(self, character: str) -> str:
        labels = self._labels
        if labels and character in labels:
            return character
        if character in INVISIBLE:
            return ""
        if character in APOSTROPHES:
            return "'" if labels is None or "'" in labels else ""
        if unicodedata.category(character)[0] == "P" and character not in SPOKEN:
            return " " if labels is None or " " in labels else ""
        if labels is None:
            return character
        for form in (character, self.set_case(character.casefold())):
            parts = self.set_case(unicodedata.normalize("NFKD", form))
            bare = "".join(part for part in parts if part in labels or not unicodedata.combining(part))
            if labels.issuperset(bare):
                return bare
        return character


@cache
def _plain_recipe() -> _Recipe:
    return _Recipe(None)


def normalise(text: str, labels: Labels | None = None) -> str:
    """The recipe in docs/speech-corpora.md. A character that it cannot spell with `labels` stays as it is."""
    recipe = labels._recipe if labels else _plain_recipe()
    text = unicodedata.normalize("NFC", recipe.set_case(NON_SPEECH.sub("", text)))
    return " ".join(text.translate(recipe).split())


def frames_needed(text: str) -> int:
    """A frame per label, and a blank between equal neighbours. With fewer, the CTC loss is infinite."""
    return len(text) + sum(left == right for left, right in pairwise(text))
