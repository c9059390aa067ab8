"""A model's loss and best guess at each masked word, and how its decisions went. Always in float32."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from corpusmill.pretraining.data.settings import Layout
from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.dataset.reader import Records, features_of
from corpusmill.pretraining.model.encoder import Dropout
from corpusmill.pretraining.model.objectives import Batch, Objective
from corpusmill.pretraining.model.runtime import within_memory
from corpusmill.pretraining.model.shapes import ROBERTAS

BATCH_SIZE = 32


def features(layout: Layout) -> dict[str, Any]:
    model_type = "bert" if layout.model_type in ROBERTAS else layout.model_type
    return features_of(model_type, layout.max_seq_length, layout.max_predictions_per_seq)


class Evaluator:
    def __init__(self, objective: Objective, records: Path, layout: Layout, ranks: Ranks) -> None:
        self._objective = objective
        self._batches = Records([str(records)], features(layout)).once(BATCH_SIZE, ranks)
        self._run = tf.function(self._forward, input_signature=self._batches.element_spec, autograph=False)

    def _forward(self, number: Any, batch: Batch) -> tuple[Any, Any]:
        # ELECTRA's masks depend on the record's place alone, not on the model's seed.
        rows = slice(0, tf.shape(batch["input_ids"])[0])
        batch = self._objective.prepare(batch, tf.cast(number, tf.int32), rows, BATCH_SIZE)
        outputs = self._objective.outputs(batch, Dropout())
        counted, labels = batch["decision_weights"], outputs.decision_labels
        right = tf.cast(tf.cast(outputs.decision_logits > 0, tf.float32) == labels, tf.float32)
        decisions = tf.stack([counted, labels * counted, right * counted, outputs.decision_losses], 1)
        guesses = tf.argmax(outputs.word_logits, -1)
        words = batch["masked_lm_weights"] > 0, batch["masked_lm_ids"], guesses, outputs.word_losses
        return words, tf.reduce_sum(decisions, -1)

    def predictions(self) -> Iterator[dict[str, Any]]:
        """A row for each of this rank's records."""
        for number, batch in self._batches:
            with within_memory(
                f"as it scored {BATCH_SIZE} records", "Lower `max_seq_length`, or set `device: cpu`"
            ):
                words, decisions = self._run(number, batch)
            rows = zip(*(each.numpy() for each in words), decisions.numpy().tolist(), strict=True)
            for real, targets, guesses, losses, (decided, positives, right, decision_loss) in rows:
                yield {
                    "targets": targets[real].tolist(),
                    "guesses": guesses[real].tolist(),
                    "losses": [round(loss, 6) for loss in losses[real].tolist()],
                    "decisions": round(decided),
                    "positives": round(positives),
                    "right": round(right),
                    "decision_loss": round(decision_loss, 6),
                }
