"""What this machine is and has."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from corpusmill.core.errors import UserError

Device = Literal["auto", "cpu", "gpu"]


def platform_name() -> str:
    """Such as linux-x86_64 or darwin-arm64."""
    return f"{platform.system()}-{platform.machine()}".lower()


@cache
def visible_gpus() -> list[str]:
    """The cards that this process may use, by the UUIDs that CUDA takes for names."""
    shown = os.environ.get("CUDA_VISIBLE_DEVICES")
    if shown in ("", "-1") or not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=False)
    lines = [
        line for line in listing.stdout.splitlines() if line.startswith("GPU") and not listing.returncode
    ]
    cards = {
        str(number): found[1] if (found := re.search(r"UUID: ([^)\s]+)", line)) else str(number)
        for number, line in enumerate(lines)
    }
    if shown is None or not cards:
        return list(cards.values())
    return [
        cards.get(name, name)
        for name in map(str.strip, shown.split(","))
        if name in cards or not name.isdigit()
    ]


class Gpu(NamedTuple):
    name: str
    driver: int
    capability: float | None
    """CUDA's compute capability."""


@cache
def describe_gpus() -> list[Gpu]:
    """The visible cards, as far as nvidia-smi tells of them. For a part of a card, all cards are taken."""
    # Drivers before 510 refuse the whole question if it has `compute_cap`.
    for fields in ("uuid,name,driver_version,compute_cap", "uuid,name,driver_version") if has_gpu() else ():
        query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
        listing = subprocess.run(query, capture_output=True, text=True, check=False).stdout
        rows = re.findall(r"^(\S+), (.+?), (\d+)[\d.]*(?:, (\d+\.\d+)|, .*)?$", listing, re.MULTILINE)
        if rows := [row for row in rows if row[0].startswith(tuple(visible_gpus()))] or rows:
            return [
                Gpu(name, int(driver), float(level) if level else None) for _, name, driver, level in rows
            ]
    return []


def has_gpu() -> bool:
    return bool(visible_gpus())


def resolve_device(asked: Device) -> Literal["cpu", "gpu"]:
    if asked == "cpu":
        return "cpu"
    if has_gpu():
        return "gpu"
    if asked == "gpu":
        raise UserError(
            f"`device: gpu` is set, but nvidia-smi finds no GPU on {platform.node()}. Use `cpu` or `auto`."
        )
    return "cpu"


def describe_machine() -> dict[str, str]:
    return {"host": platform.node(), "platform": platform_name(), "processor": _processor()}


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor()


def keep_freed_memory() -> None:
    """Else glibc hands each block's arrays back to the kernel, and faulting them in again doubles the time.

    It keeps twice the largest piece that was ever freed. This one is never touched, so it takes no memory.
    """
    bytes(16 << 20)
