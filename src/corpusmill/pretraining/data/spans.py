"""Which stretches of text make each record: BERT's pairs, ALBERT's, and ELECTRA's and RoBERTa's packing.

All documents of a group, and all passes over each, advance together, one record per turn of a loop.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from corpusmill.pretraining.data.tokens import Places, Tokens, distinct

if TYPE_CHECKING:
    from corpusmill.pretraining.data.settings import Cutting

Flags = NDArray[np.bool_]
# Google draws one target length for a whole pass over a document. A book would then be all short records,
# so the target is drawn again after this many full records' worth of text.
RECORDS_PER_TARGET = 16
ONE_SEGMENT_SHARE = 0.1


class Spans(NamedTuple):
    """Each record's two segments, as places in `Tokens.ids`. The second may be empty."""

    first: Places
    first_end: Places
    second: Places
    second_end: Places
    label: Flags
    """Whether the second does not follow the first."""


class Chunks(NamedTuple):
    """Whole sentences that reach a target length, with a random edge between two of them."""

    start: Places
    middle: Places
    """The same as `end` for a single sentence."""
    end: Places
    target: Places
    coin: Places


def choose_spans(
    text: Tokens, settings: Cutting, passes: int, random: Generator, has_pairs: bool = True
) -> Spans:
    room = settings.max_seq_length - 3
    if not has_pairs:
        start, end = _filled(text, room + 1, settings.short_seq_prob, passes, random)
        return Spans(start, end, end, end, np.zeros(len(start), bool))
    if settings.model_type == "electra":
        return _packed(text, room, settings.short_seq_prob, random)
    edges = _sentence_edges(text, room)
    chunks = _chunks(text, edges, settings, passes, random)
    is_bert = settings.model_type == "bert"
    pairs = _next_sentence(text, edges, chunks, random) if is_bert else _sentence_order(text, chunks, random)
    return _fit(pairs, room, random)


def _sentence_edges(text: Tokens, room: int) -> Places:
    """A sentence too long for any record is cut between words, or most of it would never be seen."""
    edges = text.sentences
    too_long = np.flatnonzero(np.diff(edges) > room)
    inside = [text.word_at(np.arange(edges[each], edges[each + 1], room // 2)) for each in too_long]
    return distinct(np.concatenate([edges, *inside]))


def _targets(count: int, room: int, short_share: float, random: Generator) -> Places:
    chance, length = random.random((2, count))
    return np.where(chance < short_share, 2 + (length * (room - 1)).astype(np.int64), room)


def _reach(edges: Places, start: Places, length: Places, stop: Places) -> Places:
    """The first edge that is `length` or more after `start`, and at most `stop`."""
    return edges[np.searchsorted(edges, np.minimum(start + np.maximum(length, 1), stop))]


def _between(low: Places, high: Places, random: Generator) -> Places:
    """From `low` up to but not including `high`; `low` where that leaves no choice."""
    return low + (random.random(len(low)) * (high - low)).astype(np.int64)


def _chunks(text: Tokens, edges: Places, settings: Cutting, passes: int, random: Generator) -> Chunks:
    room, found = settings.max_seq_length - 3, []
    start, stop = np.tile(text.documents[:-1], passes), np.tile(text.documents[1:], passes)
    target, expiry = np.zeros_like(start), start
    while len(start):
        if (expired := start >= expiry).any():
            target = np.where(expired, _targets(len(start), room, settings.short_seq_prob, random), target)
            expiry = np.where(expired, start + RECORDS_PER_TARGET * room, expiry)
        end = _reach(edges, start, target, stop)
        middle = edges[_between(edges.searchsorted(start) + 1, edges.searchsorted(end), random)]
        coin = random.random(len(start)) < 0.5
        found.append(np.array([start, middle, end, target, coin]))
        # The sentences that a false next sentence replaces begin the next record.
        start = np.where(coin, middle, end) if settings.model_type == "bert" else end
        if not (going := start < stop).all():
            start, stop, target, expiry = start[going], stop[going], target[going], expiry[going]
    return Chunks(*np.concatenate(found, axis=1))


def _next_sentence(text: Tokens, edges: Places, chunks: Chunks, random: Generator) -> Spans:
    """Half of the second segments, and those after a lone sentence, are from another document."""
    start, middle, end, target, coin = chunks
    is_false = (coin == 1) | (middle == end)
    count = len(text.documents) - 1
    own = np.searchsorted(text.documents, start, side="right") - 1
    other = (own + random.integers(1, max(2, count), len(own))) % count  # A dev corpus may have only the one.
    low, high = text.documents[other], text.documents[other + 1]
    second = edges[_between(edges.searchsorted(low), edges.searchsorted(high), random)]
    second_end = _reach(edges, second, target - (middle - start), high)
    return Spans(
        start, middle, np.where(is_false, second, middle), np.where(is_false, second_end, end), is_false
    )


def _sentence_order(text: Tokens, chunks: Chunks, random: Generator) -> Spans:
    """Two neighbours, swapped half of the time. A lone sentence is cut between two of its words."""
    start, middle, end, _, coin = chunks
    # A lone word takes the one before it. One that is its whole document has no order to learn.
    is_word = text.word_at(end - 1) == start
    start = np.where(is_word & ~np.isin(start, text.documents), text.word_at(start - 1), start)
    inner = _between(text.words.searchsorted(start) + 1, text.words.searchsorted(end), random)
    middle = np.where(middle == end, text.words[inner], middle)
    swapped = coin == 1
    places = np.where(swapped, [middle, end, start, middle], [start, middle, middle, end])
    return Spans(*(column[middle < end] for column in (*places, swapped)))


def _fit(pairs: Spans, room: int, random: Generator) -> Spans:
    """Shorten the longer segment first, each piece from a random end."""
    one, two = pairs.first_end - pairs.first, pairs.second_end - pairs.second
    keep_one = np.minimum(one, np.maximum(room - two, (room + 1) // 2))
    keep_two = np.minimum(two, room - keep_one)
    first = pairs.first + random.binomial(one - keep_one, 0.5)
    second = pairs.second + random.binomial(two - keep_two, 0.5)
    return Spans(first, first + keep_one, second, second + keep_two, pairs.label)


def _filled(text: Tokens, room: int, short_share: float, passes: int, random: Generator) -> Places:
    """The starts and ends of records that are filled up to a word's end. Each pass has every piece once."""
    start, stop, found = np.tile(text.documents[:-1], passes), np.tile(text.documents[1:], passes), []
    while len(start):
        limit = np.minimum(start + _targets(len(start), room, short_share, random), stop)
        end = text.word_at(limit)
        end = np.where(end > start, end, limit)
        found.append(np.array([start, end]))
        start, stop = end[end < stop], stop[end < stop]
    return np.concatenate(found, axis=1)


def _packed(text: Tokens, room: int, short_share: float, random: Generator) -> Spans:
    """Most records change segment near their middle."""
    start, end = _filled(text, room, short_share, 1, random)
    half = (start + end + 1) // 2
    after = text.sentences.searchsorted(half)
    early, late = text.sentences[after - 1], text.sentences[after]
    middle = np.where((early > start) & (half - early < late - half), early, np.minimum(late, end))
    middle = np.where(random.random(len(start)) < ONE_SEGMENT_SHARE, end, middle)
    return Spans(start, middle, middle, end, np.zeros(len(start), bool))
