"""A disk that is full or read-only: a plain message, and then an unbroken run's bytes."""

import errno
import os
import shutil

import pytest

from corpusmill.core.errors import DiskFault, UserError
from corpusmill.core.io import disks
from corpusmill.core.io.files import commit
from corpusmill.core.steps.attempts import Attempts
from corpusmill.core.steps.job_specs import JobSpec
from corpusmill.core.steps.step import Results
from corpusmill.corpora.audio.commands import Command, with_commands_run
from corpusmill.corpora.records import Record
from tests.project import Project
from tests.runs.outcomes import assert_plain, raw_state, results_of
from tests.runs.small_disk import files_up_to, small_disk

TEACHER = "translation/m/teacher-0"


def with_noise(folder):
    project = Project(folder)
    project.write("data/noise.txt", "".join(f"{os.urandom(30).hex()}\n" for _ in range(20_000)))
    project.config["corpora"]["noise"] = {"format": "lines", "path": "data/noise.txt"}
    return project


def test_a_read_only_or_full_disk_stops_a_run_plainly_and_is_then_forgotten(tmp_path):
    project = with_noise(tmp_path / "broken")
    unbroken = Project(shutil.copytree(project.folder, tmp_path / "unbroken"))
    unbroken.config, raw = project.config, raw_state(project)
    unbroken.build("corpora/noise")
    with small_disk(project) as disk:
        disk.mount_results("ro")
        assert_plain(disk.run("data").stdout, "Read-only file system. Make it writable")
        disk.mount_results("rw")
        for kilobytes, writer in ((0, "Error"), (400, "Error in corpora/noise")):
            disk.leave(kilobytes)
            done = disk.run("data")
            assert done.returncode == 1
            assert_plain(done.stdout, f"{writer}: Cannot write to ")
            assert "No space left on device. Free some space" in done.stdout
            assert not list(project.results.glob("corpora/*/*"))
        disk.leave()
        assert disk.run("data").returncode == 0
        assert results_of(project).items() > results_of(unbroken).items() > set()
    assert raw_state(project) == raw


def test_marians_own_writer_is_understood_and_its_half_is_not_kept(frameworks, prepared, tmp_path):
    project = Project(tmp_path, "translation").take_data(prepared)
    project.model("translation").update(dim=128, ffn_dim=256, steps=1)  # Its weights outweigh all else.
    with files_up_to(1_000_000), pytest.raises(DiskFault, match=r"Cannot write to .*marian: the disk is"):
        project.build(f"{TEACHER}/train")
    assert not list(project.results.rglob("step-*"))


def test_a_command_that_cannot_write_its_audio_drops_no_record(tmp_path):
    record = Record("wav.scp:1", {"command": Command("wav.scp:1", "head -c 9000 /dev/zero", ".", [])})
    with files_up_to(8000), pytest.raises(DiskFault, match="File too large"):
        list(with_commands_run([record], tmp_path))


def caused(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (OSError(errno.EDQUOT, "any words", "a/b"), "Cannot write to a/b: Disk quota exceeded. Free"),
        (RuntimeError("I/O error: No space left on device (os error 28)"), "Cannot write to here: No space"),
        (
            caused(UserError("Check the network."), OSError(errno.ENOSPC, "")),
            "Cannot write to here: No space",
        ),
        (PermissionError(errno.EACCES, "Permission denied", "a"), "Cannot use a: Permission denied. Check"),
        (UserError("a.tsv:1: No space left on device"), "a.tsv:1: No space"),
    ],
)
def test_a_disks_fault_is_known_in_any_librarys_error_but_not_in_a_quoted_line(error, told):
    assert disks.explain(error, "here").startswith(told)


@pytest.mark.parametrize(("error", "verdict"), [(DiskFault("full"), None), (UserError("bad"), "bad")])
def test_a_full_disk_is_worth_another_attempt(tmp_path, error, verdict):
    attempts = Attempts(Results(tmp_path), "step", "run")
    with pytest.raises(UserError), attempts.recorded(JobSpec("run", 1, True, True, "cpu", 1, 1, None, {})):
        raise error
    assert attempts.verdict(1, trains=True) == verdict
    assert Attempts(Results(tmp_path), "step", "next run").verdict(0, trains=True) is None


def test_a_result_is_published_onto_another_disk(project):
    made = project.write("staged/best/weights", "new").parent
    with small_disk(project):
        (project.results / "best").mkdir()
        (project.results / "best/stale").touch()
        commit(made, project.results / "best")
        assert [file.name for file in sorted(project.results.rglob("*"))] == ["best", "weights"]
        assert (project.results / "best/weights").read_text() == "new"
