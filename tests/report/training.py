"""A results folder with one training step, which costs no framework's start-up."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import write_json, write_text
from corpusmill.core.steps.step import Results, Step
from corpusmill.workflow.config.loading import resolved_text
from corpusmill.workflow.config.model import Config

PROBE = str(Path(__file__).with_name("probe_trainer.py"))
STEP = "speech/m/train"
# So that Weights & Biases contacts nobody, and writes nothing outside the test's folder.
OFFLINE = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
HOMES = ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR")


class Training:
    def __init__(self, root, wandb=None):
        self.results = Results(root)
        self.variables = os.environ | OFFLINE | dict.fromkeys(HOMES, str(root.parent / "wandb-home"))
        write_text(root / "config.resolved.yaml", resolved_text(Config(wandb=wandb)))
        self.plan(steps=30)

    def plan(self, script=PROBE, **settings):
        settings = {"seed": 1, "leg_steps": 10} | settings
        step = Step(STEP, script, 1, {"best": "speech/m/best"}, settings=settings, stage="train")
        write_json(self.results.plan(STEP), step.plan(DigestCache(self.results.root)))

    @property
    def command(self):
        return [sys.executable, "-m", "corpusmill.core.launch", self.results.plan(STEP), "--threads", "1"]

    def finish(self):
        done = subprocess.run(self.command, env=self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    @contextmanager
    def halted(self, step):
        """The trainer has made every update before `step`, and is killed on leaving."""
        variables = self.variables | {"HALT_AT": str(step)}
        self._process = subprocess.Popen(self.command, env=variables, start_new_session=True)
        try:
            self.wait_for("checkpoints/**/metrics.jsonl", f'"step": {step - 1},'.encode())
            yield
        finally:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def wait_for(self, pattern, content=b"", times=1):
        deadline = time.monotonic() + 300
        while not any(file.read_bytes().count(content) >= times for file in self.results.root.glob(pattern)):
            assert self._process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.1)
