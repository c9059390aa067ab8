"""Translating and scoring text of any length with a public model, in either engine."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Protocol, TypeVar

from corpusmill.core.errors import counted
from corpusmill.core.gpu_memory import within_memory
from corpusmill.core.pretrained.runtime import Runtime, by_length
from corpusmill.translation.evaluate.decoding import MAX_LENGTH_FACTOR
from corpusmill.translation.public.codec import Codec, Tokens

T = TypeVar("T")
SORTED_AT_ONCE = 10_000
SPARE_TOKENS = 10
NOTES = {
    "split": "{} did not fit the model's {} tokens, and went through it in parts",
    "unfinished": "{} reached the limit on length, and may be incomplete",
    "cut": "{} did not fit the model's {} tokens, and only that many were scored",
}
NOUNS = {"split": "source", "unfinished": "translation", "cut": "pair"}


class Engine(Protocol):
    name: str

    def search(self, sources: Sequence[Tokens], most: int, beam: int, kept: int) -> list[list[Tokens]]:
        """Each source's `kept` best translations, of at most `most` tokens, without their end marks."""

    def log_probabilities(self, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> list[list[float]]:
        """Of each target's tokens."""


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, SORTED_AT_ONCE)), [])


@dataclass
class Translator:
    codec: Codec
    engine: Engine
    runtime: Runtime
    batch_size: int
    batch_key: str = "decode_batch_size"
    counts: Counter[str] = field(default_factory=Counter)

    def translate(self, texts: Iterable[str], beam: int, n_best: bool = False) -> Iterator[list[str]]:
        """Each text's best translation, or else all of the beam, from the best down."""
        for chunk in _chunks(texts):
            split = list(map(self.codec.parts, chunk, self.codec.sources(chunk)))
            self.counts["split"] += sum(len(parts) > 1 for parts in split)
            found = iter(
                self._search([part for parts in split for part in parts], beam, beam if n_best else 1)
            )
            for parts in split:
                ranks = zip(*islice(found, len(parts)), strict=False)
                yield [" ".join(map(self.codec.text, rank)) for rank in ranks]

    def _most(self, source: Tokens) -> int:
        """A power of two, so that a batch can share it without its depending on the other sources."""
        return min(
            1 << (MAX_LENGTH_FACTOR * len(source) + SPARE_TOKENS).bit_length(), self.codec.wording.limit
        )

    def _search(self, sources: list[Tokens], beam: int, kept: int) -> list[list[Tokens]]:
        limits = list(map(self._most, sources))
        pieces = [
            list(alike)
            for piece in by_length(list(map(len, sources)), self.batch_size)
            for _, alike in groupby(piece, limits.__getitem__)
        ]
        found = self._spread(
            lambda piece: self.engine.search([sources[n] for n in piece], limits[piece[0]], beam, kept),
            pieces,
        )
        # Some models are made to write their end mark as the last token.
        self.counts["unfinished"] += sum(
            len(rows[0]) >= most - 1 for rows, most in zip(found, limits, strict=True)
        )
        return found

    def log_probabilities(self, pairs: Iterable[tuple[str, str]]) -> Iterator[list[float]]:
        """Of each target's tokens and its end. A forced token is not the model's choice, and is left out."""
        for chunk in _chunks(pairs):
            yield from (row[len(self.codec.wording.forced) :] for row in self._score(chunk))

    def _score(self, pairs: list[tuple[str, str]]) -> list[list[float]]:
        codec, limit = self.codec, self.codec.wording.limit
        sides = codec.sources([source for source, _ in pairs]), codec.targets([target for _, target in pairs])
        lengths = [max(map(len, pair)) for pair in zip(*sides, strict=True)]
        self.counts["cut"] += sum(length > limit for length in lengths)
        return self._spread(
            lambda piece: self.engine.log_probabilities(
                *([codec.cut(side[n], limit) for n in piece] for side in sides)
            ),
            by_length(lengths, self.batch_size),
        )

    def _spread(self, work: Callable[[list[int]], list[T]], pieces: list[list[int]]) -> list[T]:
        def guarded(piece: list[int]) -> list[T]:
            with within_memory("while translating", f"Lower `{self.batch_key}`"):
                return work(piece)

        return self.runtime.spread(guarded, pieces)

    def tell(self) -> dict[str, int]:
        """Say what length has done since the last time, and return its counts."""
        counts, self.counts = dict(+self.counts), Counter()
        for kind, count in counts.items():
            self.runtime.say(
                f"Warning: {NOTES[kind].format(counted(count, NOUNS[kind]), self.codec.wording.limit)}."
            )
        return counts
