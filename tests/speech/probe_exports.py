"""Run in the mindspore environment: the trainer's network beside its two exports."""

import json
import os
import sys
from pathlib import Path

import mindspore
import numpy as np
from safetensors.numpy import load_file, save_file

from corpusmill.speech.data.store import Store
from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.export import exported
from corpusmill.speech.export.folder import export_model
from corpusmill.speech.mindspore.recogniser import Recogniser
from corpusmill.speech.model.batches import padding_mask
from corpusmill.speech.model.folders import WEIGHTS, Description
from corpusmill.speech.settings import Architecture

os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX2")
mindspore.set_context(mode=mindspore.GRAPH_MODE)
home, scratch = map(Path, sys.argv[1:])
labels, store = Labels.read(home / "best/labels.json"), Store(home / "data/eval/digits-dev")
dev = [store.features(index) for index in range(len(store))]
longest = np.resize(np.concatenate(dev), (5 * exported.WINDOW + 1, store.mels))
differences = {}


def compare(name, folder, utterances):
    described, export = Description.read(folder / "best"), folder / "export"
    recogniser = Recogniser(described)
    recogniser.write(load_file(folder / "best" / WEIGHTS))

    def alone(features):
        mask = padding_mask([described.shape.output_frames(len(features))])
        return recogniser(features.T[None, :, None].copy(), mask)[:, 0]

    expected = list(map(alone, utterances))
    outputs = {"trainer": expected}
    for form, graph in (("onnx", exported.open_onnx(export)), ("mindir", exported.open_mindir(export))):
        outputs[form] = list(map(exported.Listener.of(export, graph).log_probs, utterances))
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
transcripts = compare("trained", home, [*dev, *short, longest])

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
odd, random, weights = Description(shape, labels), np.random.default_rng(0), {}
for name, size in odd.weight_shapes().items():
    bounds = (0.5, 1.5) if name.endswith(("variance", "gamma")) else (-0.4, 0.4)
    weights[name] = random.uniform(*bounds, size).astype(np.float32)
odd.write(scratch / "best")
save_file(weights, scratch / "best" / WEIGHTS)
export_model(scratch / "best", scratch / "export", scratch)
exported.WINDOW = 7
compare("odd", scratch, [*short[:3], dev[0]])
print(json.dumps({"differences": differences, "transcripts": transcripts}))
