"""One Python 3.11 venv per framework, built from its hashed lock on first need."""

import csv
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from corpusmill.core.environments import compiling, cuda
from corpusmill.core.environments.pip_settings import pip_settings, uv_options, uv_variables
from corpusmill.core.errors import Crash, UserError
from corpusmill.core.home import WORKFLOW, cache_folder
from corpusmill.core.io import disks
from corpusmill.core.io.digests import digest_file
from corpusmill.core.io.files import remove
from corpusmill.core.io.own_yaml import read_yaml
from corpusmill.core.machine import platform_name
from corpusmill.core.steps.processes import die_with_parent

READY = "ready"


@dataclass(frozen=True)
class Lock:
    name: str
    download_mb: int
    base: Path | None = None
    """The conda environment whose Python it is installed on."""

    @property
    def file(self) -> Path:
        return WORKFLOW / "envs" / f"{self.name}.lock"

    @property
    def folder(self) -> Path:
        name = f"{self.name}-{platform_name()}-{digest_file(self.file)[:16]}"
        return self.base / "corpusmill" / name if self.base else cache_folder() / "envs" / name

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def has_horovod(self) -> bool:
        return self.name.startswith("horovod")

    @property
    def for_gpu(self) -> bool:
        return self.name.endswith("gpu")

    @property
    def built(self) -> bool:
        # The interpreter is a link, which dangles once the Python behind it is removed.
        return (self.folder / READY).exists() and self.python.exists()


@cache
def _catalogue() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))


def _variable(environment: str) -> str:
    return f"CORPUSMILL_PYTHON_{environment.upper()}"


def site_python(environment: str) -> Path | None:
    """The interpreter that the site has named in place of our own environment."""
    if not (named := os.environ.get(_variable(environment))):
        return None
    if not Path(named).is_file():
        raise UserError(f"{_variable(environment)} is {named}, which does not exist. Correct or unset it.")
    return Path(named).absolute()


def site_modules(environment: str) -> list[str]:
    """The environment modules that the site has named in place of our own environment."""
    return os.environ.get(f"CORPUSMILL_MODULES_{environment.upper()}", "").split()


def is_the_sites(environment: str) -> bool:
    return bool(site_python(environment) or site_modules(environment))


def unavailable(environment: str) -> str | None:
    """Why the environment cannot exist on this platform, and the remedy; None if it can."""
    entry = _catalogue()[environment]
    if is_the_sites(environment) or platform_name() in entry["platforms"]:
        return None
    return (
        f"{entry['title']} has no build for {platform_name()}. Run on {' or '.join(entry['platforms'])}, or "
        f"set {_variable(environment)} to a Python with your own build of what envs/{environment}*.in lists."
    )


def title(environment: str) -> str:
    return str(_catalogue()[environment]["title"])


def trains_exactly_on_gpus(environment: str) -> bool:
    return bool(_catalogue()[environment].get("exact_on_gpus", True))


def cannot_use_gpu(environment: str, cause: str) -> str:
    return (
        f"{title(environment)} cannot use this machine's GPU: {cause}. Set `device: cpu`, or set "
        f"{_variable(environment)} to a Python with a build that suits the card and its driver."
    )


def unsuited(environment: str) -> str | None:
    """Why none of our locks can use this machine's GPU, where that is known without building one."""
    builds = _catalogue()[environment].get("cuda")
    if not builds or is_the_sites(environment) or cuda.suitable(builds, queued=False):
        return None
    return cannot_use_gpu(environment, cuda.why_none(builds))


@cache
def choose_lock(
    environment: str,
    device: str,
    workers: int = 1,
    base: Path | None = None,
    queued: bool = False,
    coming: tuple[Lock, ...] = (),
) -> Lock:
    """The first lock for the device that is built, else the first whose packages can be had here.

    With `queued` the jobs run on other machines. The locks that are `coming` count as built.
    """
    entry = _catalogue()[environment]
    instead, builds = entry.get("with_workers", {}) if workers > 1 else {}, entry.get("cuda", {})

    def named(names: Iterable[str]) -> list[Lock]:
        return [Lock(name := instead.get(each, each), entry["download_mb"][name], base) for each in names]

    locks = named(cuda.suitable(builds, queued) if builds and device == "gpu" else entry[device])
    if not locks:
        raise UserError(cannot_use_gpu(environment, cuda.why_none(builds)))
    for lock in (*locks, *named(builds if device == "cpu" else ())):
        if lock.built or lock in coming:
            return lock
    return next((lock for lock in locks[:-1] if _resolves(lock)), locks[-1])


def ensure(lock: Lock) -> Path:
    """Build the lock's environment unless it exists, and return its interpreter."""
    if lock.built:
        return lock.python
    lock.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock.folder.with_suffix(".lock")):
        if not lock.built:
            _build(lock)
    return lock.python


