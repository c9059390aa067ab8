"""Running an exported model, and storing what it gives."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.io.files import read_versioned
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.reuse import make_once
from corpusmill.speech.data.store import Store
from corpusmill.speech.model.folders import CONFIG

EXPORT_VERSION = 1
ONNX = "model.onnx"
WINDOW = 3000
"""Output frames computed at once, so that memory does not grow with a recording's length."""

Graph = Callable[[NDArray[np.float32], NDArray[np.int64]], Any]


def read_config(export: Path) -> dict[str, Any]:
    return read_versioned(export / CONFIG, EXPORT_VERSION)


def open_onnx(export: Path) -> Graph:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # More would change the last bits, so threads share out the utterances instead.
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(export / ONNX, options, ["CPUExecutionProvider"])
    return lambda features, lengths: session.run(None, {"features": features, "lengths": lengths})[0]


def open_mindir(export: Path) -> Graph:
    import mindspore

    (path,) = export.glob("*.mindir")
    cell = mindspore.nn.GraphCell(mindspore.load(str(path)))
    cell.set_inputs(*open_axes(read_config(export)["mels"]))
    return lambda *inputs: cell(*map(mindspore.Tensor, inputs))[0].asnumpy()


def open_axes(mels: int) -> tuple[Any, Any]:
    """The MindIR graph's inputs, at any batch size and length."""
    from mindspore import Tensor, float32, int64

    return Tensor(shape=[None, mels, None], dtype=float32), Tensor(shape=[None], dtype=int64)


class Listener:
    def __init__(self, graph: Graph, stride: int, context: int) -> None:
        self._graph, self._stride, self._context = graph, stride, context

    @classmethod
    def of(cls, export: Path, graph: Graph) -> Self:
        config = read_config(export)
        return cls(graph, config["stride"], config["context"])

    def log_probs(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """From frames by mels to output frames by labels. Windows overlap by all that an output needs."""
        windows = []
        for start in range(0, -(-len(features) // self._stride), WINDOW):
            first, end = max(0, start - self._context), start + WINDOW + self._context
            part = features[first * self._stride : end * self._stride]
            outputs = self._graph(np.ascontiguousarray(part.T[None]), np.array([len(part)], np.int64))
            windows.append(outputs[0, start - first :][:WINDOW])
        return np.concatenate(windows)

    def over(self, store: Store, threads: int) -> Iterator[NDArray[np.float32]]:
        """Each utterance's, in order."""
        features = map(store.features, range(len(store)))
        if threads == 1:  # A GPU belongs to the thread that took it.
            yield from map(self.log_probs, features)
            return
        with ThreadPoolExecutor(threads) as pool:
            while some := list(islice(features, 16 * threads)):
                yield from pool.map(self.log_probs, some)


def listen(job: Job, export: Path, store: Store) -> Iterator[NDArray[np.float32]]:
    """Each utterance's log-probabilities. On a CPU, onnxruntime starts much sooner than MindSpore."""
    if not job.on_gpu:
        return Listener.of(export, open_onnx(export)).over(store, job.threads)
    from corpusmill.speech.mindspore.runtime import start_mindspore

    start_mindspore(job)
    return Listener.of(export, open_mindir(export)).over(store, 1)


def store_log_probs(job: Job, hear: Callable[[Job, Path, Store], Iterable[NDArray[np.float32]]]) -> None:
    store = Store(job.input("features"))
    make_once(job, "log_probs", lambda path: write_log_probs(path, hear(job, job.input("model"), store)))
    job.count(utterances=len(store))


def write_log_probs(path: Path, utterances: Iterable[NDArray[np.float32]]) -> None:
    """numpy's npz, an utterance at a time."""
    with zipfile.ZipFile(path, "w") as archive:
        for index, log_probs in enumerate(utterances):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as file:
                np.save(file, log_probs)


def read_log_probs(path: Path) -> Callable[[int], NDArray[np.float32]]:
    """Each utterance's, by its place in the corpus."""
    stored = np.load(path)
    return lambda index: stored[str(index)]
