"""What makes a training record the same as a test record, told from the record's own keys."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from corpusmill.corpora.filters.training import fold
from corpusmill.corpora.formats.wikitext import TITLE
from corpusmill.corpora.text.sentences import sentences

OPENING_WORDS = 8
DOCUMENT_KEYS = {"text", "wikitext"}

Split = tuple[str, str]
"""A corpus, and dev or test."""


class Identity(NamedTuple):
    kind: str
    """Only records of one kind are compared."""
    key: str


def identity(data: dict[str, Any]) -> Identity | None:
    """Of a row of JSON. Case, spacing and labels hide no leak."""
    if "samples_digest" in data:  # The same samples in any container, or cut out of any file.
        return Identity("audio", data["samples_digest"])
    if "audio_sha256" in data:
        return Identity("audio", f"{data['audio_sha256']}:{data.get('offset', 0.0)}:{data['duration']}")
    if "input_ids" in data:
        return Identity("token ids", str(data["input_ids"]))
    if "options" in data:
        return Identity("example", _folded(data["article"], data["question"], *data["options"]))
    if "text_a" in data:
        return Identity("example", _folded(data["text_a"], data["text_b"]))
    if "question" in data:
        return Identity("question", fold(data["question"]).rstrip("? "))
    if "sentences" in data:
        return Identity("document's sentences", fold(" ".join(data["sentences"])))
    return Identity("document", fold(data["text"])) if isinstance(data.get("text"), str) else None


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
    if "translation" in data:
        yield from (Identity(sentence_kind(code), fold(text)) for code, text in data["translation"].items())
    elif found := identity(data):
        yield found
        if found.kind == "document":
            first, _, rest = data["text"].partition("\n")
            body = rest if "title" not in data and TITLE.fullmatch(first) else data["text"]
            yield Identity("document's sentences", fold(" ".join(sentences(body))))


def _folded(*texts: str) -> str:
    return "\t".join(map(fold, texts))
