"""Run in a backend's environment: a few updates of a small Jasper, from the files that the test wrote."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from corpusmill.speech.model.batches import Batch, padding_mask
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.training import open_backend
from corpusmill.speech.model.updates import LOSS_SCALE, Updater
from corpusmill.speech.settings import Learning

environment, folder = sys.argv[1], Path(sys.argv[2])
case = json.loads((folder / "case.json").read_text())
described, settings = Description.read(folder), Learning.model_validate(case["learning"])
before = dict(np.load(folder / "before.npz"))
updates = [[Batch(**np.load(folder / name)) for name in names] for names in case["updates"]]
if environment == "mindspore":  # A process can start it only once.
    from corpusmill.speech.mindspore import backend as module

    module.start_mindspore(SimpleNamespace(threads=1, on_gpu=False, workers=1))
    module.start_mindspore = lambda job: None


def opened(precision):
    own = settings.model_copy(update={"precision": precision})
    job = SimpleNamespace(
        plan={"environment": environment}, threads=1, on_gpu=False, workers=1, settings=lambda _: own
    )
    backend = open_backend(job, described)
    backend.write(before)
    return backend


def train(backend):
    updater = Updater(backend, settings, 1)
    losses = [updater.update(step, batches) for step, batches in enumerate(updates)]
    return {
        "losses": losses,
        "weights": {name: weight.tolist() for name, weight in backend.read(list(before)).items()},
        "loss_scale": float(updater.state()[LOSS_SCALE][0]),
    }


def alone_and_padded(network):
    features = np.random.default_rng(0).normal(size=(2, described.shape.mels, 1, 60)).astype(np.float32)
    features[0, ..., 17:] = 0
    alone = network(features[:1, ..., :17].copy(), padding_mask([9]))[:, 0]
    return [alone.tolist(), network(features, padding_mask([9, 30]))[:9, 0].tolist()]


def novograd_in_mindspore(table, own):
    from mindspore import Parameter, Tensor

    from corpusmill.speech.mindspore.optimizers import NovoGrad

    weights = [Parameter(np.float32(values), name) for name, values in table["before"].items()]
    optimizer = NovoGrad(weights, own)
    for step, (rate, gradients) in enumerate(zip(table["rates"], table["gradients"], strict=True)):
        optimizer.apply_gradients(
            step, rate, [Tensor(np.float32(gradients[w.name]) * 4) for w in weights], 1 / 4
        )
    return {weight.name: weight.asnumpy().tolist() for weight in weights}


def novograd_in_torch(table, own):
    import torch

    from corpusmill.speech.pytorch.optimizers import NovoGrad

    weights = {name: torch.tensor(values) for name, values in table["before"].items()}
    optimizer = NovoGrad(weights, own)
    for rate, gradients in zip(table["rates"], table["gradients"], strict=True):
        for name, weight in weights.items():
            weight.grad = torch.tensor(gradients[name])
        optimizer.step(rate)
    return {name: weight.tolist() for name, weight in weights.items()}


plain, table = opened("auto"), case["novograd"]
found = {"padding": alone_and_padded(plain.for_scoring())}
found |= {"float32": train(plain), "float16": train(opened("float16"))}
layerwise = settings.model_copy(update={"optimizer": "novograd", "weight_decay": table["weight_decay"]})
if environment == "mindspore":
    graphs = (plain._differentiate, plain._norm, plain._optimizer)
    found["compiles"] = [len(graph.compile_cache) for graph in graphs]
    found["novograd"] = novograd_in_mindspore(table, layerwise)
else:
    found |= {"bfloat16": train(opened("bfloat16")), "novograd": novograd_in_torch(table, layerwise)}
print(json.dumps(found))
