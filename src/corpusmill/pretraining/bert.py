"""BERT in TensorFlow. Its weights have transformers' names and shapes, so exporting converts nothing."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import tensorflow as tf

from corpusmill.core.job import Job
from corpusmill.pretraining.settings import Architecture
from corpusmill.pretraining.weights import Weights

LAYER_NORM_EPS = 1e-12
WORD_EMBEDDINGS = "bert.embeddings.word_embeddings.weight"


def start_tensorflow(job: Job) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(job.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()


class Bert:
    def __init__(self, shape: Architecture, weights: Weights) -> None:
        self.shape = shape
        self.weights = {name: tf.Variable(weights[name]) for name in sorted(weights)}

    def logits(self, batch: Mapping[str, Any], dropout_seed: Any = None) -> tuple[Any, Any]:
        """Of the masked words and of the next sentence. Without a seed there is no dropout."""
        sites = count()

        def dropout(values: Any) -> Any:
            if dropout_seed is None or not self.shape.dropout:
                return values
            return tf.nn.experimental.stateless_dropout(
                values, self.shape.dropout, [dropout_seed, next(sites)]
            )

        length = batch["input_ids"].shape[1]
        hidden = dropout(self._norm("bert.embeddings", self._embed(batch)))
        hidden = tf.reshape(hidden, [-1, self.shape.hidden_size])
        blocked = -1e9 * (1 - tf.cast(batch["input_mask"], tf.float32))[:, None, None, :]
        for index in range(self.shape.num_hidden_layers):
            hidden = self._layer(f"bert.encoder.layer.{index}", hidden, blocked, dropout)

        # Only the masked positions are projected to the vocabulary, which is most of a small model's work.
        starts = tf.range(tf.shape(batch["input_ids"], tf.int64)[0]) * length
        masked = tf.gather(hidden, tf.reshape(batch["masked_lm_positions"] + starts[:, None], [-1]))
        masked = tf.nn.gelu(self._dense("cls.predictions.transform.dense", masked))
        masked = self._norm("cls.predictions.transform", masked)
        words = tf.matmul(masked, self.weights[WORD_EMBEDDINGS], transpose_b=True)
        words = tf.nn.bias_add(words, self.weights["cls.predictions.bias"])
        words = tf.reshape(words, [-1, batch["masked_lm_positions"].shape[1], words.shape[-1]])
        pooled = tf.tanh(self._dense("bert.pooler.dense", tf.gather(hidden, starts)))
        return words, self._dense("cls.seq_relationship", pooled)

    def _embed(self, batch: Mapping[str, Any]) -> Any:
        positions = self.weights["bert.embeddings.position_embeddings.weight"][: batch["input_ids"].shape[1]]
        segments = tf.gather(
            self.weights["bert.embeddings.token_type_embeddings.weight"], batch["segment_ids"]
        )
        return tf.gather(self.weights[WORD_EMBEDDINGS], batch["input_ids"]) + segments + positions

    def _layer(self, name: str, hidden: Any, blocked: Any, dropout: Callable[[Any], Any]) -> Any:
        heads, length = self.shape.num_attention_heads, blocked.shape[-1]
        size = self.shape.hidden_size // heads

        def by_head(projection: str) -> Any:
            projected = self._dense(f"{name}.attention.self.{projection}", hidden)
            return tf.transpose(tf.reshape(projected, [-1, length, heads, size]), [0, 2, 1, 3])

        scores = tf.matmul(by_head("query") * size**-0.5, by_head("key"), transpose_b=True) + blocked
        context = tf.matmul(dropout(tf.nn.softmax(scores)), by_head("value"))
        context = tf.reshape(tf.transpose(context, [0, 2, 1, 3]), [-1, self.shape.hidden_size])
        attended = dropout(self._dense(f"{name}.attention.output.dense", context))
        hidden = self._norm(f"{name}.attention.output", hidden + attended)
        widened = tf.nn.gelu(self._dense(f"{name}.intermediate.dense", hidden))
        return self._norm(f"{name}.output", hidden + dropout(self._dense(f"{name}.output.dense", widened)))

    def _dense(self, name: str, values: Any) -> Any:
        product = tf.matmul(values, self.weights[f"{name}.weight"], transpose_b=True)
        return tf.nn.bias_add(product, self.weights[f"{name}.bias"])

    def _norm(self, name: str, values: Any) -> Any:
        centred = values - tf.reduce_mean(values, -1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), -1, keepdims=True) + LAYER_NORM_EPS)
        return (
            centred * scale * self.weights[f"{name}.LayerNorm.weight"]
            + self.weights[f"{name}.LayerNorm.bias"]
        )
