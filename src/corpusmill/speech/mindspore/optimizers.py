"""AdamW and NovoGrad, each as one graph. Only kernels decay: not biases, nor batch normalisation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Parameter, ParameterTuple, Tensor, nn, ops

from corpusmill.speech.settings import OPTIMIZER_EPSILON, Learning


def scalar(value: float) -> Any:
    return Tensor(np.float32(value))


class AdamW(nn.Cell):  # type: ignore[misc]
    """As PyTorch's (Loshchilov and Hutter 2019)."""

    def __init__(self, weights: Sequence[Any], settings: Learning) -> None:
        super().__init__(auto_prefix=False)
        self.weights = ParameterTuple(weights)
        self.first, self.second = (self.weights.clone(name, "zeros") for name in ("first", "second"))
        self.betas, self.decay = settings.decay_rates, settings.weight_decay
        self.beta_1, self.beta_2, self.zero = map(scalar, (*self.betas, 0))
        self.kernel = ops.AdamWeightDecay()

    def construct(self, factor: Any, rate: Any, epsilon: Any, decay: Any, *gradients: Any) -> Any:
        for index in range(len(gradients)):
            weight = self.weights[index]
            self.kernel(
                *(weight, self.first[index], self.second[index], rate, self.beta_1, self.beta_2, epsilon),
                decay if weight.ndim > 1 else self.zero,
                gradients[index] * factor,
            )
        return rate

    def apply_gradients(self, step: int, rate: float, gradients: Sequence[Any], factor: float) -> None:
        """Update `step`, counted from 0, with `factor` times the gradients."""
        # MindSpore's kernel leaves out Adam's bias correction, so its arguments make up for it.
        first, second = 1 - self.betas[0] ** (step + 1), (1 - self.betas[1] ** (step + 1)) ** 0.5
        arguments = (factor, rate * second / first, OPTIMIZER_EPSILON * second, self.decay * first / second)
        self(*map(scalar, arguments), *gradients)


class NovoGrad(nn.Cell):  # type: ignore[misc]
    """Momentum on gradients that are divided by their tensor's running norm (Ginsburg et al. 2019)."""

    def __init__(self, weights: Sequence[Any], settings: Learning) -> None:
        super().__init__(auto_prefix=False)
        self.weights = ParameterTuple(weights)
        self.first = self.weights.clone("first", "zeros")
        self.second = ParameterTuple(
            Parameter(np.zeros(1, np.float32), f"second.{weight.name}") for weight in weights
        )
        self.beta_1, self.beta_2 = settings.decay_rates
        self.decay = settings.weight_decay

    def construct(self, factor: Any, rate: Any, *gradients: Any) -> Any:
        for index in range(len(gradients)):
            weight, gradient, second = self.weights[index], gradients[index] * factor, self.second[index]
            square = ops.square(gradient).sum().reshape(1)
            # The running norm starts from the first gradient that is not zero.
            running = ops.select(second > 0, self.beta_2 * second + (1 - self.beta_2) * square, square)
            first = self.beta_1 * self.first[index] + gradient / (ops.sqrt(running) + OPTIMIZER_EPSILON)
            if weight.ndim > 1:
                first = first + self.decay * weight
            ops.assign(second, running)
            ops.assign(self.first[index], first)
            ops.assign(weight, weight - rate * first)
        return rate

    def apply_gradients(self, step: int, rate: float, gradients: Sequence[Any], factor: float) -> None:
        self(scalar(factor), scalar(rate), *gradients)


OPTIMIZERS: dict[str, type[AdamW | NovoGrad]] = {"adamw": AdamW, "novograd": NovoGrad}
