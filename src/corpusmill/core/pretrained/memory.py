"""A GPU's memory: the example that takes most of it, and putting a network there."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from corpusmill.core.gpu_memory import within_memory

T = TypeVar("T")
MEASURED_AT_ONCE = 512
SMALLER_MODEL = "Name a smaller `model`, or set `device: cpu`"


def longest(items: Iterable[T], lengths: Callable[[list[T]], list[int]], limit: int) -> T:
    """Reading stops at one that has reached the `limit`, to which all are cut."""
    rest, best = iter(items), None
    while (best is None or best[0] < limit) and (some := list(islice(rest, MEASURED_AT_ONCE))):
        measured = [*([best] if best else []), *zip(lengths(some), some, strict=True)]
        best = max(measured, key=lambda pair: pair[0])
    assert best is not None
    return best[1]


def to_device(network: Any, device: Any) -> Any:
    with within_memory("for the weights", SMALLER_MODEL):
        return network.to(device)
