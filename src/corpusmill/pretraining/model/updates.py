"""One update, which is the same however its batch is split among workers and micro-batches."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import tensorflow as tf

from corpusmill.core.training.randomness import derive_seed
from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.model.encoder import Dropout
from corpusmill.pretraining.model.objectives import Batch, Objective, counts
from corpusmill.pretraining.model.optimizers import Adam, LossScale
from corpusmill.pretraining.model.pretrained import dropout_rates
from corpusmill.pretraining.settings import Updating


class Updater:
    def __init__(
        self, objective: Objective, settings: Updating, ranks: Ranks, seed: int, start: Path | None = None
    ) -> None:
        """`start` is the checkpoint whose dropout stands where the settings have none."""
        self._dropout, self._attention_dropout = dropout_rates(settings.dropout, start)
        self._objective, self._settings, self._ranks, self._seed = objective, settings, ranks, seed
        self._rows = ranks.share(settings.batch_size)
        self._adam = Adam(objective.weights, settings)
        self._scale = LossScale() if settings.precision == "float16" else None
        self.state = objective.weights | self._adam.state | (self._scale.state if self._scale else {})
        """Every variable that an update changes."""
        self._split = tf.function(self._micro_batches, autograph=False)
        self._learn = tf.function(self._gradients, autograph=False, jit_compile=settings.xla)
        self._add = tf.function(lambda *pair: tf.nest.map_structure(tf.add, *pair), autograph=False)
        self._finish = tf.function(self._apply, autograph=False)

    def __call__(self, batch: Batch, step: int, longer: float = 1) -> tuple[float, float]:
        """Learn from this rank's share of batch `step`. Returns the word and decision losses of all of it.

        Records that are so many times `longer` than usual go in micro-batches of as many tokens.
        """
        held, usual = self._rows.stop - self._rows.start, self._settings.micro_batch_size
        size = ceil(usual / longer) if usual else held
        pieces, totals = self._split(batch, tf.constant(derive_seed(self._seed, "masks", step)), size)
        sums = None
        for number, piece in enumerate(pieces):
            seed = tf.constant(derive_seed(self._seed, "dropout", step, self._ranks.rank, number))
            part = self._learn(piece, totals, seed)
            sums = part if sums is None else self._add(sums, part)
        words, decisions = self._finish(sums, tf.constant(self._settings.rate(step), tf.float32)).numpy()
        return float(words), float(decisions)

    def _micro_batches(self, batch: Batch, seed: Any, size: int) -> tuple[list[Batch], Any]:
        batch = self._objective.prepare(batch, seed, self._rows, self._settings.batch_size)
        # Records differ in their masked words, so a mean of each piece's own mean would weigh them wrongly.
        (totals,) = self._ranks.add_up([counts(batch)])
        held = self._rows.stop - self._rows.start
        pieces = [
            {name: values[start : start + size] for name, values in batch.items()}
            for start in range(0, held, size)
        ]
        return pieces, tf.maximum(totals, 1)

    def _gradients(self, batch: Batch, totals: Any, seed: Any) -> list[Any]:
        """A micro-batch's part of the losses, and then of each gradient."""
        settings = self._settings
        with tf.GradientTape() as tape:
            dropout = Dropout(self._dropout, seed, attention_rate=self._attention_dropout)
            precision = tf.float32 if settings.precision == "tf32" else tf.as_dtype(settings.precision)
            outputs = self._objective.outputs(batch, dropout, precision)
            sums = [tf.reduce_sum(outputs.word_losses), tf.reduce_sum(outputs.decision_losses)]
            losses = tf.stack(sums) / totals
            loss = losses[0] + (settings.discriminator_weight or 1) * losses[1]
            if self._scale:
                loss *= self._scale.scale[0]
        weights = list(self._objective.weights.values())
        # Sparse gradients would be clipped before their repeated rows were summed.
        gradients = zip(tape.gradient(loss, weights), weights, strict=True)
        return [losses, *(tf.ensure_shape(tf.convert_to_tensor(each), of.shape) for each, of in gradients)]

    def _apply(self, sums: Sequence[Any], rate: Any) -> Any:
        losses, *gradients = self._ranks.add_up(sums)
        if self._scale:
            self._scale.guard(gradients, lambda unscaled: self._adam.apply(unscaled, rate))
        else:
            self._adam.apply(gradients, rate)
        return losses
