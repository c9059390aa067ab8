"""Run in the mindspore environment: a few updates of a small Jasper, from the files that the test wrote."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from mindspore import Parameter, Tensor

from corpusmill.speech.model.batches import Batch
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.jasper import Jasper, set_parameters
from corpusmill.speech.model.optimizers import NovoGrad
from corpusmill.speech.model.recogniser import Recogniser
from corpusmill.speech.model.runtime import start_mindspore
from corpusmill.speech.model.updates import Updater
from corpusmill.speech.settings import Learning

folder = Path(sys.argv[1])
case = json.loads((folder / "case.json").read_text())
described, settings = Description.read(folder), Learning.model_validate(case["learning"])
before = dict(np.load(folder / "before.npz"))
updates = [[Batch(**np.load(folder / name)) for name in names] for names in case["updates"]]
start_mindspore(SimpleNamespace(threads=1, on_gpu=False, workers=1))


def train(half):
    network = Jasper(described.shape, len(described.labels))
    weights = dict(network.parameters_and_names())
    set_parameters(weights, before)
    updater = Updater(network, described.shape, described.labels.blank, settings, 1, half)
    losses = [updater.update(step, batches) for step, batches in enumerate(updates)]
    graphs = (updater._gradients, updater._norm, updater._optimizer)
    return {
        "losses": losses,
        "weights": {name: weight.asnumpy().tolist() for name, weight in weights.items()},
        "compiles": [len(graph.compile_cache) for graph in graphs],
        "loss_scale": float(updater.state["loss_scale"].asnumpy()[0]),
    }


def alone_and_padded():
    recogniser = Recogniser(described)
    set_parameters(recogniser.weights, before)
    features = np.random.default_rng(0).normal(size=(2, described.shape.mels, 1, 60)).astype(np.float32)
    features[0, ..., 17:] = 0
    alone = recogniser.log_probabilities(features[:1, ..., :17].copy(), [17])[0]
    return [alone.tolist(), recogniser.log_probabilities(features, [17, 60])[0].tolist()]


def novograd(table):
    weights = [Parameter(np.float32(values), name) for name, values in table["before"].items()]
    optimizer = NovoGrad(weights, settings.model_copy(update={"weight_decay": table["weight_decay"]}))
    for step, (rate, gradients) in enumerate(zip(table["rates"], table["gradients"], strict=True)):
        optimizer.apply_gradients(
            step, rate, [Tensor(np.float32(gradients[w.name]) * 4) for w in weights], 1 / 4
        )
    return {weight.name: weight.asnumpy().tolist() for weight in weights}


found = {"float32": train(False), "float16": train(True), "padding": alone_and_padded()}
print(json.dumps(found | {"novograd": novograd(case["novograd"])}))
