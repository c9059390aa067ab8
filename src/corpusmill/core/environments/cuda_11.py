"""What MindSpore needs in order to open its GPU plugin."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from corpusmill.core.home import WORKFLOW

RELEASE = "Cuda compilation tools, release 11."


def mindspore_variables(given: Mapping[str, str]) -> dict[str, str]:
    """`given`, with a CUDA_HOME whose nvcc reports CUDA 11. Without one, MindSpore tries no plugin at all.

    It only asks nvcc for its version, and conda-forge has none so old. So unless the site has that toolkit,
    a script answers, and the plugin loads if the linker finds CUDA 11's libraries.
    """
    variables = {**os.environ, **given}
    if (home := variables.get("CUDA_HOME")) and _is_cuda_11(Path(home)):
        libraries = filter(None, (variables.get("LD_LIBRARY_PATH"), f"{home}/lib64"))
        return {**given, "LD_LIBRARY_PATH": os.pathsep.join(libraries)}
    return {**given, "CUDA_HOME": str(WORKFLOW / "envs" / "cuda-11.6")}


def _is_cuda_11(home: Path) -> bool:
    with suppress(OSError, subprocess.CalledProcessError):
        return RELEASE in subprocess.check_output([home / "bin" / "nvcc", "--version"], text=True)
    return False
