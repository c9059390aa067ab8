"""The key under which costly work is kept: a digest of all that its result depends on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from corpusmill.core.io.compression import read_blocks
from corpusmill.core.io.digests import digest_blocks, digest_value
from corpusmill.core.io.files import write_text
from corpusmill.core.steps.step import Plan, Results

HOW_FAR = ("steps", "epochs", "patience")
# These say how far, where and in how much memory a job runs, not which job it is.
OUTSIDE_THE_KEY = (*HOW_FAR, "device", "workspace", "gpus", "marian_dir", "eval_micro_batch_size")


def key_of(plan: Plan, input_digests: Mapping[str, Sequence[str]], results: Results) -> str:
    settings = {name: value for name, value in plan["settings"].items() if name not in OUTSIDE_THE_KEY}
    inputs = {name: [_first_digest(results, each) for each in found] for name, found in input_digests.items()}
    raw = {name: [file["sha256"] for file in files] for name, files in plan["raw"].items()}
    spread = [plan["workers"]] if plan.get("workers", 1) > 1 else []
    return digest_value([plan["revision"], settings, inputs, raw, *spread])[:16]


def kept_elsewhere(results: Results, step: str, pattern: str) -> list[Path]:
    """Whatever matches among the checkpoints of all steps like this one, its own first."""
    alike = "*/" * len(step.split("/"))
    found = sorted(results.checkpoints("").glob(alike + pattern))
    return sorted(found, key=lambda path: not path.is_relative_to(results.checkpoints(step)))


def remember_content(results: Results, path: str, digest: str) -> None:
    """From now on this compressed file counts in keys as the first one that held the same.

    So another compressor's bytes retrain nothing, and the keys that earlier releases made still hold.
    """
    content = digest_blocks(read_blocks(results.root / path))
    first = _read(_note(results, content)) or digest
    for name in (content, digest):
        write_text(_note(results, name), first)


def is_remembered(results: Results, digest: str) -> bool:
    return _read(_note(results, digest)) is not None


def _first_digest(results: Results, digest: str) -> str:
    return _read(_note(results, digest)) or digest


def _note(results: Results, digest: str) -> Path:
    return results.root / "plans" / ".contents" / digest


def _read(note: Path) -> str | None:
    return note.read_text(encoding="ascii", errors="replace") if note.exists() else None
