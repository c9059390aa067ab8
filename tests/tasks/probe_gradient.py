"""Run in the torch environment, in the suite's folder: our piecewise gradient beside autograd's own."""

import json
from pathlib import Path

import numpy as np
import torch

from corpusmill.core.pretrained.runtime import Runtime
from corpusmill.core.pretrained.tuner import Turn
from corpusmill.tasks.retrieval import index
from corpusmill.tasks.retrieval.objective import Retriever
from corpusmill.tasks.retrieval.settings import NegativeContrast

given = json.loads(Path("results/plans/tasks/dpr/train.json").read_text())["settings"]
given = {key: value for key, value in given.items() if key in NegativeContrast.model_fields}
batch = list(map(json.loads, Path("results/tasks/dpr/data/train.jsonl").read_text().splitlines()[:7]))


def gradient(retriever):
    return torch.cat(
        [each.grad.flatten() for each in retriever.network.parameters() if each.grad is not None]
    )


def open_retriever(**settings):
    settings = NegativeContrast(**given | {"retriever_score_scaling": True, "train_hard_neg": 6} | settings)
    return Retriever(Path("bert"), settings, Runtime(torch.device("cpu"), 0, 1))


ours, plain = open_retriever(), open_retriever()
loss = ours.backward(batch, Turn(1, 0, 3, "cpu", mixed=False))
encoder = plain.encoder
contexts = [row["positive"] for row in batch] + [
    each for row in batch for each in row["negatives"] + row["hard_negatives"]
]
questions = encoder.forward("question", encoder.questions([row["question"] for row in batch]))
scores = questions @ encoder.forward("passage", encoder.passages(contexts)).T / 32**0.5
expected = torch.nn.functional.cross_entropy(scores, torch.arange(7))
expected.backward()
error = (gradient(ours) - gradient(plain)).norm() / gradient(plain).norm()
mixed = open_retriever().backward(batch, Turn(1, 0, 3, "cpu", mixed=True))

# Search in parts that divide nothing, by FAISS and by the product that a GPU would use.
random = np.random.default_rng(0)
vectors, asked = random.normal(size=(50, 8)).astype("f4"), random.normal(size=(3, 8)).astype("f4")
shards = [Path(f"shard-{number}.npy") for number in range(3)]
for shard, part in zip(shards, np.split(vectors, [0, 19]), strict=True):
    np.save(shard, part)
index.SEARCHED_AT_ONCE = 7
found = [[row["places"] for row in index.search(asked, shards, 10, gpu).rows()] for gpu in (None, "cpu")]
searches = [*found, np.argsort(-asked @ vectors.T)[:, :10].tolist()]
print(json.dumps({"losses": [loss, expected.item(), mixed], "error": error.item(), "searches": searches}))
