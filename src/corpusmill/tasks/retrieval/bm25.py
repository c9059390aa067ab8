"""BM25 with Lucene's formula, on lower-cased words of title and text. It needs no index of the corpus."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.pretrained.rows import Example
from corpusmill.tasks.retrieval.hits import Hits

K1, B = 0.9, 0.4
SIGNATURE = f"k1:{K1}|b:{B}"
WORD = re.compile(r"\w+")
SCORED_AT_ONCE = 50_000


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def _passage_words(passage: Example) -> list[str]:
    return _words(f"{passage['title']} {passage['text']}")


class Bm25:
    """Knows only the words of `questions`, so its memory does not grow with the corpus."""

    def __init__(self, questions: Sequence[str], passages: Iterable[Example]) -> None:
        self._questions = list(map(_words, questions))
        self._asked = {word for words in self._questions for word in words}
        holders: Counter[str] = Counter()
        count = total = 0
        for words in map(_passage_words, passages):
            holders.update(self._asked.intersection(words))
            count, total = count + 1, total + len(words)
        self._mean_length = max(total, 1) / count
        self._rarity = {word: math.log(1 + (count - n + 0.5) / (n + 0.5)) for word, n in holders.items()}

    def scorer(self, passages: Sequence[Example]) -> Callable[[int], NDArray[np.float64]]:
        """For the question at an index, the score of each of `passages`."""
        found: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        damping = np.empty(len(passages))
        for place, words in enumerate(map(_passage_words, passages)):
            damping[place] = K1 * (1 - B + B * len(words) / self._mean_length)
            for word, count in Counter(filter(self._asked.__contains__, words)).items():
                found[word].append((place, count))
        weights = {}
        for word, pairs in found.items():
            places, counts = np.array(pairs).T
            weights[word] = places, self._rarity[word] * counts / (counts + damping[places])

        def score(question: int) -> NDArray[np.float64]:
            scores = np.zeros(len(passages))
            for places, weight in (weights[word] for word in self._questions[question] if word in weights):
                scores[places] += weight
            return scores

        return score


def search(questions: Sequence[str], read_passages: Callable[[], Iterable[Example]], depth: int) -> Hits:
    """The corpus is read twice: for its statistics, and to be scored."""
    bm25, hits = Bm25(questions, read_passages()), Hits(len(questions), depth)
    passages, offset = iter(read_passages()), 0
    while group := list(islice(passages, SCORED_AT_ONCE)):
        best = [_best(scores, depth) for scores in map(bm25.scorer(group), range(len(questions)))]
        hits.add(np.array([scores for scores, _ in best]), offset + np.array([places for _, places in best]))
        offset += len(group)
    return hits


def _best(scores: NDArray[np.float64], depth: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    least = -min(depth, len(scores))
    places = np.flatnonzero(scores >= np.partition(scores, least)[least])
    places = places[np.argsort(-scores[places], kind="stable")[:depth]]
    return scores[places], places
