"""LAMBADA by corpusmill and by lm-eval: the same model, passages, batch size and threads, in float32.

Each side is run on the passages and on only the first few. The difference is its scoring, without start-up.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import snapshot_download

from benchmarks.corpora import real
from benchmarks.peers import Timing, install_peer, timed
from benchmarks.projects import CORPUSMILL, scratch
from benchmarks.ratios import Ratio
from corpusmill.core.environments import venvs
from corpusmill.core.home import WORKFLOW
from corpusmill.core.io.files import remove
from corpusmill.core.machine import describe_machine
from corpusmill.core.model_folders import DESCRIPTIONS, WEIGHTS
from corpusmill.core.scoring.scores import read_scores

FEW = 8
# lm-eval's own task on a local file. Its bootstrap, which ours would be timed against, is left off.
PEER = """
import json, pathlib, sys
import lm_eval, yaml

model, batch_size = sys.argv[1:]
own = pathlib.Path(lm_eval.__file__).parent / "tasks/lambada/lambada_openai.yaml"
data = {"dataset_path": "json", "dataset_name": None, "dataset_kwargs": {"data_files": {"test": "l.jsonl"}}}
task = yaml.safe_load(own.read_text()) | data | {"task": "local"}
found = lm_eval.simple_evaluate(
    "hf", {"pretrained": model, "dtype": "float32"}, tasks=[task], device="cpu",
    batch_size=int(batch_size), bootstrap_iters=0, log_samples=False,
)["results"]["local"]
print(json.dumps([100 * found["acc,none"], found["perplexity,none"]]))
"""

Outcome = tuple[Timing, list[float]]


def ours(folder: Path, model: str, batch_size: int, threads: int) -> Outcome:
    remove(folder / "results")
    flags = "task --task LAMBADA --valid-data l.jsonl --strict-lambada --lambada-split lm-eval --device cpu"
    sizes = f"--eval-micro-batch-size {batch_size} --threads {threads} --cores {threads}"
    command = [str(CORPUSMILL), *flags.split(), *sizes.split()]
    timing = timed([*command, "--model", model], folder, os.environ)
    scores = {score.metric: score.value for score in read_scores(folder / "results/scores.tsv")}
    return timing, [scores["accuracy"], scores["perplexity"]]


def theirs(folder: Path, model: str, batch_size: int, threads: int) -> Outcome:
    lock = venvs.choose_lock("torch", "cpu")
    requirements = WORKFLOW / "envs" / f"{lock.name}.lock", Path(__file__).with_suffix(".in")
    python = install_peer(*requirements, python=venvs.ensure(lock)) / "python"
    variables = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    variables["HF_DATASETS_CACHE"] = str(folder / "datasets")
    timing = timed([python, "-c", PEER, model, str(batch_size)], folder, os.environ | variables)
    return timing, json.loads(timing.output.splitlines()[-1])


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=500)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args(flags)
    lines = real("lambada/lambada_test.jsonl").read_bytes().splitlines(keepends=True)[: arguments.passages]
    model = snapshot_download(
        arguments.model, allow_patterns=[*DESCRIPTIONS, WEIGHTS[0]], ignore_patterns="*/*"
    )
    venvs.ensure(venvs.choose_lock("torch", "cpu"))

    sides = {"lm-eval": theirs, "corpusmill": ours}
    runs: dict[str, list[Outcome]] = {name: [] for name in sides}
    with scratch() as folder:
        for count in (FEW, FEW, len(lines)):  # The first round only warms the caches.
            (folder / "l.jsonl").write_bytes(b"".join(lines[:count]))
            for name, side in sides.items():
                runs[name].append(side(folder, model, arguments.batch_size, arguments.threads))

    print(f"{len(lines):,} passages, {arguments.model}, on {describe_machine()['processor']}")
    scoring, figures = {}, {}
    for name, (_, (few, _), (whole, figures[name])) in runs.items():
        scoring[name] = whole.seconds - few.seconds, whole.cpu_seconds - few.cpu_seconds
        print(
            f"{name:11} accuracy {figures[name][0]:.2f}  perplexity {figures[name][1]:.4f}  "
            f"whole command {whole.seconds:.1f} s ({whole.cpu_seconds:.1f} CPU)  "
            f"scoring {scoring[name][0]:.1f} s ({scoring[name][1]:.1f} CPU)"
        )
    wall, cpu = (peer / own for peer, own in zip(*scoring.values(), strict=True))
    print(f"corpusmill scores {wall:.2f} times as fast, and {cpu:.2f} times in CPU time.")
    if any(abs(peer - own) > 1e-4 * peer for peer, own in zip(*figures.values(), strict=True)):
        sys.exit("The results differ.")
    yield Ratio("scoring speed / lm-eval's", wall, "at least", 1.5)