def _build(lock: Lock) -> None:
    if lock.has_horovod:
        compiling.check_tools(lock.for_gpu)
    print(
        f"Building the {lock.name} environment in {lock.folder}: about {lock.download_mb:,} MB to download."
        + (" Compiling Horovod takes some minutes." if lock.has_horovod else ""),
        file=sys.stderr,
        flush=True,
    )
    remove(lock.folder / READY)  # First, so that a kill leaves no half that passes for whole.
    remove(lock.folder)
    made = _uv("venv", "--no-project", "--python", _python_311(lock), str(lock.folder))
    if made.returncode:
        raise _no_room(made, lock) or UserError(
            "The frameworks need Python 3.11, and none was found or could be fetched. Install it (for "
            f"instance `uv python install 3.11`) so that python3.11 is on PATH.\n{made.stderr.strip()}"
        )
    # Without bytecode, importing TensorFlow takes nearly three times as long.
    options, variables = ["--compile-bytecode"], {}
    if lock.has_horovod:
        variables = compiling.horovod_variables(lock.folder, lock.for_gpu)
        # uv keeps the wheel that it built. The setting only tells one lock's wheel from another's.
        options += [
            "--no-build-isolation-package=horovod",
            f"--config-settings-package=horovod:for={lock.folder.name}",
        ]
    installed = _install(lock, str(lock.python), *options, **variables)
    if installed.returncode:
        remove(lock.folder)
        raise _no_room(installed, lock) or UserError(
            f"The {lock.name} environment could not be built from {lock.file}. Check the network, the free "
            f"disk space and pip's settings, then run again.\n{installed.stderr.strip()}"
        )
    remove(lock.folder / "build")
    (lock.folder / READY).touch()


def _no_room(done: subprocess.CompletedProcess[str], lock: Lock) -> UserError | None:
    cause = next(filter(done.stderr.__contains__, map(os.strerror, disks.REMEDIES)), None)
    told = (
        f"The {lock.name} environment cannot be written to {lock.folder.parent}, or to uv's cache: {cause}. "
        "Make room there, or set CORPUSMILL_CACHE and UV_CACHE_DIR to another disk, and run again."
    )
    return Crash(told, 1) if cause else None


def refuse_if_damaged(lock: Lock) -> None:
    """Once a step has failed. A purge of scratch space takes files out of a finished environment."""
    if lock.built and (lacking := _lacking(lock)):
        remove(lock.folder / READY)
        raise Crash(
            f"The environment {lock.folder} lacks {lacking}. Run again, and it is built anew. If this comes "
            "back, uv's own cache lacks it too: run `uv cache clean`.",
            1,
        )


def _lacking(lock: Lock) -> str | None:
    """A package of the lock that is not there, or one's file that is missing or empty."""
    site = lock.folder / "lib" / "python3.11" / "site-packages"
    records = {_plain(path.parent.name.partition("-")[0]): path for path in site.glob("*.dist-info/RECORD")}
    # A line with a marker is for some platforms only.
    for name in re.findall(r"^([\w.-]+)==[^;\n]*$", lock.file.read_text(encoding="utf-8"), re.MULTILINE):
        if _plain(name) not in records:
            return f"the package {name}"
    for record in records.values():
        for name, _, size in csv.reader(record.read_text(encoding="utf-8").splitlines()):
            file = site / name
            if (
                size not in ("", "0")
                and file.suffix != ".pyc"
                and not (file.is_file() and file.stat().st_size)
            ):
                return str(name)
    return None


def _plain(package: str) -> str:
    return re.sub(r"[-_.]+", "_", package).lower()


def _resolves(lock: Lock) -> bool:
    nowhere = str(lock.folder.with_suffix(".trial"))
    try:
        return _install(lock, _python_311(lock), "--dry-run", "--target", nowhere).returncode == 0
    finally:
        remove(Path(nowhere))


def _python_311(lock: Lock) -> str:
    if lock.base:
        return str(lock.base / "bin" / "python")
    return sys.executable if sys.version_info[:2] == (3, 11) else "3.11"


def _install(lock: Lock, python: str, *options: str, **variables: str) -> subprocess.CompletedProcess[str]:
    options += tuple(uv_options(pip_settings()))
    locked = ("--require-hashes", "--no-deps", "--requirements", str(lock.file))
    return _uv("pip", "install", *locked, "--python", python, *options, **variables)


def _uv(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "--quiet", *arguments]
    return subprocess.run(
        command,
        env=uv_variables(pip_settings()) | variables,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=die_with_parent,  # Else a killed build would write on, into the next one.
    )
