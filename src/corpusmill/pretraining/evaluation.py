"""A model's loss and best guess at each masked word."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from corpusmill.pretraining.bert import Bert
from corpusmill.pretraining.data_settings import Layout
from corpusmill.pretraining.reader import Records, parse

BATCH_SIZE = 64


class Evaluator:
    def __init__(self, model: Bert, layout: Layout) -> None:
        self._model, self._layout = model, layout
        self._run = tf.function(
            self._forward, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False
        )

    def _forward(self, serialised: Any) -> tuple[Any, ...]:
        batch = parse(serialised, self._layout)
        words, _ = self._model.logits(batch)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(batch["masked_lm_ids"], words)
        return batch["masked_lm_weights"] > 0, batch["masked_lm_ids"], tf.argmax(words, -1), losses

    def predictions(self, records: Records) -> Iterator[dict[str, Any]]:
        """A row per record."""
        for start in range(0, len(records), BATCH_SIZE):
            outputs = self._run(records.batch(range(start, min(start + BATCH_SIZE, len(records)))))
            for real, targets, guesses, losses in zip(*(output.numpy() for output in outputs), strict=True):
                yield {
                    "targets": targets[real].tolist(),
                    "guesses": guesses[real].tolist(),
                    "losses": [round(loss, 6) for loss in losses[real].tolist()],
                }
