"""A published Jasper over a dev or test corpus, from its model.safetensors."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file

from corpusmill.core.steps.job import Job
from corpusmill.speech.data.store import Store
from corpusmill.speech.export.exported import Listener
from corpusmill.speech.model.batches import padding_mask
from corpusmill.speech.model.folders import WEIGHTS, Description
from corpusmill.speech.pytorch.backend import copy_into, open_jasper


def listen(job: Job, best: Path, store: Store) -> Iterator[NDArray[np.float32]]:
    """Each utterance's log-probabilities."""
    described = Description.read(best)
    shape, network = described.shape, open_jasper(job, described)
    copy_into(network.weights, load_file(best / WEIGHTS))
    network.eval()

    def graph(features: NDArray[np.float32], lengths: NDArray[np.int64]) -> Any:
        # More would change the last bits, so threads share out the utterances. Each has its own count.
        torch.set_num_threads(1)
        mask = padding_mask([shape.output_frames(int(length)) for length in lengths])
        return network.log_probs(features[:, :, None], mask).swapaxes(0, 1)

    return Listener(graph, shape.stride, shape.context).over(store, 1 if job.on_gpu else job.threads)
