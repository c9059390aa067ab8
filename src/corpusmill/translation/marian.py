"""Running Marian."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.job import Job
from corpusmill.core.processes import describe_exit, die_with_parent

VOCAB = "vocab.spm"


def device_options(job: Job) -> dict[str, Any]:
    # Marian aborts where it has neither a GPU nor this option.
    return {"devices": [0]} if job.on_gpu else {"cpu-threads": job.threads}


def run_marian(command: str, options: Mapping[str, Any], folder: Path, stdin: Path) -> Iterator[str]:
    """Run in `folder`, so that no absolute path reaches a model, and yield the lines of Marian's log."""
    (folder / "options.yml").write_text(yaml.safe_dump(dict(options)), encoding="utf-8")
    with (
        stdin.open("rb") as source,
        subprocess.Popen(
            [sys.executable, "-m", "pymarian", command, "--config", "options.yml"],
            cwd=folder,
            stdin=source,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            preexec_fn=die_with_parent,
        ) as marian,
    ):
        assert marian.stderr is not None
        errors = []
        try:
            for line in marian.stderr:
                if "[config]" not in line:
                    print(line, end="")
                if "Error: " in line:
                    errors.append(line.partition("Error: ")[2].strip())
                yield line
            marian.wait()
        finally:
            marian.kill()
    if marian.returncode:
        raise UserError(f"Marian {describe_exit(marian.returncode)}. {errors[0] if errors else ''}".strip())
