"""What this machine is and has."""

import os
import platform
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Literal

from corpusmill.core.errors import UserError

Device = Literal["auto", "cpu", "gpu"]


def platform_name() -> str:
    """Such as linux-x86_64 or darwin-arm64."""
    return f"{platform.system()}-{platform.machine()}".lower()


@cache
def has_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=False)
    return listing.returncode == 0 and "GPU" in listing.stdout


def resolve_device(asked: Device) -> Literal["cpu", "gpu"]:
    if asked == "cpu":
        return "cpu"
    if has_gpu():
        return "gpu"
    if asked == "gpu":
        raise UserError("`device: gpu` is set, but nvidia-smi finds no GPU here. Use `cpu` or `auto`.")
    return "cpu"


def describe_machine() -> dict[str, str]:
    return {"host": platform.node(), "platform": platform_name(), "processor": _processor()}


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor()
