"""Why Marian aborted, with the setting to change."""

import re
import signal
from collections.abc import Mapping
from typing import Any

from corpusmill.core.errors import Crash, UserError
from corpusmill.core.steps.processes import describe_exit

# The last is a tensor of more than 2**31 numbers. cuBLAS's status 3 is a failed allocation.
TOO_LARGE = re.compile(r"out of memory|Failed to allocate|bad_alloc|Cublas Error: 3 |Expanded shape size")


class NcclFault(UserError):
    """pymarian's NCCL is from 2020, and does not start on some nodes."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}\nIts GPUs cannot talk through NCCL. Set `marian_options: {{no-nccl: true}}`."
        )
        self.cause = cause


def failure(status: int, error: str, command: str, options: Mapping[str, Any]) -> UserError:
    message = f"Marian {describe_exit(status)}. {error}".strip()
    if status == -signal.SIGKILL:
        return Crash(f"{message} {_smaller(command, options)}".strip(), status)
    if error.startswith("NCCL error"):
        return NcclFault(message)
    if TOO_LARGE.search(error):
        message += f"\nIt ran out of memory. {_smaller(command, options)}"
    elif error.startswith("Missing batch statistics"):
        message += (
            f"\nNot one pair of {options['max-length']} pieces fits in {options['workspace']} MB. "
            "Lower `max_length`, raise `workspace`, or give `batch_size` a number."
        )
    elif re.match(r"(Curand|Cublas|CUDA) error", error, re.IGNORECASE):
        message += "\nIt cannot use this GPU. Update the driver, or set `device: cpu`."
    return UserError(message.strip())


def _smaller(command: str, options: Mapping[str, Any]) -> str:
    if command == "convert":
        return ""
    if command == "score":
        return "Lower the backward model's `decode_batch_size`."
    if command == "decode":
        return f"Lower `decode_batch_{'tokens' if options.get('mini-batch-words') else 'size'}`, or the beam."
    remedy = (
        "Lower `workspace`: the weights and Adam's state come on top of it."
        if options.get("mini-batch-fit")
        else "Set `batch_size: fit`, raise `optimizer_delay`, or lower `max_length` or `workspace`."
    )
    return f"{remedy} If it was validating, lower `valid_batch_size`."
