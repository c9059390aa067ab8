"""A model's data/vocab.txt: a piece on each line, or one JSON object for a checkpoint's own tokenizer.

It is one file either way because a hub model's tokenizer is not known when the steps are planned.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from corpusmill.core.io.files import write_text

OPENING = b'{"tokenizer": '


@dataclass(frozen=True)
class OwnTokenizer:
    tokenizer: str
    """As the tokenizers library saves it."""
    pieces: list[str]
    special: list[str]
    """Its names for padding, the unknown piece, a record's start, a segment's end and the mask."""
    word_start: str | None
    """What a word's first piece begins with. WordPiece marks the other pieces instead."""
    has_pairs: bool
    """Whether its model learns from two segments."""

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self)) + "\n")


def read_own_tokenizer(vocab: Path) -> OwnTokenizer | None:
    with vocab.open("rb") as file:
        if file.read(len(OPENING)) != OPENING:
            return None
    return OwnTokenizer(**json.loads(vocab.read_bytes()))


def read_pieces(vocab: Path) -> list[str]:
    own = read_own_tokenizer(vocab)
    return own.pieces if own else vocab.read_bytes().decode().split("\n")[:-1]
