"""Stored audio: a file of samples, and a line for each clip with its `text`, `start` byte and `length`."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.pretrained.rows import Example

# With fewer bits, a resampled or lossy recording would not be what transformers is given elsewhere.
SAMPLE = np.dtype("<f4")


def read_clip(samples: Path, clip: Example) -> NDArray[np.float32]:
    return np.fromfile(samples, SAMPLE, clip["length"], offset=clip["start"])
