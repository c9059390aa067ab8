"""PyTorch as a backend: CTC gradients, added over passes and workers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import distributed
from torch.nn import functional

from corpusmill.core.steps.job import Job
from corpusmill.core.workers.pytorch import one_gradient_buffer, open_device
from corpusmill.speech.model.batches import Batch
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.updates import Network
from corpusmill.speech.model.weights import Weights
from corpusmill.speech.pytorch.jasper import Jasper
from corpusmill.speech.pytorch.optimizers import OPTIMIZERS
from corpusmill.speech.settings import Learning


def open_jasper(job: Job, described: Description) -> Jasper:
    device = open_device(job)
    torch.backends.cudnn.conv.fp32_precision = "ieee"  # Else cuDNN takes TF32 for float32.
    return Jasper(described, device)


def copy_into(tensors: dict[str, Any], values: Weights) -> None:
    for name, value in values.items():
        tensors[name].detach().copy_(torch.from_numpy(value))


class TorchBackend:
    def __init__(self, job: Job, described: Description) -> None:
        settings = job.settings(Learning)
        self._described, self._workers = described, job.workers
        self._network = open_jasper(job, described)
        learnt = {name: each for name, each in self._network.weights.items() if each.requires_grad}
        self._gradients = one_gradient_buffer(list(learnt.values()))
        self._device = self._gradients.device
        self._optimizer = OPTIMIZERS[settings.optimizer](learnt, settings)
        self._held = self._network.weights | self._optimizer.moments
        self.names: Sequence[str] = list(self._held)
        self.precision: str = _fastest(job) if settings.precision == "auto" else settings.precision
        self._type = getattr(torch, self.precision)

    def read(self, names: Sequence[str]) -> Weights:
        return {name: self._held[name].detach().cpu().numpy().copy(order="C") for name in names}

    def write(self, values: Weights) -> None:
        copy_into(self._held, values)

    def differentiate(self, batches: Sequence[Batch], scale: float) -> tuple[float, float]:
        self._network.train()
        self._gradients.zero_()
        loss = torch.stack([self._backward(batch, scale) for batch in batches]).sum().to(self._device)
        if self._workers > 1:
            distributed.all_reduce(self._gradients)
            distributed.all_reduce(loss)
        # On a CPU, `norm` loses digits over so many terms.
        return loss.item(), self._gradients.square().sum().sqrt().item()

    def _backward(self, batch: Batch, scale: float) -> Any:
        features, patterns, picks = (
            torch.from_numpy(each).to(self._device) for each in (batch.features, batch.patterns, batch.picks)
        )
        with torch.autocast(self._device.type, self._type, enabled=self.precision != "float32"):
            log_probs = self._network(features, self._masks(patterns, picks))
        # CUDA's CTC gradient adds in no fixed order, so the loss is taken on the CPU.
        alignment = map(torch.from_numpy, (batch.targets, batch.frames, batch.characters))
        total = functional.ctc_loss(log_probs.cpu(), *alignment, self._described.labels.blank, "sum")
        loss = total * (scale / int(batch.characters.sum()))
        loss.backward()
        return loss.detach()

    def _masks(self, patterns: Any, picks: Any) -> Iterator[Any]:
        """Each layer's dropout, with the channels last in memory as its output has them."""
        layers = self._described.shape.layers
        by_frame = patterns.permute(0, 2, 3, 1).contiguous()
        kept = {
            dropout: ((by_frame >= dropout) / (1 - dropout)).to(self._type)
            for dropout in {layer.dropout for layer in layers}
        }
        for layer, own in zip(layers, picks.long().split([each.channels for each in layers]), strict=True):
            source = kept[layer.dropout]
            yield source.gather(3, own.expand(*source.shape[:3], -1)).permute(0, 3, 1, 2)

    def descend(self, step: int, rate: float, factor: float) -> None:
        self._gradients.mul_(factor)
        self._optimizer.step(rate)

    def add_up(self, arrays: Sequence[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
        totals = [torch.tensor(each, device=self._device) for each in arrays]
        for total in totals:
            distributed.all_reduce(total)
        return [total.cpu().numpy() for total in totals]

    def for_scoring(self) -> Network:
        self._network.eval()
        return self._network.log_probs


def _fastest(job: Job) -> str:
    """Cards before the A100 have no bfloat16."""
    if not job.on_gpu:
        return "float32"
    return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
