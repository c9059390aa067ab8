"""The choice of the pieces that a model must predict, for many records at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from corpusmill.pretraining.data.spans import Flags
from corpusmill.pretraining.data.tokens import Places
from corpusmill.pretraining.data.wordpiece import Pieces

if TYPE_CHECKING:
    from corpusmill.pretraining.data.settings import Masking

ALBERT_NGRAM = 3
LAST = np.iinfo(np.uint32).max


def choose_positions(
    ids: NDArray[np.integer],
    is_text: Flags,
    lengths: Places,
    settings: Masking,
    pieces: Pieces,
    random: Generator,
) -> Places:
    """Each record's chosen positions in order, padded with 0. `is_text` is by record and position."""
    most, is_albert = settings.max_predictions_per_seq, settings.model_type == "albert"
    wanted = np.clip(np.round(lengths * settings.masked_lm_prob).astype(np.int64), 1, most)
    whole_words = is_albert if settings.whole_word_mask is None else settings.whole_word_mask
    ngram = settings.max_ngram or (ALBERT_NGRAM if is_albert else 1)
    if not whole_words and ngram == 1:
        drawn = _shuffled(is_text, random)[:, :most]
        return _padded(np.where(np.arange(drawn.shape[1]) < wanted[:, None], drawn, 0), most)

    # A segment begins a unit even where it was cut inside a word, and so does whatever is not text.
    forced = ~(is_text & np.roll(is_text, 1, axis=1))
    begins = forced | pieces.begins_word[ids] if whole_words else np.ones_like(forced)
    if ngram > 1:
        begins = forced | _ngram_starts(begins, ngram, random)
    return _padded(_fill(begins, is_text, wanted, most, random), most)


def _shuffled(allowed: Flags, random: Generator) -> NDArray[np.uint32]:
    """Each record's allowed positions in random order, and then 0. Sorting is far faster than argsort."""
    bits = allowed.shape[1].bit_length()
    keys: NDArray[np.uint32] = random.integers(0, LAST >> bits, allowed.shape, np.uint32) << bits
    keys |= np.arange(allowed.shape[1], dtype=np.uint32)
    keys[~allowed] = LAST >> bits << bits
    keys.sort(axis=1)
    keys &= (1 << bits) - 1
    return keys


def _padded(positions: NDArray[np.integer], width: int) -> Places:
    """Sorted, with the zeros last."""
    ordered = np.sort(positions.astype(np.uint32) - 1, axis=1)[:, :width] + 1  # 0 wraps round.
    return np.pad(ordered.astype(np.int64), ((0, 0), (0, width - ordered.shape[1])))


def _ngram_starts(begins: Flags, longest: int, random: Generator) -> Flags:
    """Tile the units with runs of n, drawn in proportion to 1/n (Lan et al. 2020)."""
    records, length = begins.shape
    weights = np.cumsum(1 / np.arange(1, min(longest, length) + 1))
    draws = random.random(begins.shape, np.float32)
    sizes = np.ones(begins.shape, np.int32)
    for share in weights[:-1] / weights[-1]:
        sizes += draws > share
    opens = np.zeros((records, length + 2), bool)
    np.put_along_axis(opens, np.minimum(sizes.cumsum(axis=1) + 2, length + 1), True, axis=1)
    return np.asarray(begins & np.take_along_axis(opens, begins.cumsum(axis=1), axis=1))


def _fill(begins: Flags, is_text: Flags, wanted: Places, most: int, random: Generator) -> Places:
    """Take spans in random order, passing over any that would go beyond what is wanted."""
    records, length = begins.shape
    places = np.flatnonzero(begins)
    sizes = np.zeros(begins.shape, np.int64)
    sizes.flat[places] = np.diff(places, append=begins.size)
    sizes[~is_text] = 0
    # Every record predicts something, even where its shortest span is more than it wants.
    shortest = np.where(sizes > 0, sizes, length).min(axis=1)
    left = np.maximum(wanted, shortest)
    order = _shuffled(begins & is_text, random)
    chosen = np.zeros((records, max(most, left.max())), np.int64)
    rows = np.arange(records)
    for column in order.T:
        rows = rows[(left[rows] > 0) & (column[rows] > 0)]
        if not len(rows):
            break
        taking = rows[sizes[rows, column[rows]] <= left[rows]]
        start = column[taking]
        size = sizes[taking, start]
        left[taking] -= size
        for step in range(size.max(initial=0)):
            within = size > step
            chosen[taking[within], left[taking[within]] + step] = start[within] + step
    return chosen
