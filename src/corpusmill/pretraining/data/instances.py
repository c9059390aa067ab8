"""From spans to unmasked rows, which is how records travel to their shard, and from rows to features."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from corpusmill.pretraining.data.masking import choose_positions
from corpusmill.pretraining.data.spans import Spans
from corpusmill.pretraining.data.tfrecord import Features
from corpusmill.pretraining.data.tokens import Places, Tokens
from corpusmill.pretraining.data.wordpiece import Pieces

if TYPE_CHECKING:
    from corpusmill.pretraining.data.settings import Masking

Rows = NDArray[Any]
# A batch of this many positions stays in the processor's cache.
BATCH_POSITIONS = 1 << 18
MASKED_SHARE, REPLACED_SHARE = 0.8, 0.1


def row_type(length: int, pieces: Pieces) -> np.dtype[Any]:
    """`first` is the length of `[CLS] a [SEP]`."""
    ids = "<u2" if pieces.size <= 1 << 16 else "<u4"
    return np.dtype([("ids", ids, length), ("first", "<i4"), ("length", "<i4"), ("label", "<i4")])


def batch_size(length: int) -> int:
    return max(1, BATCH_POSITIONS // length)


class RowMaker:
    def __init__(self, text: Tokens, spans: Spans, length: int, pieces: Pieces) -> None:
        self._spans, self._length, self._pieces = spans, length, pieces
        self._type = row_type(length, pieces)
        self._windows = sliding_window_view(np.pad(text.ids.astype(self._type["ids"].base), length), length)

    def rows(self, chosen: Places) -> Iterator[Rows]:
        """The rows of the chosen spans, in batches."""
        size = batch_size(self._length)
        return (self._batch(chosen[start : start + size]) for start in range(0, len(chosen), size))

    def _batch(self, chosen: Places) -> Rows:
        spans = Spans._make(column[chosen] for column in self._spans)
        first, second = spans.first_end - spans.first + 2, spans.second_end - spans.second
        length = first + second + (second > 0)
        ids = self._windows[spans.second + self._length - first]
        np.copyto(ids, self._windows[spans.first + self._length - 1], where=_before(first, self._length))
        ids *= _before(length, self._length)
        each = np.arange(len(chosen))
        ids[:, 0] = self._pieces.cls
        ids[each, first - 1] = ids[each, length - 1] = self._pieces.sep
        rows = np.empty(len(chosen), self._type)
        rows["ids"], rows["first"], rows["length"], rows["label"] = ids, first, length, spans.label
        return rows


def _before(ends: NDArray[np.integer], length: int) -> NDArray[np.bool_]:
    return np.arange(length, dtype=np.int32) < ends.astype(np.int32)[:, None]


def features_of(rows: Rows, settings: Masking, pieces: Pieces, random: Generator) -> Features:
    ids, each = rows["ids"].copy(), np.arange(len(rows))
    is_real = _before(rows["length"], settings.max_seq_length)
    is_second = is_real & ~_before(rows["first"], settings.max_seq_length)
    if settings.model_type == "electra":
        return {"input_ids": ids, "token_type_ids": is_second, "attention_mask": is_real}

    is_text = is_real.copy()
    is_text[:, 0] = is_text[each, rows["first"] - 1] = is_text[each, rows["length"] - 1] = False
    positions = choose_positions(ids, is_text, rows["length"], settings, pieces, random)
    is_chosen = positions > 0
    originals = ids[each[:, None], positions]
    fate = random.random(positions.shape)
    shown = np.where(is_chosen & (fate < MASKED_SHARE), pieces.mask, originals)
    is_replaced = is_chosen & (fate >= 1 - REPLACED_SHARE)
    shown[is_replaced] = random.choice(pieces.ordinary, np.count_nonzero(is_replaced))
    ids[each[:, None], positions] = shown
    return {
        "input_ids": ids,
        "input_mask": is_real,
        "segment_ids": is_second,
        "masked_lm_positions": positions,
        "masked_lm_ids": originals * is_chosen,
        "masked_lm_weights": is_chosen,
        "next_sentence_labels": rows["label"][:, None],
    }
