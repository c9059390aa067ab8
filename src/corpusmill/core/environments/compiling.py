"""What it takes to compile Horovod, which has no wheels, inside its environment."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_text

# TensorFlow's own. Horovod's kernels are loaded into its process, and must not need a newer driver.
CUDA_VERSION = "12"
TOOLKITS = Path("/usr/local")
INSTALL_COMPILER = (
    "Install them with `xcode-select --install`, and libuv with `brew install libuv pkg-config`"
    if sys.platform == "darwin"
    else "Install them with `sudo apt install g++ make` or `sudo dnf install gcc-c++ make`, or load your "
    "cluster's GCC module"
)


def check_tools(for_gpu: bool) -> None:
    compilers = os.environ.get("CXX", "").split()[:1] or ["c++", "g++", "clang++"]
    missing = [] if any(map(shutil.which, compilers)) else [f"a C++ compiler ({compilers[0]})"]
    missing += [] if shutil.which("make") else ["make"]
    if missing:
        raise UserError(
            f"Pretraining with `workers` above 1 compiles Horovod, once. That needs g++ and make, and this "
            f"machine lacks {' and '.join(missing)}. {INSTALL_COMPILER}. Or set `workers: 1`."
        )
    if for_gpu:
        cuda_home()


def cuda_home() -> Path:
    """The toolkit that HOROVOD_CUDA_HOME names, or else the first suitable one in the usual places."""
    if named := os.environ.get("HOROVOD_CUDA_HOME"):
        places = [f"{named}/bin/nvcc"]
    else:
        places = ["nvcc", f"{os.environ.get('CUDA_HOME', '')}/bin/nvcc"]
        places += sorted(map(str, TOOLKITS.glob("cuda*/bin/nvcc")))
    others = []
    for nvcc in dict.fromkeys(Path(found).resolve() for found in map(shutil.which, places) if found):
        said = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False).stdout
        release = re.search(r"release (\d+)[\d.]*", said)
        if release and release[1] == CUDA_VERSION:
            return nvcc.parents[1]
        others.append(f"{nvcc} is {release[0] if release else 'of no known release'}")
    raise UserError(
        f"Compiling Horovod for GPUs needs the nvcc of CUDA {CUDA_VERSION}, and "
        f"{', '.join(others) or f'there is no {places[0]}'}. Load your cluster's module for CUDA "
        f"{CUDA_VERSION}, or install that toolkit and set HOROVOD_CUDA_HOME to it. Or set `workers: 1`."
    )


def horovod_variables(folder: Path, for_gpu: bool) -> dict[str, str]:
    """For a build in the venv at `folder`."""
    # Horovod asks for debugging symbols, which take a third of the time.
    flags = 'set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -DNDEBUG" CACHE STRING "")\n'
    write_text(folder / "toolchain.cmake", flags)
    # uv builds every lock's wheel in one source folder, where CMake would remember the last venv.
    write_text(folder / "setup.cfg", f"[build]\nbuild_base = {str(folder / 'build').replace('%', '%%')}\n")
    variables = {
        "DIST_EXTRA_CONFIG": str(folder / "setup.cfg"),
        **{f"HOROVOD_WITH_{part}": "1" for part in ("TENSORFLOW", "GLOO")},
        **{f"HOROVOD_WITHOUT_{part}": "1" for part in ("MPI", "PYTORCH", "MXNET", "NVTX")},
        "HOROVOD_CMAKE": str(folder / "bin" / "cmake"),
        "CMAKE_TOOLCHAIN_FILE": str(folder / "toolchain.cmake"),
        "MAKEFLAGS": os.environ.get("MAKEFLAGS") or f"-j{min(8, os.cpu_count() or 1)}",
    }
    if not for_gpu:
        return variables
    # The lock brings NCCL, but not under the name that a linker looks for.
    nccl, links = nccl_folder(folder), folder / "nccl"
    links.mkdir(exist_ok=True)
    (links / "libnccl.so").symlink_to(nccl / "lib" / "libnccl.so.2")
    home = cuda_home()
    return variables | {
        # Horovod compiles with the first, and asks the nvcc on PATH which cards to compile for.
        "HOROVOD_CUDA_HOME": str(home),
        "PATH": os.pathsep.join([str(home / "bin"), os.environ.get("PATH", os.defpath)]),
        "HOROVOD_GPU_OPERATIONS": "NCCL",
        "HOROVOD_NCCL_LINK": "SHARED",
        "HOROVOD_NCCL_INCLUDE": str(nccl / "include"),
        "HOROVOD_NCCL_LIB": str(links),
    }


def nccl_folder(folder: Path) -> Path:
    return folder / "lib" / "python3.11" / "site-packages" / "nvidia" / "nccl"
