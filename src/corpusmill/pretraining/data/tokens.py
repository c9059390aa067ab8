"""A group of documents as one array of piece ids, with the places where words and sentences begin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.records import Record
from corpusmill.corpora.text.sentences import sentences
from corpusmill.pretraining.data.encoding import OwnEncoder
from corpusmill.pretraining.data.wordpiece import END, Encoder, Pieces

Places = NDArray[np.int64]
SENTENCES_AT_ONCE = 1_000


@dataclass(frozen=True)
class Tokens:
    """Each list of places is sorted, has no repeats, and ends with the length of `ids`."""

    ids: NDArray[np.int32]
    words: Places
    sentences: Places
    documents: Places
    origins: Places
    """Unlike those: for each document that is left, its place among all that were given."""

    def word_at(self, places: Places) -> Places:
        """Where the word that holds each place begins."""
        return self.words[np.searchsorted(self.words, places, side="right") - 1]


def tokenise(documents: Sequence[Record], encoder: Encoder | OwnEncoder, pieces: Pieces) -> Tokens:
    """Sentences and documents in which the tokeniser keeps nothing are left out."""
    blocks: list[NDArray[np.int32]] = []
    sentence_counts = []
    for document in documents:
        split = sentences(document.data["text"]) if pieces.has_pairs else [document.data["text"]]
        blocks += (encoder.encode_sentences(some, "wikitext" in document.data) for some in _batches(split))
        sentence_counts.append(len(split))
    marked = np.concatenate(blocks)
    is_end = marked == END
    ids = marked[~is_end]
    ends = np.flatnonzero(is_end)
    edges = np.append(0, ends - np.arange(len(ends)))
    borders = edges[np.cumsum([0, *sentence_counts])]
    begins_word = np.append(pieces.begins_word[ids], True)
    begins_word[edges] = True  # A byte-level piece begins a word by its space, and a first word has none.
    return Tokens(
        ids=ids,
        words=np.flatnonzero(begins_word),
        sentences=distinct(edges),
        documents=distinct(borders),
        origins=np.flatnonzero(np.diff(borders)),
    )


def distinct(places: Places) -> Places:
    ordered = np.sort(places)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def _batches(split: list[str]) -> Iterator[list[str]]:
    return (split[start : start + SENTENCES_AT_ONCE] for start in range(0, len(split), SENTENCES_AT_ONCE))
