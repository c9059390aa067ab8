"""The tests' Slurm, as a user and an administrator see it."""

import os
import re
import signal
import time
from contextlib import suppress

import psutil

from tests.clusters import slurm

# The profile asks less often than a test can wait for.
PROFILE = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", "1"]
PROFILE += ["--seconds-between-status-checks", "1"]
TWO_CARDS = "#!/bin/sh\necho 'GPU 0: Toy (UUID: GPU-aaaa)'\necho 'GPU 1: Toy (UUID: GPU-bbbb)'\n"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self._earlier = {*self.ask("squeue", "-h", "-t", "all", "-o", "%i").split()}
        self._drivers, self._frozen = [], set()

    def ask(self, *command):
        return slurm.ask(self.folder, *command)

    def jobs(self):
        """This test's own, in order, each as `scontrol` shows it."""
        numbers = {*self.ask("squeue", "-h", "-t", "all", "-o", "%i").split()} - self._earlier
        shown = (self.ask("scontrol", "-o", "show", "job", number) for number in sorted(numbers, key=int))
        return [dict(re.findall(r"(\w+)=(\S*)", job)) for job in shown]

    def states(self):
        return [job["JobState"] for job in self.jobs()]

    def start(self, project, *arguments):
        self._drivers.append(project.start(*arguments, *PROFILE))
        return self._drivers[-1]

    def wait_until(self, project, condition):
        deadline = time.monotonic() + 900
        while not (found := condition()):
            assert self._drivers[-1].poll() is None, (project.folder / "started.log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return found

    def finish(self, project):
        status = self._drivers[-1].wait(timeout=1800)
        output = (project.folder / "started.log").read_text()
        assert status == 0, output
        return output

    def freeze_after_a_new_leg(self, project, step):
        """Hold the running job's script still, so that it outlasts anything. Slurm wakes it to end it."""
        before = {*project.results.glob(f"checkpoints/{step}/*/step-*")}
        staging = str(project.results / ".staging" / step.replace("/", "="))

        def scripts():
            running = psutil.process_iter(["cmdline"])
            return [
                each
                for each in running
                if staging in (each.info["cmdline"] or ()) and each not in self._frozen
            ]

        script = self.wait_until(project, scripts)[0]
        self.wait_until(project, lambda: {*project.results.glob(f"checkpoints/{step}/*/step-*")} - before)
        self.wait_until(project, lambda: list(project.results.glob(f"checkpoints/{step}/*/pending")))
        script.suspend()
        self._frozen.add(script)
        return self.jobs()[-1]["JobId"]

    def close(self):
        for driver in self._drivers:
            if driver.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(driver.pid, signal.SIGKILL)
                driver.wait()
        if numbers := [job["JobId"] for job in self.jobs()]:
            self.ask("scancel", *numbers)


def program(folder, name, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    (folder / name).chmod(0o755)
    return folder / name


def on_the_cpu(folder, python):
    """An interpreter that notes the stand-in cards that a script sees, and puts it back on the CPU."""
    script = f"""#!/bin/sh
if [ -f "$3/order.json" ]; then
    echo "$CUDA_VISIBLE_DEVICES" >> {folder}/seen
    sed -i 's/"device": "gpu"/"device": "cpu"/' "$3/order.json"
fi
exec {python} "$@"
"""
    return program(folder, "python", script)
