"""AdamW and NovoGrad. Only kernels decay: not biases, nor batch normalisation."""

from collections.abc import Mapping
from typing import Any

import torch

from corpusmill.speech.settings import OPTIMIZER_EPSILON, Learning


class AdamW:
    """PyTorch's own, with its moments there from the start and under the weights' names."""

    def __init__(self, weights: Mapping[str, Any], settings: Learning) -> None:
        groups = [
            {
                "params": [each for each in weights.values() if (each.ndim > 1) == is_kernel],
                "weight_decay": decay,
            }
            for is_kernel, decay in ((True, settings.weight_decay), (False, 0.0))
        ]
        self._optimizer = torch.optim.AdamW(
            groups, betas=settings.decay_rates, eps=OPTIMIZER_EPSILON, fused=True
        )
        self.moments: dict[str, Any] = {}
        for name, weight in weights.items():
            first, second, step = torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(())
            self._optimizer.state[weight] = {"exp_avg": first, "exp_avg_sq": second, "step": step}
            self.moments |= {f"first.{name}": first, f"second.{name}": second, f"step.{name}": step}

    def step(self, rate: float) -> None:
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        self._optimizer.step()


class NovoGrad:
    """Momentum on gradients that are divided by their tensor's running norm (Ginsburg et al. 2019)."""

    def __init__(self, weights: Mapping[str, Any], settings: Learning) -> None:
        self._weights, self._settings = weights, settings
        self.moments = {f"first.{name}": torch.zeros_like(weight) for name, weight in weights.items()}
        self.moments |= {f"second.{name}": weight.new_zeros(1) for name, weight in weights.items()}

    def step(self, rate: float) -> None:
        beta_1, beta_2 = self._settings.decay_rates
        with torch.no_grad():
            for name, weight in self._weights.items():
                first, second = self.moments[f"first.{name}"], self.moments[f"second.{name}"]
                square = weight.grad.square().sum()
                # The running norm starts from the first gradient that is not zero.
                second.copy_(torch.where(second > 0, square.lerp(second, beta_2), square))
                first.mul_(beta_1).addcdiv_(weight.grad, second.sqrt() + OPTIMIZER_EPSILON)
                if weight.ndim > 1:
                    first.add_(weight, alpha=self._settings.weight_decay)
                weight.sub_(first, alpha=rate)


OPTIMIZERS: dict[str, type[AdamW | NovoGrad]] = {"adamw": AdamW, "novograd": NovoGrad}
