"""The step that makes an experiment's tables."""

from collections.abc import Mapping, Sequence

from corpusmill.core.models import Entry
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.workflow.experiments.settings import Experiment


def tables_step(
    name: str, experiment: Experiment, entries: Mapping[str, Entry], trainers: Mapping[str, Sequence[str]]
) -> Step:
    """`trainers` has the steps that train each entry's models, which two variants may share."""
    runs = [
        run.model_dump(mode="json")
        | {
            "trainers": list(trainers[run.entry]),
            "chosen_by": getattr(entries[run.entry], "best_model_metric", None),
        }
        for run in experiment.runs
    ]
    settings = {"baseline": experiment.baseline or experiment.names[0], "runs": runs}
    tables = list(dict.fromkeys(f"{run.entry}/scores.tsv" for run in experiment.runs))
    return new_step(
        "tabulate_experiment", f"experiments/{name}", settings=settings, inputs={"scores": tables}
    )
