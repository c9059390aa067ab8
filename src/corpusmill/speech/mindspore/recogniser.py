"""A Jasper in evaluation mode. A compiled graph is fixed in one mode, so this is a network of its own."""

import mindspore
import numpy as np
from mindspore import Tensor
from numpy.typing import NDArray

from corpusmill.speech.mindspore.jasper import Jasper
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.weights import Weights


class Recogniser:
    def __init__(self, described: Description) -> None:
        self._shape = shape = described.shape
        self._network = Jasper(shape, len(described.labels))
        self._network.set_train(False)
        # Open axes: each new shape would otherwise be compiled afresh.
        features = Tensor(shape=[None, shape.mels, 1, None], dtype=mindspore.float32)
        masks = [Tensor(shape=[None, 1, 1, None], dtype=mindspore.float32) for _ in shape.layers]
        self._network.set_inputs(features, *masks)

    def write(self, weights: Weights) -> None:
        for name, parameter in self._network.parameters_and_names():
            parameter.set_data(Tensor(weights[name]))

    def __call__(self, features: NDArray[np.float32], mask: NDArray[np.float32]) -> NDArray[np.float32]:
        masks = [Tensor(mask)] * len(self._shape.layers)
        log_probs: NDArray[np.float32] = self._network(Tensor(features), *masks).asnumpy()
        return log_probs
