"""Running steps one after another, without Snakemake."""

from collections.abc import Iterable, Sequence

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


def tabulate_what_finished(graph: Graph, results: Results, experiments: Sequence[Step]) -> list[Step]:
    """After a failure. Returns the experiments that now have tables, in which the other runs are missing.

    The receipt of such tables lacks those inputs, so the next run makes them again.
    """
    plans, tabulated = Plans(graph, results, experiments), []
    for step in experiments:
        done = [path for path in step.inputs["scores"] if graph.producers[path].name not in plans.pending]
        if step.name in plans.pending and (done or step.name in plans.receipts):
            plan = plans.plans[step.name] | {"inputs": {"scores": done}}
            run_step(plan, results, 1, makers=[graph.producers[path].name for path in done])
        tabulated += [step] if done else []
    return tabulated
