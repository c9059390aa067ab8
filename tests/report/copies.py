"""The runs of experiments, as copies of a finished entry `m`, so that a test trains none."""

import base64
import shutil
from contextlib import chdir
from dataclasses import replace

import numpy as np

from corpusmill.core.provenance.receipts import write_receipt
from corpusmill.core.scoring.scores import read_scores, write_scores
from corpusmill.core.steps.step import home_of, is_link
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.description import describe
from corpusmill.workflow.planning.plans import Plans


def copy_runs(project, shift):
    """Every step that is not there yet. `shift` gives, for an entry, what is added to its scores."""
    project.save_config()
    with chdir(project.folder):
        graph = Graph(config := load_config([]))
        describe(config, plans := Plans(graph, config.folder), set(graph.steps))
    for step in graph.with_ancestors(graph.steps.values()):
        if (
            home_of(step.name) in graph.models
            and not (project.results / f"receipts/{step.name}.json").exists()
        ):
            _copy(project, plans.plans[step.name], shift(home_of(step.name)))


def _copy(project, plan, shift):
    results, name = project.results, plan["step"]
    home, original = home_of(name), f"{name.partition('/')[0]}/m"
    receipt = project.receipt(name.replace(home, original, 1)) | {"plan": plan, "inputs": {}}
    for key, path in plan["outputs"].items():
        source = results / receipt["outputs"][key]["path"]
        (results / path).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, results / path)
        receipt["outputs"][key]["path"] = path
    if is_link(plan):
        receipt = {key: receipt[key] for key in ("plan", "inputs", "outputs", "ran_on")}
    for leg in receipt.get("legs", ()):
        leg["loss"] -= shift / 10
        leg["metrics"] = {metric: value + shift for metric, value in leg["metrics"].items()}
    if "scores" in plan["outputs"]:
        table = results / plan["outputs"]["scores"]
        write_scores(table, [replace(score, value=score.value + shift) for score in read_scores(table)])
        for key, stored in receipt["resampled"].items():
            shifted = np.frombuffer(base64.b64decode(stored), "<f8") + shift
            receipt["resampled"][key] = base64.b64encode(shifted.tobytes()).decode()
    write_receipt(results / f"receipts/{name}.json", receipt)


def undo(project, entry, failure=None):
    """As if the run had not started, or its trainer had failed."""
    trainer = next((project.results / "receipts" / entry).rglob("train.json"))
    shutil.rmtree(project.results / "receipts" / entry)
    if failure:
        project.write(str(trainer.with_suffix(".failed")).replace("/receipts/", "/logs/"), failure)
