"""What the models learn. Each guesses masked words, and all but RoBERTa make decisions between yes and no.

BERT and ALBERT decide once a record, about its two segments. ELECTRA decides if each token was replaced.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from corpusmill.pretraining.data.settings import Masking
from corpusmill.pretraining.model.encoder import Dropout, Encoder
from corpusmill.pretraining.model.weights import Model

Batch = dict[str, Any]
# ELECTRA shows its generator the rest of the chosen words unchanged.
MASKED_SHARE = 0.85
# Chances are summed as integers, since a GPU's running sums of floats are not repeatable.
# All integers here are int64: TensorFlow takes int32 off the GPU to compare it or to sum it.
CERTAINTY = 2**30


class Outputs(NamedTuple):
    """Each has a row per record."""

    word_logits: Any
    word_losses: Any
    decision_logits: Any
    """Of yes against no."""
    decision_labels: Any
    decision_losses: Any
    decided_on: Any
    """The tokens that the decisions were made of."""


class Objective:
    """BERT's and ALBERT's: the records come masked."""

    def __init__(self, model: Model) -> None:
        self.shapes = model.shapes
        self.weights = {name: tf.Variable(model.weights[name]) for name in sorted(model.weights)}

    def prepare(self, batch: Batch, seed: Any, rows: slice, whole: int) -> Batch:
        """Add what is drawn afresh, and the decisions' weights. `batch` is `rows` of `whole` records."""
        return batch | {"decision_weights": tf.ones_like(batch["next_sentence_labels"], tf.float32)}

    def outputs(self, batch: Batch, dropout: Dropout, precision: Any = tf.float32) -> Outputs:
        encoder = Encoder(self.shapes[0], self.weights, dropout, precision)
        # Only the masked positions are projected to the vocabulary, which is most of a small model's work.
        at = tf.concat([tf.zeros_like(batch["next_sentence_labels"]), batch["masked_lm_positions"]], 1)
        hidden = encoder.encode(batch["input_ids"], batch["segment_ids"], batch["input_mask"], at)
        hidden = tf.reshape(hidden, [-1, at.shape[1], hidden.shape[-1]])
        words = encoder.word_logits(tf.reshape(hidden[:, 1:], [-1, hidden.shape[-1]]))
        no, yes = tf.split(encoder.decision_logits(hidden[:, 0]), 2, axis=1)
        return with_losses(batch, words, yes - no, batch["next_sentence_labels"], batch["input_ids"])


class MaskedWords(Objective):
    """RoBERTa's (Liu et al. 2019): one segment, and no decisions."""

    def prepare(self, batch: Batch, seed: Any, rows: slice, whole: int) -> Batch:
        return batch | {"decision_weights": tf.zeros_like(batch["next_sentence_labels"], tf.float32)}

    def outputs(self, batch: Batch, dropout: Dropout, precision: Any = tf.float32) -> Outputs:
        encoder, ids = Encoder(self.shapes[0], self.weights, dropout, precision), batch["input_ids"]
        hidden = encoder.encode(ids, tf.zeros_like(ids), batch["input_mask"], batch["masked_lm_positions"])
        nothing = batch["decision_weights"]
        return with_losses(batch, encoder.word_logits(hidden), nothing, nothing, ids)


