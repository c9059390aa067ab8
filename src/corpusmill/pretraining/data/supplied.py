"""Records that a user made elsewhere, held to the model's layout and vocabulary."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.corpora.records import Record
from corpusmill.pretraining.data.tfrecord import Feature, Features
from corpusmill.pretraining.data.wordpiece import Pieces

# The script that came with ELECTRA names its features as BERT's does.
GOOGLE_NAMES = {"token_type_ids": "segment_ids", "attention_mask": "input_mask"}


def supplied_features(records: Sequence[Record], layout: Mapping[str, Feature]) -> Features:
    """The features that the layout names. A record that does not fit it is refused."""
    for record in records:
        if "masked_lm_ids" in record.data and "masked_lm_ids" not in layout:
            raise UserError(
                f"{record.source}: this record is masked, and ELECTRA's are not. "
                "Set `model_type` to bert or albert, or give other records."
            )
    return {name: _column(records, name, feature) for name, feature in layout.items()}


def _column(records: Sequence[Record], name: str, feature: Feature) -> NDArray[Any]:
    rows = [record.data.get(name, record.data.get(GOOGLE_NAMES.get(name, name))) for record in records]
    for record, row in zip(records, rows, strict=True):
        if problem := _misfit(record, row, name, feature):
            raise UserError(f"{record.source}: {problem}")
    values: NDArray[Any] = np.array(rows, np.float32 if feature.is_float else np.int64)
    if not (in_range := (values >= 0) & (values <= feature.largest)).all():
        index, place = np.argwhere(~in_range)[0]
        remedy = (
            f"The vocabulary has {feature.largest + 1:,} pieces. Set `vocab` to the records' own."
            if name in ("input_ids", "masked_lm_ids")
            else f"Its values must be from 0 to {feature.largest}. Write the records again."
        )
        raise UserError(f"{records[index].source}: `{name}` holds {values[index, place]}. {remedy}")
    return values


def _misfit(record: Record, row: list[Any] | None, name: str, feature: Feature) -> str | None:
    if not row:
        has = ", ".join(key for key, values in record.data.items() if values)
        return f"this record has no `{name}`, only {has}. Check that it was made for this `model_type`."
    if isinstance(row[0], str) or isinstance(row[0], int) == feature.is_float:
        return (
            f"`{name}` must be a list of {'float' if feature.is_float else 'int64'}. Write the records again."
        )
    if len(row) != feature.length:
        key = {"input_ids": "max_seq_length", "masked_lm_positions": "max_predictions_per_seq"}.get(name)
        remedy = (
            f"Set `{key}: {len(row)}`, or write the records again." if key else "Write the records again."
        )
        return f"`{name}` has {len(row)} values, and the model takes {feature.length}. {remedy}"
    return None


def unmasked_text(features: Features, pieces: Pieces) -> NDArray[np.int64]:
    """The records' pieces as they were before masking, less padding, [CLS] and [SEP]."""
    ids = features["input_ids"].copy()
    if "masked_lm_ids" in features:
        rows, slots = np.nonzero(features["masked_lm_weights"])
        ids[rows, features["masked_lm_positions"][rows, slots]] = features["masked_lm_ids"][rows, slots]
    is_real = features["input_mask" if "input_mask" in features else "attention_mask"] > 0
    return np.asarray(ids[is_real & (ids != pieces.cls) & (ids != pieces.sep)])
