"""A leg of BERT pretraining."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from corpusmill.core.job import Job
from corpusmill.core.legs import Update
from corpusmill.core.randomness import batch_indices, derive_seed
from corpusmill.core.schedule import Optimizer
from corpusmill.pretraining.bert import Bert, start_tensorflow
from corpusmill.pretraining.data_settings import Casing, Layout
from corpusmill.pretraining.evaluation import Evaluator
from corpusmill.pretraining.export import export_model, read_pieces
from corpusmill.pretraining.reader import Records, parse
from corpusmill.pretraining.settings import Architecture, Start
from corpusmill.pretraining.weights import attending_locally, initial_weights


class BertTrainer:
    def __init__(self, job: Job, state: Path | None) -> None:
        start_tensorflow(job)
        self._job, self._seed = job, job.setting("seed")
        self._layout, self._settings = job.settings(Layout), job.settings(Optimizer)
        self._train, self._dev = Records(job.inputs("train")), Records(job.inputs("dev"))
        shape, vocab_size = job.settings(Architecture), len(read_pieces(job.input("vocab")))
        weights = initial_weights(shape, vocab_size, self._seed)
        if job.settings(Start).initialisation == "local":
            weights = attending_locally(weights, shape)
        self._model = Bert(shape, weights)
        self._evaluator = Evaluator(self._model, self._layout)

        self._weights = list(self._model.weights.values())
        self._optimizer = tf.keras.optimizers.AdamW(
            weight_decay=self._settings.weight_decay,
            beta_2=0.98,
            epsilon=1e-6,
            global_clipnorm=self._settings.clip_norm,
            jit_compile=False,
        )
        self._optimizer.exclude_from_weight_decay(
            [weight for weight in self._weights if weight.shape.rank == 1]
        )
        self._optimizer.build(self._weights)
        moments = {f"optimizer.{index}": each for index, each in enumerate(self._optimizer.variables)}
        self._state = self._model.weights | moments
        if state:
            for name, value in load_file(state / "state.safetensors").items():
                self._state[name].assign(value.reshape(self._state[name].shape))
        self._update = tf.function(self._apply, autograph=False)

    def _apply(self, serialised: Any, rate: Any, dropout_seed: Any) -> Any:
        batch = parse(serialised, self._layout)
        real = batch["masked_lm_weights"]
        with tf.GradientTape() as tape:
            words, next_sentence = self._model.logits(batch, dropout_seed)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(batch["masked_lm_ids"], words)
            word_loss = tf.reduce_sum(losses * real) / tf.reduce_sum(real)
            labels = batch["next_sentence_labels"][:, 0]
            loss = word_loss + tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits(labels, next_sentence)
            )
        # Sparse gradients would be clipped before their repeated rows were summed.
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, self._weights)]
        self._optimizer.learning_rate.assign(rate)
        self._optimizer.apply_gradients(zip(gradients, self._weights, strict=True))
        return word_loss

    def train(self, start: int, end: int) -> Iterator[Update]:
        for step in range(start, end):
            batch = self._train.batch(
                batch_indices(self._seed, step, self._settings.batch_size, len(self._train))
            )
            rate = self._settings.rate(step)
            dropout_seed = tf.constant(derive_seed(self._seed, "dropout", step))
            yield Update(
                step + 1, float(self._update(batch, tf.constant(rate, tf.float32), dropout_seed)), rate
            )

    def validate(self) -> dict[str, float]:
        losses = [loss for row in self._evaluator.predictions(self._dev) for loss in row["losses"]]
        return {"loss": sum(losses) / len(losses)}

    def save(self, state: Path) -> None:
        # The optimizer's step count is a scalar, which `.numpy()` does not return as an array.
        arrays = {name: np.atleast_1d(each.numpy()) for name, each in self._state.items()}
        save_file(arrays, state / "state.safetensors")

    def export(self, best: Path) -> None:
        export_model(self._model, self._job.input("vocab"), self._job.settings(Casing).lowercase, best)
