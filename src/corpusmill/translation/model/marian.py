"""Running Marian: pymarian, or a site's own build."""

import os
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from corpusmill.core.errors import Crash, UserError
from corpusmill.core.io import disks
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.processes import describe_exit, die_with_parent
from corpusmill.translation.roles import Runtime

PROGRAMS = {"train": "marian", "decode": "marian-decoder", "score": "marian-scorer", "convert": "marian-conv"}


def program(marian_dir: str, command: str) -> Path:
    return Path(marian_dir).expanduser().absolute() / PROGRAMS[command]


def check_build(marian_dir: str | None, commands: Sequence[str], key: str) -> None:
    for path in (program(marian_dir, command) for command in commands if marian_dir):
        if not (path.is_file() and os.access(path, os.X_OK)):
            raise UserError(
                f"{key}: {marian_dir} has no program {path.name}. Name the folder Marian was built in."
            )


@dataclass(frozen=True)
class Marian:
    runtime: Runtime
    on_gpu: bool
    threads: int
    python: Path = Path(sys.executable)
    """One that has pymarian."""
    echo: bool = True
    """Whether Marian's log is copied to standard output."""

    @classmethod
    def of(cls, job: Job) -> Self:
        runtime = job.settings(Runtime)
        # The launcher shows a job only the cards that are its own.
        own = runtime.model_copy(update={"gpus": list(range(len(runtime.gpus)))})
        return cls(own, job.on_gpu, job.threads)

    @property
    def devices(self) -> dict[str, Any]:
        # Marian aborts where it has neither a GPU nor `cpu-threads`.
        return {"devices": self.runtime.gpus or [0]} if self.on_gpu else {"cpu-threads": self.threads}

    def run(self, command: str, options: Mapping[str, Any], folder: Path, stdin: Path) -> Iterator[str]:
        """Run in `folder`, so that no absolute path reaches a model, and yield the lines of Marian's log."""
        (folder / "options.yml").write_text(yaml.safe_dump({**options, **self.devices}), encoding="utf-8")
        return self._log(command, ["--config", "options.yml"], folder, stdin)

    def convert(self, arguments: Sequence[str], folder: Path) -> None:
        deque(self._log("convert", arguments, folder, Path(os.devnull)), maxlen=0)

    def _log(self, command: str, arguments: Sequence[str], folder: Path, stdin: Path) -> Iterator[str]:
        build = self.runtime.marian_dir
        start = [str(program(build, command))] if build else [str(self.python), "-m", "pymarian", command]
        with (
            stdin.open("rb") as source,
            subprocess.Popen(
                [*start, *arguments],
                cwd=folder,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                preexec_fn=die_with_parent,
            ) as marian,
        ):
            assert marian.stdout is not None
            errors = []
            try:
                for line in marian.stdout:
                    if "[config]" in line:
                        continue
                    if self.echo:
                        print(line, end="")
                    if "Error: " in line:
                        errors.append(line.partition("Error: ")[2].strip())
                    yield line
                marian.wait()
            finally:
                marian.kill()
        if marian.returncode and any("error saving to file" in error for error in errors):
            raise disks.unexplained(folder)  # Marian gives no cause, and has deleted what it wrote.
        if marian.returncode:
            raise _failure(marian.returncode, errors[0] if errors else "")


def _failure(status: int, error: str) -> UserError:
    message = f"Marian {describe_exit(status)}. {error}".strip()
    if status == -signal.SIGKILL:
        return Crash(message, status)
    if re.match(r"(Curand|Cublas|CUDA) error", error) and "out of memory" not in error:
        message += "\nIt cannot use this GPU. Update the driver, or set `device: cpu`."
    return UserError(message)
