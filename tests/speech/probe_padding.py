"""Run in the mindspore environment: the shortest utterance's output, alone and padded beside the longest."""

import json
import sys
from pathlib import Path

from mindspore import Tensor

from corpusmill.speech.batches import padding_mask
from corpusmill.speech.decoding import Recogniser
from corpusmill.speech.store import Store

network, store = Recogniser.load(Path(sys.argv[1])).network, Store(Path(sys.argv[2]))
short, long = store.lengths.index(min(store.lengths)), store.lengths.index(max(store.lengths))
outputs = []
for indices in ([short], [short, long]):
    frames = [(store.lengths[index] + 1) // 2 for index in indices]
    output = network(Tensor(store.padded(indices)), *[Tensor(padding_mask(frames))] * 6).asnumpy()
    outputs.append(output[: frames[0], 0].tolist())
print(json.dumps(outputs))
