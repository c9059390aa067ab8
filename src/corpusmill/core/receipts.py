"""Receipts: what a step read, wrote and ran on."""

import resource
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from corpusmill.core.digests import describe, digest_file, digest_value
from corpusmill.core.environments import Lock
from corpusmill.core.files import read_versioned, write_json
from corpusmill.core.home import PACKAGE, WORKFLOW
from corpusmill.core.machine import describe_machine

RECEIPT_VERSION = 1
# The driver may have been installed without its lock, so the libraries that shape data are named.
DATA_LIBRARIES = ("jiwer", "numpy", "pycld2", "sacrebleu", "sentencepiece", "soundfile", "soxr", "tokenizers")


def source_digest() -> str:
    return digest_value(
        {
            f"{folder.name}/{file.relative_to(folder)}": digest_file(file)
            for folder in (PACKAGE, WORKFLOW / "scripts")
            for file in folder.rglob("*.py")
            if "_workflow" not in file.relative_to(folder).parts
        }
    )


def ran_on(environment: str | None, lock: Lock | None, threads: int, device: str) -> dict[str, Any]:
    software: dict[str, Any]
    if lock:
        software = {"lock": {"name": lock.name, "sha256": digest_file(lock.file)}}
    elif environment:
        software = {"site_environment": environment}
    else:
        software = {"packages": {name: metadata.version(name) for name in DATA_LIBRARIES}}
    return {
        **software,
        "corpusmill": metadata.version("corpusmill"),
        "source": source_digest(),
        "threads": threads,
        "device": device,
        "machine": describe_machine(),
    }


def entry(folder: Path, path: str) -> dict[str, Any]:
    return {"path": path, **describe(folder / path)}


def usage(seconds: float) -> dict[str, float]:
    """Time and memory of this process's finished children."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "seconds": round(seconds, 2),
        "cpu_seconds": round(used.ru_utime + used.ru_stime, 2),
        "peak_memory_mb": round(used.ru_maxrss * unit / 1e6),
    }


def write_receipt(path: Path, receipt: dict[str, Any]) -> None:
    write_json(path, {"format_version": RECEIPT_VERSION, **receipt})


def read_receipt(path: Path) -> dict[str, Any] | None:
    """None where the step has not finished, or its receipt is damaged."""
    try:
        return read_versioned(path, RECEIPT_VERSION)
    except (FileNotFoundError, ValueError, KeyError):
        return None
