"""Running Marian: pymarian, or a site's own build."""

import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.io import disks
from corpusmill.core.machine import visible_gpus
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.processes import die_with_parent
from corpusmill.translation.model.faults import failure
from corpusmill.translation.roles import Runtime

PROGRAMS = {"train": "marian", "decode": "marian-decoder", "score": "marian-scorer", "convert": "marian-conv"}
FIRST_WITH_TENSOR_CORES = 7.0
CAUSE = re.compile(r"(?:Error|what\(\)): (.*)")

Input = Path | Iterable[bytes]
"""A file, or text that is made while Marian reads it and need not end."""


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
        # The launcher shows a job only the cards that are its own, which a scheduler may have made more.
        own = runtime.model_copy(update={"gpus": list(range(len(visible_gpus()) if job.on_gpu else 0))})
        return cls(own, job.on_gpu, job.threads)

    @property
    def gpus(self) -> list[int]:
        return (self.runtime.gpus or [0]) if self.on_gpu else []

    @property
    def devices(self) -> dict[str, Any]:
        # Marian aborts where it has neither a GPU nor `cpu-threads`.
        return {"devices": self.gpus} if self.on_gpu else {"cpu-threads": self.threads}

    def has_tensor_cores(self) -> bool:
        """On all its cards. Older ones are slower in float16, and older drivers do not tell."""
        if not self.on_gpu:
            return False
        query = ["nvidia-smi", "--query-gpu=uuid,compute_cap", "--format=csv,noheader"]
        rows = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
        capabilities = dict(row.partition(", ")[::2] for row in rows)
        try:
            own = (capabilities[visible_gpus()[number]] for number in self.gpus)
            return min(map(float, own)) >= FIRST_WITH_TENSOR_CORES
        except (LookupError, ValueError):
            return False

    def run(self, command: str, options: Mapping[str, Any], folder: Path, stdin: Input) -> Iterator[str]:
        """Run in `folder`, so that no absolute path reaches a model, and yield the lines of Marian's log."""
        (folder / "options.yml").write_text(yaml.safe_dump({**options, **self.devices}), encoding="utf-8")
        return self._log(command, ["--config", "options.yml"], folder, stdin, options)

    def convert(self, arguments: Sequence[str], folder: Path) -> None:
        deque(self._log("convert", arguments, folder, Path(os.devnull), {}), maxlen=0)

    def _log(
        self, command: str, arguments: Sequence[str], folder: Path, stdin: Input, options: Mapping[str, Any]
    ) -> Iterator[str]:
        build = self.runtime.marian_dir
        start = [str(program(build, command))] if build else [str(self.python), "-m", "pymarian", command]
        source, pipe = (os.open(stdin, os.O_RDONLY), -1) if isinstance(stdin, Path) else os.pipe()
        with subprocess.Popen(
            [*start, *arguments],
            cwd=folder,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            preexec_fn=die_with_parent,
        ) as marian:
            os.close(source)
            feeding = (
                None if isinstance(stdin, Path) else ThreadPoolExecutor(1).submit(_feed, marian, pipe, stdin)
            )
            assert marian.stdout is not None
            errors = []
            try:
                for line in marian.stdout:
                    if "[config]" in line:
                        continue
                    if self.echo:
                        print(line, end="")
                    if cause := CAUSE.search(line):
                        errors.append(cause[1].strip())
                    yield line
                marian.wait()
            finally:
                marian.kill()
        if feeding and not errors:
            feeding.result()
        if marian.returncode and any("error saving to file" in error for error in errors):
            raise disks.unexplained(folder)  # Marian gives no cause, and has deleted what it wrote.
        if marian.returncode:
            raise failure(marian.returncode, errors[0] if errors else "", command, options)


def _feed(marian: "subprocess.Popen[str]", pipe: int, texts: Iterable[bytes]) -> None:
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as file:
        try:
            for text in texts:
                file.write(text)
                file.flush()
        except BrokenPipeError:
            raise  # Marian has ended, and its status tells how.
        except BaseException:
            marian.kill()  # It would wait for more, as the feeder's forked processes hold the pipe open.
            raise
