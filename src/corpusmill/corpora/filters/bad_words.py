"""C4's rule against any record that has a word or phrase from a list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import regex

from corpusmill.corpora.filters.limits import Limit
from corpusmill.corpora.filters.texts import Texts
from corpusmill.corpora.filters.words import IDEOGRAPH, KANA, KINDS, UNSPACED, normal_form

LIMIT = Limit("bad_words", "listed words and phrases", most=0)
INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# In a script without spaces each character is a token, so a listed word is found anywhere, as in mC4.
TOKEN = regex.compile(
    rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}]--{KINDS[IDEOGRAPH]}--{KINDS[KANA]}--{KINDS[UNSPACED]}]+|\S"
)


class BadWords:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_token: dict[str, set[str]] = defaultdict(set)
        for tokens in filter(None, map(_tokens, phrases)):
            self._by_first_token[tokens[0]].add(_joined(tokens))

    def measure(self, records: Sequence[Texts]) -> list[float]:
        return [sum(map(self._count, texts)) for texts in records]

    def _count(self, text: str) -> int:
        joined = _joined(tokens := _tokens(text))
        firsts = self._by_first_token.keys() & tokens
        return sum(joined.count(phrase) for first in firsts for phrase in self._by_first_token[first])


def _tokens(text: str) -> list[str]:
    folded = normal_form(INVISIBLE.sub("", text).replace("\u0130", "i")).casefold()
    return list(TOKEN.findall(folded.replace("\u2019", "'")))


def _joined(tokens: Sequence[str]) -> str:
    """Each token has a space of its own on either side, so that only whole tokens match."""
    return f" {'  '.join(tokens)} "
