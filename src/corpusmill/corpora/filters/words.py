"""Texts as words of any script, with a hash for any stretch of them. Case and punctuation are left out."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from corpusmill.corpora.filters.fingerprints import MIXER, Hashes
from corpusmill.corpora.markup.entities import unescape_once

Places = NDArray[np.intp]

SPACE, PUNCTUATION, DIGIT, LETTER, SYLLABLE, IDEOGRAPH, KANA, UNSPACED = range(8)
# The last that matches decides. Line_Break=SA is Thai, Lao, Khmer, Burmese and their kin.
KINDS = {
    SPACE: r"[\s\u1361]",
    DIGIT: r"\p{N}",
    LETTER: r"[\p{L}\p{M}]",
    SYLLABLE: r"[\p{L}&&[\p{Hangul}\p{Ethiopic}]]",
    IDEOGRAPH: r"[\p{L}&&[\p{Han}\p{Yi}]]",
    KANA: r"[\p{L}&&[\p{Hiragana}\p{Katakana}\u30fc]]",
    UNSPACED: r"[[\p{L}\p{M}]&&[\p{Line_Break=SA}\p{Tibetan}\p{Javanese}\p{Balinese}]]",
    PUNCTUATION: r"[\p{Default_Ignorable_Code_Point}\u02bc\u0640]",
}
# Where no spaces mark words, each character stands for a part of one: a half, a third or a fifth.
WORD = 30
WORTH = np.array([0, 0, WORD, WORD, WORD, WORD // 2, WORD // 3, WORD // 5])
IN_LATIN_LETTERS = np.array([0, 0, 1, 1, 2, 2.5, 1.5, 1])
PLANES_WITH_LETTERS = 4
DOTLESS_I = 0x131
# Where a change of case changes the length: German's sharp s, and the dot that Turkish's capital I leaves.
SPELLINGS = {"\xdf": "ss", "\u1e9e": "ss", "i\u0307": "i"}


class Words:
    """The words of one text, or of many in a row.

    Hashes are of the letters and digits alone, so `do n't`, `don't` and `dont` have the same.
    """

    def __init__(self, *texts: str, split_at_punctuation: bool = True) -> None:
        forms = list(map(normal_form, texts))
        codes = np.frombuffer("\n".join(forms).encode("utf-32-le", "surrogatepass"), np.uint32)
        codes, firsts = (
            _folding().take(codes, mode="clip"),
            np.cumsum([0, *(len(each) + 1 for each in forms)]),
        )
        if not split_at_punctuation:
            firsts -= (is_left_out := codes == PUNCTUATION).nonzero()[0].searchsorted(firsts)
            codes = codes[~is_left_out]
        places = (codes > PUNCTUATION).nonzero()[0]
        self.text_bounds: Places = places.searchsorted(firsts)
        """The letter at which each text starts, and then the end."""
        codes = codes.take(places)
        self.kinds: NDArray[np.uint8] = codes.astype(np.uint8)
        """Of each letter or digit."""
        self.letters = len(places)
        self._is_spaced = self.kinds.max(initial=0) <= SYLLABLE
        is_bound = np.ones(self.letters + 1, bool)
        np.not_equal(places[1:], places[:-1] + 1, out=is_bound[1:-1])
        if not self._is_spaced:
            is_bound[1:-1] |= np.maximum(self.kinds[1:], self.kinds[:-1]) > SYLLABLE
        self.bounds: Places = is_bound.nonzero()[0]
        """The letter at which each word starts, and then the end."""
        self.starts = self.bounds[:-1]
        powers, self._inverses = _powers(max(self.letters.bit_length(), 16))
        self._sums = np.zeros(self.letters + 1, np.uint64)
        np.add.accumulate(codes * powers[: self.letters], out=self._sums[1:])

    @property
    def worth(self) -> Places:
        """Of each word, in parts of `WORD`."""
        return WORTH.take(self.kinds.take(self.starts))

    @property
    def first_words(self) -> Places:
        """The word at which each text starts, and then the end."""
        return self.bounds.searchsorted(self.text_bounds)

    @property
    def counts(self) -> NDArray[np.float64]:
        """Of each text's words."""
        return _sums(self.worth, self.first_words) / WORD

    @property
    def latin_letters(self) -> NDArray[np.float64]:
        """For each text, about as many as would say the same."""
        return _sums(IN_LATIN_LETTERS.take(self.kinds), self.text_bounds)

    def ngrams(self, n: int) -> tuple[Places, Places]:
        """The letters at which each run of `n` words starts and ends. It may run on into the next text."""
        if self._is_spaced:
            return self.bounds[:-n], self.bounds[n:]
        before = np.concatenate(([0], self.worth.cumsum()))
        lasts = before.searchsorted(before + n * WORD)
        ends = self.bounds[lasts[lasts < len(before)]]
        return self.bounds[: len(ends)], ends

    def hashes(self, starts: Places, ends: Places) -> Hashes:
        """Rabin and Karp's polynomial hash, which is the same wherever the letters stand."""
        return (self._sums.take(ends) - self._sums.take(starts)) * self._inverses.take(starts)


def _sums(values: NDArray[Any], bounds: Places) -> NDArray[np.float64]:
    return np.diff(np.concatenate(([0.0], values.cumsum())).take(bounds))


def normal_form(text: str) -> str:
    """Moses's tokeniser writes `&apos;`."""
    text = unicodedata.normalize("NFKC", unescape_once(text))
    for old, new in SPELLINGS.items():
        if old[-1] in text:  # A search for one character is much the fastest.
            text = text.replace(old, new)
    return text


@cache
def _folding() -> NDArray[np.uint32]:
    """By code point, a byte for its kind. Above that, a letter or digit has its code without case."""
    codes = np.arange(PLANES_WITH_LETTERS << 16, dtype="<u4")
    characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
    kinds = np.full(len(codes), PUNCTUATION, np.uint8)
    for kind, pattern in KINDS.items():
        for run in regex.finditer(f"(?V1){pattern}+", characters):
            kinds[run.start() : run.end()] = kind
    for cased in regex.finditer(r"\p{Changes_When_Casefolded}", characters):
        codes[cased.start()] = ord(cased[0].casefold()[0])
    codes[DOTLESS_I] = ord("i")
    return np.where(kinds > PUNCTUATION, codes << 8 | kinds, kinds)


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    """The first `2 ** bits` of the hash's base, and of its inverse."""
    inverse = np.uint64(pow(int(MIXER), -1, 1 << 64))
    return np.full(1 << bits, MIXER).cumprod() * MIXER, np.full(1 << bits, inverse).cumprod()
