"""Receipts: what a step read, wrote and ran on."""

import json
import resource
import sys
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from corpusmill.core.environments.venvs import Lock
from corpusmill.core.home import PACKAGE, WORKFLOW
from corpusmill.core.io.digests import describe, digest_file, digest_value
from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.core.machine import describe_machine
from corpusmill.core.provenance.redaction import redacted

RECEIPT_VERSION = 1
# The driver may have been installed without its lock, so the libraries that shape data are named.
DATA_LIBRARIES = ("jiwer", "numpy", "pycld2", "sacrebleu", "sentencepiece", "soundfile", "soxr", "tokenizers")
FETCHED = "fetched"
"""The files that a step read from downloads, in the form of a plan's `raw`."""
# These are compared as they stand with later plans and with files. A plan is made without credentials.
VERBATIM = ("plan", "inputs", "outputs", "card", FETCHED)

Receipt = dict[str, Any]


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


def usage(seconds: float) -> dict[str, Any]:
    """Time and memory of this process's finished children."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "ended": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 2),
        "cpu_seconds": round(used.ru_utime + used.ru_stime, 2),
        "peak_memory_mb": round(used.ru_maxrss * unit / 1e6),
    }


def raw_groups(receipt: Receipt) -> dict[str, list[dict[str, str]]]:
    """The `path` and `sha256` of each raw file that the step read, the user's own or fetched."""
    return {**receipt["plan"]["raw"], **receipt.get(FETCHED, {})}


def raw_files(receipt: Receipt) -> list[dict[str, str]]:
    return [file for files in raw_groups(receipt).values() for file in files]


def written_files(receipt: Receipt) -> dict[str, str]:
    """The digest of each file that the step wrote, by its path in the results folder."""
    files: dict[str, str] = {}
    for output in (*receipt["outputs"].values(), *([receipt["card"]] if "card" in receipt else [])):
        if "files" in output:
            files |= {f"{output['path']}/{name}": digest for name, digest in output["files"].items()}
        else:
            files[output["path"]] = output["sha256"]
    return files


def seal(receipt: Receipt) -> str:
    """The digest of all else in it. It shows an edit, and is no signature: anyone can compute it."""
    return digest_value({key: value for key, value in receipt.items() if key != "seal"})


def write_receipt(path: Path, receipt: Receipt) -> None:
    verbatim = {key: receipt[key] for key in VERBATIM if key in receipt}
    rest = redacted({key: value for key, value in receipt.items() if key not in VERBATIM})
    # Sealed as it will be read: JSON turns a number that is a key into text, which sorts otherwise.
    stored = json.loads(json.dumps({"format_version": RECEIPT_VERSION, **rest, **verbatim}))
    write_json(path, stored | {"seal": seal(stored)})


def read_receipt(path: Path) -> Receipt | None:
    """None where the step has not finished, or its receipt is damaged."""
    try:
        return read_versioned(path, RECEIPT_VERSION)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
