"""Running steps one after another, without Snakemake."""

from collections.abc import Iterable

from corpusmill.core.launch import run_step
from corpusmill.core.steps.step import Results, Step
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans


def build(graph: Graph, results: Results, steps: Iterable[Step]) -> None:
    """Whatever is not done of `steps` and their ancestors."""
    plans = Plans(graph, results, steps)
    for name, plan in plans.plans.items():
        step = graph.steps[name]
        if name in plans.pending and plans.begin(step):
            run_step(plan, results, step.threads * step.workers, makers=plans.makers(step))
