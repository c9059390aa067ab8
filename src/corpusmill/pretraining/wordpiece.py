"""BERT's tokenisation, with each distinct word tokenised once."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines

SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
# WikiText and other word-level corpora stand these in for a rare word, and for marks inside a word.
UNKNOWN_WORD = "<unk>"
ESCAPES = {"@-@": "-", "@,@": ",", "@.@": "."}
CACHED_WORDS = 500_000


def read_vocabulary(path: Path) -> list[str]:
    pieces = list(read_lines(path))
    while pieces and not pieces[-1].strip():
        pieces.pop()
    lines: dict[str, int] = {}
    for number, piece in enumerate(pieces, 1):
        if is_garbled(piece):
            raise UserError(f"{path}:{number}: this line is not UTF-8. Save the vocabulary as UTF-8.")
        if lines.setdefault(piece, number) != number:
            raise UserError(f"{path}:{number}: {piece!r} is also at line {lines[piece]}. Remove one.")
    if missing := [piece for piece in SPECIAL if piece not in lines]:
        raise UserError(f"{path} lacks {', '.join(missing)}. Give a BERT vocab.txt, with one piece per line.")
    return pieces


class Splitter:
    """Normalises a word, and splits it at punctuation and Chinese characters."""

    def __init__(self, lowercase: bool) -> None:
        self.normalizer, self.pre_tokenizer = BertNormalizer(lowercase=lowercase), BertPreTokenizer()

    def parts(self, word: str) -> list[str]:
        text = "" if word == UNKNOWN_WORD else self.normalizer.normalize_str(ESCAPES.get(word, word))
        return [part for part, _ in self.pre_tokenizer.pre_tokenize_str(text)]


class Encoder:
    """The text `[MASK]` is an ordinary word here: a corpus cannot smuggle in a special piece."""

    def __init__(self, pieces: Sequence[str], lowercase: bool) -> None:
        self.ids = {piece: index for index, piece in enumerate(pieces)}
        splitter = Splitter(lowercase)
        self._tokenizer = Tokenizer(WordPiece(self.ids, unk_token="[UNK]"))
        self._tokenizer.normalizer, self._tokenizer.pre_tokenizer = (
            splitter.normalizer,
            splitter.pre_tokenizer,
        )
        self.word = lru_cache(CACHED_WORDS)(self._encode_word)

    def _encode_word(self, word: str) -> tuple[int, ...]:
        if word == UNKNOWN_WORD:
            return (self.ids["[UNK]"],)
        return tuple(self._tokenizer.encode(ESCAPES.get(word, word)).ids)

    def encode(self, text: str) -> list[int]:
        return [piece for word in text.split() for piece in self.word(word)]
