"""AdamW (Loshchilov and Hutter 2019) and LAMB (You et al. 2020), and the loss scale that float16 needs.

TensorFlow 2.15 has no LAMB, and the add-on that had one is no longer kept.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from corpusmill.pretraining.settings import Updating

BETA_1 = 0.9
FIRST_SCALE = 2.0**15
UPDATES_BEFORE_DOUBLING = 2000


class Adam:
    """Either one, after clipping. Norms and biases neither decay nor get LAMB's scaling."""

    def __init__(self, weights: Mapping[str, Any], settings: Updating) -> None:
        self._weights, self._settings = weights, settings
        self._done = tf.Variable([0], dtype=tf.int64)
        self._moments = {
            name: [tf.Variable(tf.zeros_like(weight)) for _ in range(2)] for name, weight in weights.items()
        }

    @property
    def state(self) -> dict[str, Any]:
        return {"updates": self._done} | {
            f"moment-{order}/{name}": moment
            for name, moments in self._moments.items()
            for order, moment in enumerate(moments, 1)
        }

    def apply(self, gradients: Sequence[Any], rate: Any) -> None:
        done = tf.cast(self._done.assign_add([1])[0], tf.float64)
        powers = [tf.cast(beta**done, tf.float32) for beta in (BETA_1, self._settings.adam_beta2)]
        gradients, _ = tf.clip_by_global_norm(gradients, self._settings.clip_norm)
        move = self._lamb if self._settings.optimizer == "lamb" else self._adamw
        for (name, weight), gradient in zip(self._weights.items(), gradients, strict=True):
            move(weight, gradient, self._moments[name], powers, rate)

    def _adamw(self, weight: Any, gradient: Any, moments: list[Any], powers: list[Any], rate: Any) -> None:
        if weight.shape.rank > 1:
            weight.assign(weight * (1 - rate * self._settings.weight_decay))
        tf.raw_ops.ResourceApplyAdam(
            var=weight.handle,
            m=moments[0].handle,
            v=moments[1].handle,
            beta1_power=powers[0],
            beta2_power=powers[1],
            lr=rate,
            beta1=BETA_1,
            beta2=self._settings.adam_beta2,
            # This kernel adds epsilon before it corrects the bias, and the paper after.
            epsilon=self._settings.adam_epsilon * tf.sqrt(1 - powers[1]),
            grad=gradient,
        )

    def _lamb(self, weight: Any, gradient: Any, moments: list[Any], powers: list[Any], rate: Any) -> None:
        mean = moments[0].assign_add((1 - BETA_1) * (gradient - moments[0]))
        square = moments[1].assign_add((1 - self._settings.adam_beta2) * (tf.square(gradient) - moments[1]))
        change = mean / (1 - powers[0]) / (tf.sqrt(square / (1 - powers[1])) + self._settings.adam_epsilon)
        if weight.shape.rank > 1:
            change += self._settings.weight_decay * weight
            size, stride = tf.norm(weight), tf.norm(change)
            rate *= tf.where((size > 0) & (stride > 0), size / stride, 1.0)
        weight.assign_sub(rate * change)


class LossScale:
    """Keeps float16's gradients from vanishing. An update that overflows is skipped, and halves the scale."""

    def __init__(self) -> None:
        self.scale, self._calm = tf.Variable([FIRST_SCALE]), tf.Variable([0], dtype=tf.int64)
        self.state = {"loss-scale": self.scale, "updates-at-scale": self._calm}

    def guard(self, scaled: Sequence[Any], apply: Callable[[Sequence[Any]], None]) -> None:
        gradients = [gradient / self.scale for gradient in scaled]
        finite = tf.math.is_finite(tf.linalg.global_norm(gradients))
        tf.cond(finite, lambda: apply(gradients), lambda: None)
        calm = (self._calm + 1) * tf.cast(finite, tf.int64)
        factor = tf.where(finite, tf.where(calm == UPDATES_BEFORE_DOUBLING, 2.0, 1.0), 0.5)
        self.scale.assign(tf.maximum(self.scale * factor, 1))
        self._calm.assign(calm % UPDATES_BEFORE_DOUBLING)
