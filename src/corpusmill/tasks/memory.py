"""A GPU's memory: the example that takes most of it, and what to change when it runs out."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from corpusmill.core.errors import UserError

T = TypeVar("T")
MEASURED_AT_ONCE = 512
SMALLER_MODEL = "Name a smaller `model`, or set `device: cpu`"
# PyTorch's allocator has an error type for it. CUDA and its libraries have only these words.
EXHAUSTED = re.compile(r"out of memory|_STATUS_ALLOC_FAILED")


def longest(items: Iterable[T], lengths: Callable[[list[T]], list[int]], limit: int) -> T:
    """Reading stops at one that has reached the `limit`, to which all are cut."""
    rest, best = iter(items), None
    while (best is None or best[0] < limit) and (some := list(islice(rest, MEASURED_AT_ONCE))):
        measured = [*([best] if best else []), *zip(lengths(some), some, strict=True)]
        best = max(measured, key=lambda pair: pair[0])
    assert best is not None
    return best[1]


@contextmanager
def within_memory(doing: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not EXHAUSTED.search(str(error)):
            raise
        print(error, flush=True)
        raise UserError(f"PyTorch ran out of GPU memory {doing}. {remedy}.") from None


def to_device(network: Any, device: Any) -> Any:
    with within_memory("for the weights", SMALLER_MODEL):
        return network.to(device)
