"""Run in the torch environment: probe_updates.py's updates, by PyTorch's own layers, CTC and AdamW."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

folder = Path(sys.argv[1])
case = json.loads((folder / "case.json").read_text())
shape, learning = json.loads((folder / "config.json").read_text())["architecture"], case["learning"]
blank = json.loads((folder / "labels.json").read_text()).index("<blank>")
weights = {
    name: torch.tensor(values, requires_grad="moving" not in name)
    for name, values in np.load(folder / "before.npz").items()
}


def convolve(name, inputs, dilation=1, stride=1):
    kernel = weights[f"{name}.0.weight"][:, :, 0]
    outputs = functional.conv1d(inputs, kernel, None, stride, dilation * (kernel.shape[-1] // 2), dilation)
    norm = (weights[f"{name}.1.{part}"] for part in ("moving_mean", "moving_variance", "gamma", "beta"))
    return functional.batch_norm(outputs, *norm, training=True, eps=1e-3)


def loss_of(batch):
    picks = iter(batch["picks"].tolist())

    def activate(inputs, layer):
        dropout = layer.get("dropout", 0)
        kept = batch["patterns"][:, [next(picks) for _ in range(layer["channels"])], 0] >= dropout
        return inputs.relu() * kept / (1 - dropout)

    hidden = convolve("prologue", batch["features"][:, :, 0], stride=shape["stride"])
    earlier = [hidden := activate(hidden, shape["prologue"])]
    for number, block in enumerate(shape["blocks"]):
        for repeat in range(shape["repeats"]):
            hidden = convolve(f"blocks.{number}.layers.{repeat}", hidden, block.get("dilation", 1))
            if repeat == shape["repeats"] - 1:
                hidden = hidden + sum(
                    convolve(f"blocks.{number}.residuals.{n}", e) for n, e in enumerate(earlier)
                )
            hidden = activate(hidden, block)
        earlier.append(hidden)
    for number, layer in enumerate(shape["epilogue"]):
        hidden = activate(convolve(f"epilogue.{number}", hidden, layer.get("dilation", 1)), layer)
    logits = functional.conv1d(hidden, weights["output.weight"][:, :, 0], weights["output.bias"])
    alignment = (batch[name] for name in ("targets", "frames", "characters"))
    total = functional.ctc_loss(logits.permute(2, 0, 1).log_softmax(-1), *alignment, blank, reduction="sum")
    return total / batch["characters"].sum()


learnt = [weight for weight in weights.values() if weight.requires_grad]
groups = [
    {"params": [each for each in learnt if each.ndim > 1], "weight_decay": learning["weight_decay"]},
    {"params": [each for each in learnt if each.ndim == 1], "weight_decay": 0},
]
optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-8)
losses, norms = [], []
for rate, names in zip(case["rates"], case["updates"], strict=True):
    batches = [{key: torch.tensor(each) for key, each in np.load(folder / name).items()} for name in names]
    loss = sum(map(loss_of, batches)) / len(batches)
    optimizer.zero_grad()
    loss.backward()
    norms.append(torch.nn.utils.clip_grad_norm_(learnt, learning["clip_norm"]).item())
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
    losses.append(loss.item())
print(json.dumps({"losses": losses, "norms": norms, "weights": {k: v.tolist() for k, v in weights.items()}}))
