"""One update of a Jasper: CTC gradients, added over passes and workers, clipped and applied."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import mindspore
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from corpusmill.speech.model.batches import DROPOUT_PATTERNS, Batch
from corpusmill.speech.model.jasper import Jasper, use_float16
from corpusmill.speech.model.optimizers import OPTIMIZERS, scalar
from corpusmill.speech.settings import Architecture, Learning

# In float16 the loss is scaled up, so that small gradients do not round to zero.
LARGEST_LOSS_SCALE = 2.0**16
STEPS_BETWEEN_DOUBLINGS = 1000


class _Gradients(nn.Cell):  # type: ignore[misc]
    """The scaled loss per character of one batch, and its gradients."""

    def __init__(self, network: Jasper, shape: Architecture, blank: int) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        # The older ops.CTCLoss has a wrong gradient on padding.
        self.ctc = ops.CTCLossV2(blank=blank, reduction="none")
        self.dropouts = tuple(float(layer.dropout) for layer in shape.layers)
        self.bounds = (0, *accumulate(layer.channels for layer in shape.layers))
        self.differentiate = mindspore.value_and_grad(self.loss, None, network.trainable_params())
        self.set_train(True)
        # Open axes: each new shape would otherwise be compiled afresh.
        self.set_inputs(
            scalar(1),
            Tensor(shape=[None, shape.mels, 1, None], dtype=mindspore.float32),
            *(Tensor(shape=[None] * axes, dtype=mindspore.int32) for axes in (2, 1, 1)),
            Tensor(shape=[None, DROPOUT_PATTERNS, 1, None], dtype=mindspore.float32),
            Tensor(np.zeros(self.bounds[-1], np.int32)),
        )

    def loss(
        self, weight: Any, features: Any, targets: Any, frames: Any, characters: Any, *masks: Any
    ) -> Any:
        return self.ctc(self.network(features, *masks), targets, frames, characters)[0].sum() * weight

    def construct(
        self, scale: Any, features: Any, targets: Any, frames: Any, characters: Any, patterns: Any, picks: Any
    ) -> Any:
        masks = []
        for index in range(len(self.dropouts)):
            dropout = self.dropouts[index]
            kept = (patterns >= dropout).astype(mindspore.float32) * (1 / (1 - dropout))
            masks.append(ops.gather(kept, picks[self.bounds[index] : self.bounds[index + 1]], 1))
        weight = scale / characters.astype(mindspore.float32).sum()
        return self.differentiate(weight, features, targets, frames, characters, *masks)


class _Norm(nn.Cell):  # type: ignore[misc]
    def construct(self, *tensors: Any) -> Any:
        return ops.sqrt(ops.addn([ops.square(tensor).sum() for tensor in tensors]))


class SumOverWorkers(nn.Cell):  # type: ignore[misc]
    """Of each tensor, in one exchange."""

    def __init__(self) -> None:
        super().__init__()
        self.add_up = ops.AllReduce()

    def construct(self, *tensors: Any) -> Any:
        total = self.add_up(ops.concat([tensor.reshape(-1) for tensor in tensors]))
        parts = ops.split(total, [tensor.size for tensor in tensors])
        return [parts[index].reshape(tensors[index].shape) for index in range(len(tensors))]


class Updater:
    def __init__(
        self, network: Jasper, shape: Architecture, blank: int, settings: Learning, workers: int, half: bool
    ) -> None:
        self._settings, self._workers, self._half = settings, workers, half
        if half:
            use_float16(network)
        self._gradients, self._norm = _Gradients(network, shape, blank), _Norm()
        self._sum = SumOverWorkers() if workers > 1 else None
        self._optimizer = OPTIMIZERS[settings.optimizer](network.trainable_params(), settings)
        self._scale = Parameter(np.array([LARGEST_LOSS_SCALE if half else 1], np.float32), "loss_scale")
        remembered = (*self._optimizer.first, *self._optimizer.second, self._scale)
        self.state = {parameter.name: parameter for parameter in remembered}
        """What a resumed run needs besides the network."""

    def update(self, step: int, batches: Sequence[Batch]) -> float:
        """Returns the mean loss of every worker's batches, or what is not finite if training has diverged."""
        scale = float(self._scale.asnumpy()[0])
        if self._half and step % STEPS_BETWEEN_DOUBLINGS == 0:
            scale = min(2 * scale, LARGEST_LOSS_SCALE)
        while True:
            loss, *gradients = self._add_up(batches, scale)
            share = 1 / (scale * len(batches) * self._workers)
            loss, norm = (share * float(each.asnumpy()) for each in (loss, self._norm(*gradients)))
            if math.isfinite(loss + norm):
                break
            if scale <= 1 or not math.isfinite(loss):
                return loss + norm
            scale /= 2  # A gradient overflowed. The update is made again, so that no batch is lost.
        if self._half:
            self._scale.set_data(Tensor(np.array([scale], np.float32)))
        factor = share * self._settings.clip_norm / max(norm, self._settings.clip_norm)
        self._optimizer.apply_gradients(step, self._settings.rate(step), gradients, factor)
        return loss

    def _add_up(self, batches: Sequence[Batch], scale: float) -> Sequence[Any]:
        """The loss, then the gradients."""
        totals: list[Any] = []
        for batch in batches:
            loss, gradients = self._gradients(scalar(scale), *map(Tensor, batch))
            found = [loss, *gradients]
            totals = [total + more for total, more in zip(totals, found, strict=True)] if totals else found
        return totals if self._sum is None else list(self._sum(*totals))
