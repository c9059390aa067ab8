"""A user's project folder, as the tests set it up and drive it."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

import yaml

from corpusmill.core.environments.pip_settings import pip_settings, uv_variables
from corpusmill.core.environments.software import interpreter
from corpusmill.core.io.compression import read_blocks
from corpusmill.core.io.digests import DigestCache, digest_files
from corpusmill.core.launch import run_step
from corpusmill.core.scoring.scores import read_scores
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.building import build

CHECKOUT = Path(__file__).resolve().parents[1]
DEMO = CHECKOUT / "demo" / "data"
BIN = Path(sys.executable).parent
TINY = {file.parent.name: yaml.safe_load(file.read_text()) for file in CHECKOUT.glob("tests/*/tiny.yaml")}
TRAINERS = {
    "translation": "translation/m/teacher-0",
    "speech": "speech/m",
    "pretraining": "pretraining/m",
    "tasks": "tasks/m",
}


def demo_lines(name, count):
    return b"".join(read_blocks(DEMO / name)).splitlines(keepends=True)[:count]


class Project:
    def __init__(self, folder, *families):
        """With a tiny model `m` in each of `families`, on the first records of the demo's corpora."""
        self.folder = folder
        self.results = folder / "results"
        self.config = {"corpora": {}}
        folder.mkdir(parents=True, exist_ok=True)
        for family in families:
            model = deepcopy(TINY[family])
            self.config[family] = {"m": model}
            for corpus, split in zip((*model["train"], model["dev"], *model["test"]), SIZES, strict=True):
                self.config["corpora"][corpus] = CORPORA[family](self, split)

    def model(self, family):
        return self.config[family]["m"]

    def take_data(self, prepared):
        """The finished data steps of its corpora and families, which it need then not run."""
        own = {*self.config, *self.config["corpora"]}
        others = {*prepared.config, *prepared.config["corpora"]} - own
        ignored = shutil.ignore_patterns(*others, *(f"{name}.json" for name in others))
        shutil.copytree(prepared.results, self.results, ignore=ignored, dirs_exist_ok=True)
        return self

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def save_config(self):
        self.write("config.yaml", yaml.safe_dump(self.config, allow_unicode=True, sort_keys=False))

    def command(self, *arguments, program="corpusmill", succeeds=True, env=None, timeout=1800):
        self.save_config()
        done = subprocess.run(
            [BIN / program, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done

    def run(self, *arguments, **options):
        return self.command("run", *arguments, "--cores", "2", **options)

    def start(self, *arguments):
        """The same command as `run`, in the background and in a process group of its own."""
        self.save_config()
        with (self.folder / "started.log").open("w") as log:
            command = [BIN / "corpusmill", "run", *arguments, "--cores", "2"]
            # A shell that runs the tests in the background has Ctrl-C ignored, and that is inherited.
            hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            return subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True, preexec_fn=hear
            )

    def wait_for(self, process, pattern):
        deadline = time.monotonic() + 900
        while not list(self.results.glob(pattern)):
            assert process.poll() is None, (self.folder / "started.log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def build(self, *steps):
        """Run steps and their ancestors through the launcher, without Snakemake's start-up."""
        self.save_config()
        with chdir(self.folder):
            config = load_config([])
            graph = Graph(config)
            build(graph, config.folder, [graph.steps[name] for name in steps])

    def probe(self, name, script):
        """Run a script of the tests with a step's settings and inputs, and return the JSON that it writes."""
        self.save_config()
        with chdir(self.folder):
            config = load_config([])
            graph = Graph(config)
            step = graph.steps[name]
            build(graph, config.folder, [each for each in graph.with_ancestors([step]) if each is not step])
            step = replace(step, name="probe", script=str(CHECKOUT / script), outputs={"seen": "seen.json"})
            run_step(step.plan(DigestCache(self.results)), config.folder, step.workers)
        return self.json("seen.json")

    def build_data(self):
        self.save_config()
        with chdir(self.folder):
            steps = Graph(load_config([])).target("data")
        self.build(*(step.name for step in steps))

    def json(self, path):
        return json.loads((self.results / path).read_text())

    def rows(self, path):
        return [json.loads(line) for line in (self.results / path).read_bytes().splitlines()]

    def receipt(self, step):
        return self.json(f"receipts/{step}.json")

    def digests(self, path):
        digests = digest_files(self.results / path)
        assert digests
        return digests

    def scores(self, table="scores.tsv"):
        return read_scores(self.results / table)

    def steps_run_by(self, *arguments, **options):
        """The steps whose receipts the command wrote."""
        before = self.receipt_states()
        self.said = self.run(*arguments, **options).stderr
        return self.steps_run_since(before)

    def receipt_states(self):
        """Snakemake touches the receipt of a step that it finds done, so times would not tell."""
        receipts = self.results / "receipts"
        return {
            str(path.relative_to(receipts)).removesuffix(".json"): (path.stat().st_ino, path.read_bytes())
            for path in receipts.rglob("*.json")
        }

    def steps_run_since(self, before):
        return {step for step, state in self.receipt_states().items() if before.get(step) != state}


def in_environment(environment, program, *arguments, device="cpu"):
    """Run a program with a framework's own interpreter, and return the JSON on its last line."""
    python = interpreter(environment, device).python
    done = subprocess.run(
        [python, "-P", program, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(CHECKOUT / "src")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def uv(*arguments):
    subprocess.run(
        [sys.executable, "-m", "uv", "--quiet", *arguments], env=uv_variables(pip_settings()), check=True
    )


SIZES = {"train": 200, "dev": 20, "test": 20}


def _pairs(project, split):
    for language in ("en", "de"):
        # Past the demo's planted faults.
        lines = demo_lines(f"pairs.{split}.{language}.zst", 30 + SIZES[split])[30:]
        project.write(f"data/{split}.{language}", b"".join(lines))
    return {"format": "parallel", "path": {"en": f"data/{split}.en", "de": f"data/{split}.de"}}


def _utterances(project, split):
    lines = demo_lines(f"digits.{split}.jsonl", min(SIZES[split], 50))
    audio = json.loads(lines[0])["audio_filepath"]
    project.write(f"data/{audio}", (DEMO / audio).read_bytes())
    project.write(f"data/{split}.jsonl", b"".join(lines))
    return {"format": "nemo", "path": f"data/{split}.jsonl"}


def _documents(project, split):
    text = b"".join(demo_lines(f"stories.{split}.txt.gz", 2 * SIZES[split]))
    project.write(f"data/{split}.txt.gz", gzip.compress(text, mtime=0))
    return {"format": "text", "path": f"data/{split}.txt.gz"}


def _examples(project, split):
    project.write(f"data/{split}.tsv", b"".join(demo_lines(f"nli.{split}.tsv.gz", 1 + SIZES[split])))
    return {"format": "mnli", "path": f"data/{split}.tsv"}


CORPORA = {"translation": _pairs, "speech": _utterances, "pretraining": _documents, "tasks": _examples}