class ReplacedTokens(Objective):
    """ELECTRA's (Clark et al. 2020): a generator fills in masks, and a discriminator finds its words."""

    def __init__(self, model: Model, pieces: Sequence[str], masked_lm_prob: float) -> None:
        super().__init__(model)
        self._ids = {name: pieces.index(f"[{name}]") for name in ("CLS", "SEP", "MASK")}
        self._share = masked_lm_prob

    def prepare(self, batch: Batch, seed: Any, rows: slice, whole: int) -> Batch:
        ids, length = batch["input_ids"], batch["input_ids"].shape[1]
        most = math.ceil(self._share * length)
        # Drawn for the whole batch, so that a record's masks do not depend on how the batch is split.
        noise = tf.random.stateless_uniform([whole, length + 2 * most], [seed, 0], alg="philox")[rows]
        priority, hiding, sampling = tf.split(noise, [length, most, most], axis=1)

        free = (batch["attention_mask"] > 0) & (ids != self._ids["CLS"]) & (ids != self._ids["SEP"])
        words = tf.reduce_sum(tf.cast(free, tf.float32), 1, keepdims=True)
        wanted = tf.minimum(tf.maximum(tf.round(self._share * words), 1), words)
        real = tf.range(most, dtype=tf.float32) < wanted
        positions = tf.cast(tf.math.top_k(tf.where(free, priority, -1.0), most).indices, tf.int64)
        hidden = real & (hiding < MASKED_SHARE)
        return batch | {
            "masked_ids": _put(ids, positions, hidden, tf.constant(self._ids["MASK"], tf.int64)),
            "masked_lm_positions": positions,
            "masked_lm_ids": tf.gather(ids, positions, batch_dims=1),
            "masked_lm_weights": tf.cast(real, tf.float32),
            "sampling": sampling,
            "decision_weights": tf.cast(batch["attention_mask"], tf.float32),
        }

    def outputs(self, batch: Batch, dropout: Dropout, precision: Any = tf.float32) -> Outputs:
        discriminator, generator = (Encoder(each, self.weights, dropout, precision) for each in self.shapes)
        ids, positions = batch["input_ids"], batch["masked_lm_positions"]
        around = batch["token_type_ids"], batch["attention_mask"]
        words = generator.word_logits(generator.encode(batch["masked_ids"], *around, positions))
        drawn = tf.reshape(_sample(words, tf.reshape(batch["sampling"], [-1, 1])), [-1, positions.shape[1]])
        corrupted = _put(ids, positions, batch["masked_lm_weights"] > 0, drawn)
        logits = discriminator.decision_logits(discriminator.encode(corrupted, *around))
        # A word that the generator got right counts as original.
        return with_losses(batch, words, tf.reshape(logits, [-1, ids.shape[1]]), corrupted != ids, corrupted)


def objective_of(model: Model, pieces: Sequence[str], masking: Masking) -> Objective:
    if model.shapes[0].model_type == "electra":
        return ReplacedTokens(model, pieces, masking.masked_lm_prob)
    return Objective(model) if model.shapes[0].decision_head else MaskedWords(model)


def counts(batch: Mapping[str, Any]) -> Any:
    """The masked words and the decisions of a prepared batch."""
    return tf.stack([tf.reduce_sum(batch[name]) for name in ("masked_lm_weights", "decision_weights")])


def with_losses(batch: Batch, words: Any, decisions: Any, labels: Any, decided_on: Any) -> Outputs:
    targets, labels = batch["masked_lm_ids"], tf.cast(labels, tf.float32)
    word_losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reshape(targets, [-1]), words)
    return Outputs(
        tf.reshape(words, [-1, targets.shape[1], words.shape[-1]]),
        tf.reshape(word_losses, [-1, targets.shape[1]]) * batch["masked_lm_weights"],
        decisions,
        labels,
        tf.nn.sigmoid_cross_entropy_with_logits(labels, decisions) * batch["decision_weights"],
        decided_on,
    )


def _put(ids: Any, positions: Any, real: Any, values: Any) -> Any:
    """`ids` with `values` at the `real` ones of each record's distinct `positions`."""
    places = (positions[:, :, None] == tf.range(ids.shape[1], dtype=tf.int64)) & real[:, :, None]
    placed = tf.reduce_sum(tf.cast(places, tf.int64) * values[..., None], 1)
    return tf.where(tf.reduce_any(places, 1), placed, ids)


def _sample(logits: Any, uniform: Any) -> Any:
    """A word for each row, by the inverse of its distribution: one random number, not one for each word."""
    bounds = tf.cumsum(tf.cast(tf.nn.softmax(tf.stop_gradient(logits)) * CERTAINTY, tf.int64), 1)
    point = tf.cast(tf.cast(uniform, tf.float64) * tf.cast(bounds[:, -1:], tf.float64), tf.int64)
    return tf.reduce_sum(tf.cast(bounds[:, :-1] <= point, tf.int64), 1)
