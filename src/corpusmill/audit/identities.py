"""What makes a training record the same as a test record, told from the record's own keys."""

from collections.abc import Iterator
from typing import Any

from corpusmill.corpora.filters.training import fold
from corpusmill.corpora.formats.wikitext import TITLE
from corpusmill.corpora.identities import Identity, identity
from corpusmill.corpora.text.sentences import sentences

OPENING_WORDS = 8
DOCUMENT_KEYS = {"text", "wikitext"}

Split = tuple[str, str]
"""A corpus, and dev or test."""


def is_pair(data: dict[str, Any]) -> bool:
    """Another kind of record may carry a column of that name."""
    return next(iter(data), None) == "translation"


def sentence_kind(language: str) -> str:
    return f"sentence in {language}"


class HeldOut:
    """The records of an entry's dev and test corpora."""

    def __init__(self) -> None:
        self.places: dict[str, dict[str, dict[Split, str]]] = {}
        """By kind and key, the source of such a record in each corpus that has one."""
        self._openings: set[str] = set()

    def add(self, split: Split, data: dict[str, Any], sources: tuple[str, ...]) -> None:
        for side, (kind, key) in enumerate(_forms(data)):
            places = self.places.setdefault(kind, {}).setdefault(key, {})
            places.setdefault(split, sources[min(side, len(sources) - 1)])
            if kind == "document":
                self._openings.add(_opening(key))

    def identify(self, data: dict[str, Any]) -> Identity | None:
        """Folding a whole document is slow, and needless if its first words are those of none here."""
        text = data.get("text")
        if isinstance(text, str) and data.keys() <= DOCUMENT_KEYS and _opening(text) not in self._openings:
            return Identity("document", "\n")  # No folded text is this.
        return identity(data)


def _opening(text: str) -> str:
    return fold(" ".join(text.split(maxsplit=OPENING_WORDS)[:OPENING_WORDS]))


def _forms(data: dict[str, Any]) -> Iterator[Identity]:
    """Every form that the record would have in some family's training data."""
    if is_pair(data):
        yield from (Identity(sentence_kind(code), fold(text)) for code, text in data["translation"].items())
    elif found := identity(data):
        yield found
        if found.kind == "document":
            first, _, rest = data["text"].partition("\n")
            body = rest if "title" not in data and TITLE.fullmatch(first) else data["text"]
            yield Identity("document's sentences", fold(" ".join(sentences(body))))
