"""What makes a training record the same as a test record, told from the record's own keys."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from corpusmill.corpora.filters import fold
from corpusmill.corpora.formats.wikitext import TITLE
from corpusmill.corpora.sentences import sentences
from corpusmill.corpora.utterances import recording

OTHER_SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace() and chr(code) not in " \n"]


class Identity(NamedTuple):
    kind: str
    """Only records of one kind are compared."""
    key: str


def identity(data: dict[str, Any]) -> Identity | None:
    """Of a row of JSON. Case, spacing and labels hide no leak."""
    if "audio_sha256" in data:
        return Identity("audio", recording(data))
    if "options" in data:
        return Identity("example", _folded(data["article"], data["question"], *data["options"]))
    if "text_a" in data:
        return Identity("example", _folded(data["text_a"], data["text_b"]))
    if "question" in data:
        return Identity("question", fold(data["question"]).rstrip("? "))
    if "sentences" in data:
        return Identity("document's sentences", fold(" ".join(data["sentences"])))
    return Identity("document", fold(data["text"])) if "text" in data else None


def sentence_kind(language: str) -> str:
    return f"sentence in {language}"


def folded_lines(text: str) -> list[str]:
    """`fold` of each line, all at once: a training text may have hundreds of millions."""
    for space in OTHER_SPACES:
        text = text.replace(space, " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return list(map(str.strip, text.casefold().split("\n")))


class HeldOut:
    """The records of one dev or test corpus: by kind and key, where each is from."""

    def __init__(self) -> None:
        self.sources: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, data: dict[str, Any], sources: tuple[str, ...]) -> None:
        for side, found in enumerate(_forms(data)):
            self.sources[found.kind].setdefault(found.key, sources[min(side, len(sources) - 1)])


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
