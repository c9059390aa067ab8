"""Disks that run out: a limit on files, and a small tmpfs that only one project's commands can see."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.project import BIN

MOUNT = """
mkdir -p disk results .snakemake && mount -t tmpfs -o size=64m tmpfs disk && mkdir disk/results disk/own &&
cp -a results/. disk/results && mount --bind disk/results results && mount --bind disk/own .snakemake &&
echo mounted && read -r _
"""


class SmallDisk:
    def __init__(self, project, holder):
        self._project = project
        self._inside = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials", "--wd"]
        folder = Path(f"/proc/{holder.pid}/cwd")
        self._ballast, project.results = folder / "disk/ballast", folder / "results"

    def leave(self, kilobytes=None):
        """Fill the disk up to that much. By default, free it."""
        with self._ballast.open("ab") as ballast:
            room = os.fstat(ballast.fileno()).st_size + shutil.disk_usage(self._ballast).free
            size = 0 if kilobytes is None else max(room - 1024 * kilobytes, 0)
            ballast.truncate(min(size, os.fstat(ballast.fileno()).st_size))
            if size:
                os.posix_fallocate(ballast.fileno(), 0, size)

    def mount_results(self, mode):
        subprocess.run([*self._inside, "mount", "-o", f"remount,bind,{mode}", "results"], check=True)

    def command(self, *arguments):
        self._project.save_config()
        command = [*self._inside, BIN / "corpusmill", *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, *arguments):
        return self.command("run", *arguments, "--cores", "2")


@contextmanager
def files_up_to(size):
    """For this process and those that it starts."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def small_disk(project):
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("there is no unshare here")
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", MOUNT]
    results = project.results
    with subprocess.Popen(command, cwd=project.folder, stdin=-1, stdout=-1, text=True) as holder:
        if holder.stdout.readline() != "mounted\n":
            pytest.skip("a private mount is not allowed here")
        try:
            yield SmallDisk(project, holder)
        finally:
            project.results = results
