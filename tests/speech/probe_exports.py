"""Run in the mindspore environment: the trainer's network beside its two exports."""

import json
import os
import sys
from pathlib import Path

import mindspore
import numpy as np

from corpusmill.speech.data.store import Store
from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.export import exported
from corpusmill.speech.export.folder import export_model
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.recogniser import Recogniser
from corpusmill.speech.settings import Architecture

os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX2")
mindspore.set_context(mode=mindspore.GRAPH_MODE)
home, scratch = map(Path, sys.argv[1:])
labels, store = Labels.read(home / "best/labels.json"), Store(home / "data/eval/digits-dev")
dev = [store.features(index) for index in range(len(store))]
longest = np.resize(np.concatenate(dev), (5 * exported.WINDOW + 1, store.mels))
differences = {}


def compare(name, recogniser, export, utterances):
    def alone(features):
        return recogniser.log_probabilities(features.T[None, :, None].copy(), [len(features)])[0]

    expected = list(map(alone, utterances))
    outputs = {"trainer": expected}
    for form, graph in (("onnx", exported.open_onnx(export)), ("mindir", exported.open_mindir(export))):
        outputs[form] = list(map(exported.Listener(export, graph).log_probs, utterances))
        # Padding may hold anything.
        lengths = np.array([len(each) for each in utterances[:4]])
        batch = np.full((len(lengths), store.mels, max(lengths) + 5), 7, np.float32)
        for row, features in zip(batch, utterances, strict=False):
            row[:, : len(features)] = features.T
        padded = [row[: len(own)] for row, own in zip(graph(batch, lengths), expected, strict=False)]
        pairs = [*zip(outputs[form], expected, strict=True), *zip(padded, expected, strict=False)]
        assert all(ours.shape == theirs.shape for ours, theirs in pairs)
        differences[f"{name} {form}"] = max(float(abs(ours - theirs).max()) for ours, theirs in pairs)
    return {form: [labels.collapse(each.argmax(-1)) for each in own] for form, own in outputs.items()}


short = [dev[0][20 : 20 + frames] for frames in (1, 2, 3, 4)]
transcripts = compare("trained", Recogniser.load(home / "best"), home / "export", [*dev, *short, longest])

# Whatever the tests' model lacks: an odd stride, dilation at both ends, one repeat, and tiny windows.
block = {"channels": 6, "kernel": 3, "dilation": 2}
shape = Architecture.model_validate(
    json.loads((home / "best/config.json").read_text())["architecture"]
    | {
        "stride": 3,
        "prologue": block | {"kernel": 5},
        "blocks": [block] * 3,
        "repeats": 1,
        "epilogue": [block],
    }
)
odd, random = Recogniser(Description(shape, labels)), np.random.default_rng(0)
for name, parameter in odd.weights.items():
    bounds = (0.5, 1.5) if name.endswith(("variance", "gamma")) else (-0.4, 0.4)
    parameter.set_data(mindspore.Tensor(random.uniform(*bounds, parameter.shape).astype(np.float32)))
(scratch / "best").mkdir()
odd.save(scratch / "best")
export_model(scratch / "best", scratch / "export", scratch)
exported.WINDOW = 7
compare("odd", odd, scratch / "export", [*short[:3], dev[0]])
print(json.dumps({"differences": differences, "transcripts": transcripts}))
