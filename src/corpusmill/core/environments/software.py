"""The interpreter that runs a step: the driver's, a site's own, or that of a locked environment."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from corpusmill.core.environments import venvs
from corpusmill.core.environments.compiling import nccl_folder
from corpusmill.core.environments.cuda_11 import mindspore_variables
from corpusmill.core.errors import UserError
from corpusmill.core.home import WORKFLOW, cache_folder
from corpusmill.core.io.disks import explain

# The most that CUDA allows. At its default, a framework's kernels push each other out.
KERNEL_CACHE_BYTES = 4 << 30


class Software(NamedTuple):
    python: Path
    lock: venvs.Lock | None = None
    variables: Mapping[str, str] = MappingProxyType({})
    """What it needs on top of the launcher's own."""


def conda_file(environment: str, device: str) -> Path:
    """What conda brings, under `--sdm conda`, for the environment's lock to be installed on."""
    own = WORKFLOW / "envs" / f"{environment}-{device}.yaml"
    return own if own.exists() else WORKFLOW / "envs" / "python.yaml"


def interpreter(
    environment: str | None, device: str, workers: int = 1, conda: bool = False, queued: bool = False
) -> Software:
    """Builds the environment if need be. With `conda`, on the conda environment that is active."""
    if environment is None:
        return Software(Path(sys.executable))
    is_ours = not venvs.is_the_sites(environment)
    found = _of_lock(environment, device, workers, conda, queued) if is_ours else _of_site(environment)
    if (environment, device) == ("mindspore", "gpu"):
        found = found._replace(variables=mindspore_variables(found.variables))
    return found._replace(variables={**_kernel_cache(), **found.variables}) if device == "gpu" else found


def _kernel_cache() -> dict[str, str]:
    """The driver compiles a framework's kernels for a card newer than they are. This has it done once."""
    ours = {"CUDA_CACHE_PATH": str(cache_folder() / "kernels"), "CUDA_CACHE_MAXSIZE": str(KERNEL_CACHE_BYTES)}
    with suppress(OSError):
        (cache_folder() / "kernels").mkdir(parents=True, exist_ok=True)
    if not os.access(ours["CUDA_CACHE_PATH"], os.W_OK):  # A site may share its environments read-only.
        del ours["CUDA_CACHE_PATH"]
    return {name: os.environ.get(name, value) for name, value in ours.items()}


def _of_lock(environment: str, device: str, workers: int, conda: bool, queued: bool) -> Software:
    if problem := venvs.unavailable(environment):
        raise UserError(problem)
    base = Path(os.environ["CONDA_PREFIX"]) if conda else None
    lock = venvs.choose_lock(environment, device, workers, base, queued)
    libraries = [base / "lib"] if base and device == "gpu" else []
    libraries += [nccl_folder(lock.folder) / "lib"] if lock.has_horovod and lock.for_gpu else []
    path = os.pathsep.join(filter(None, [*map(str, libraries), os.environ.get("LD_LIBRARY_PATH")]))
    return Software(venvs.ensure(lock), lock, {"LD_LIBRARY_PATH": path} if libraries else {})


def _of_site(environment: str) -> Software:
    modules = venvs.site_modules(environment)
    variables = _with_modules(modules) if modules else {}
    path = variables.get("PATH")
    python = venvs.site_python(environment) or shutil.which("python3", path=path)
    if python is None:
        raise UserError(f"The modules {' '.join(modules)} bring no python3. Add one that does.")
    return Software(Path(python), None, variables)


def _with_modules(modules: list[str]) -> dict[str, str]:
    """`module` is a shell function, which a job inherits or else a login shell defines."""
    load = f"module load {shlex.join(modules)} >&2 && printf '\\0' && env -0"
    flags = "-c" if any(name.startswith("BASH_FUNC_module") for name in os.environ) else "-lc"
    loaded = subprocess.run(["bash", flags, load], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if loaded.returncode:
        said = loaded.stderr.decode(errors="replace").strip()
        raise UserError(f"The modules {' '.join(modules)} could not be loaded. Check their names.\n{said}")
    entries = os.fsdecode(loaded.stdout).split("\0")[1:]
    return {name: value for name, _, value in (entry.partition("=") for entry in entries) if name}


if __name__ == "__main__":
    try:
        interpreter(
            sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4] == "conda", sys.argv[5] == "queued"
        )
    except (UserError, OSError) as error:
        sys.exit(f"Error: {explain(error, cache_folder())}")
    except KeyboardInterrupt:
        sys.exit(130)
