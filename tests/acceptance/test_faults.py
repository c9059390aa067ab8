"""Whole runs of all four tiny families, broken again and again, against an unbroken run's bytes."""

import os
import random
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.project import TRAINERS, Project
from tests.runs.outcomes import assert_plain, raw_state, results_of
from tests.runs.small_disk import small_disk

pytestmark = pytest.mark.acceptance
SEED = 9
COMMITTED = re.compile(r"\[(\S+)\] leg (\d+) committed")


def assert_unbroken(project, trained, outputs, raw):
    legs = COMMITTED.findall("".join(outputs))
    print(f"\n{len(outputs) - 1} broken runs; {len(legs)} legs were reported as committed")
    assert len(legs) == len(set(legs)), "A committed leg was trained again."
    assert results_of(project) == results_of(trained)
    assert raw_state(project) == raw


def break_at_random(project, strike):
    """Until a run ends by itself. Returns what each printed."""
    chance, outputs, log = random.Random(SEED), [], project.folder / "started.log"
    while True:
        run = project.start()
        try:
            # Below a second, Python itself is still starting. Later runs get longer, so that all end.
            with suppress(subprocess.TimeoutExpired):
                run.wait(timeout=1 + chance.uniform(0, 10 + 2 * len(outputs)))
            if is_struck := run.poll() is None:
                strike(run, chance)
            status = run.wait(timeout=120)
        finally:
            run.kill()
        outputs.append(log.read_text())
        assert "Traceback" not in outputs[-1], outputs[-1]
        if status == 0:
            return outputs
        assert is_struck, outputs[-1]


def kill(run, chance):
    chance.choice([os.kill, os.killpg])(run.pid, signal.SIGKILL)


def interrupt(run, chance):
    os.killpg(run.pid, signal.SIGINT)


@pytest.mark.parametrize("strike", [kill, interrupt])
def test_signals_at_random_moments_change_no_byte(trained, tmp_path, strike):
    project = Project(tmp_path, *TRAINERS)
    raw = raw_state(project)
    outputs = break_at_random(project, strike)
    assert len(outputs) > 3
    for output in outputs[:-1] if strike is interrupt else ():
        assert "Interrupted" in output.splitlines()[-1], output
    assert_unbroken(project, trained, outputs, raw)
    project.command("audit", "verify")


def test_a_disk_that_fills_again_and_again_changes_no_byte(trained, tmp_path):
    project = Project(tmp_path, *TRAINERS)
    chance, outputs, raw = random.Random(SEED), [], raw_state(project)
    with small_disk(project) as disk:
        while True:
            disk.leave(chance.randrange(200, 700 + 100 * len(outputs)))
            outputs.append((done := disk.run()).stdout)
            if done.returncode == 0:
                break
            assert_plain(done.stdout, "Free some space")
        print("Met by:", *sorted(set(re.findall(r"^Error in (\S+):", "".join(outputs), re.MULTILINE))))
        assert len(outputs) > 3
        assert_unbroken(project, trained, outputs, raw)
        assert disk.command("audit", "verify").returncode == 0
