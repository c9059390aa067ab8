"""All that we ask of Horovod. With one worker it is never imported."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import tensorflow as tf


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1

    @classmethod
    def start(cls, workers: int) -> Self:
        if workers > 1:
            _horovod().init()
            return cls.of_process()
        return cls()

    @classmethod
    def of_process(cls) -> Self:
        """This process's place, in a program that may or may not use Horovod."""
        if horovod := sys.modules.get("horovod.tensorflow"):
            # Before `hvd.init()` these raise a ValueError that says so.
            return cls(horovod.rank(), horovod.size())
        return cls(int(os.environ.get("HOROVOD_RANK", 0)), int(os.environ.get("HOROVOD_SIZE", 1)))

    def share(self, count: int) -> slice:
        """This rank's part of `count` things."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def add_up(self, tensors: Sequence[Any]) -> list[Any]:
        """Each tensor's sum over the ranks.

        They travel as one. Horovod would fuse them in their order of arrival, which changes the last bits.
        """
        if self.size == 1:
            return list(tensors)
        horovod = _horovod()
        total = horovod.allreduce(tf.concat([tf.reshape(each, [-1]) for each in tensors], 0), op=horovod.Sum)
        parts = tf.split(total, [each.shape.num_elements() for each in tensors])
        return [tf.reshape(part, each.shape) for part, each in zip(parts, tensors, strict=True)]

    def gather(self, value: Any) -> list[Any]:
        """Every rank's `value`, in order of rank."""
        return [value] if self.size == 1 else list(_horovod().allgather_object(value))

    def broadcast(self, variables: Sequence[Any]) -> None:
        """Give every rank the first one's values."""
        if self.size > 1:
            _horovod().broadcast_variables(variables, root_rank=0)


def _horovod() -> Any:
    import horovod.tensorflow

    return horovod.tensorflow
