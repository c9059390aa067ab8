"""The steps to replay: those of config.resolved.yaml that the target needs and the original built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corpusmill.audit.missing_runs import as_gathered
from corpusmill.audit.runs import Run
from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.provenance.lineage import RESOLVED, intact_outline
from corpusmill.core.provenance.receipts import raw_files
from corpusmill.core.steps.step import Plan, Results, Step
from corpusmill.workflow.config.loading import load_config, resolved_text
from corpusmill.workflow.graph import TARGETS, Graph


@dataclass(frozen=True)
class Selection:
    whole: Mapping[str, Plan] = field(default_factory=dict)
    """Run to their end, parents first."""
    trainers: Mapping[str, Plan] = field(default_factory=dict)
    """Run for their first legs."""
    parents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    raw: Sequence[str] = ()
    config: str = ""
    called_for: Sequence[str] = ()
    keepers: Mapping[str, str] = field(default_factory=dict)


def select(run: Run, target: str, data_only: bool, by_legs: bool, folder: Path) -> Selection:
    """To be called in the project's folder, or one that stands in for it. `folder` is the replay's own."""
    if not (run.root / RESOLVED).is_file():
        raise UserError(f"{run.name} has no {RESOLVED}, which a replay starts from. Restore it.")
    try:
        # A replay must not log to the author's account.
        config = load_config([run.root / RESOLVED], {"wandb": None})
        graph = Graph(config, built=Results(run.root))
    except UserError as error:
        if by_legs and not data_only and intact_outline(Results(run.root)):
            return _recorded_trainers(run, target)
        raise UserError(
            f"{error}\nA replay needs the raw files. If they are not in {run.project}, give --project."
        ) from None

    graph.steps |= {name: as_gathered(run, step, config.runs) for name, step in graph.steps.items()}
    wanted = graph.with_ancestors(graph.steps[step.name] for step in _named(run, graph, target))
    steps = graph.with_ancestors(step for step in wanted if _was_built(run, step))
    whole = [step for step in steps if step.stage == "data"] if data_only else [] if by_legs else steps
    whole = graph.with_ancestors(whole)
    trainers = [step for step in steps if by_legs and step.stage == "train"]
    if not (whole or trainers):
        raise _nothing(run, target)
    digests = DigestCache(folder)  # Not the original's, whose cached digests could be wrong.
    return Selection(
        whole={step.name: step.plan(digests) for step in whole},
        trainers={step.name: step.plan(digests) for step in trainers},
        parents={step.name: [parent.name for parent in graph.parents(step)] for step in whole},
        raw=[path for step in steps for paths in (*step.raw.values(), step.referenced) for path in paths]
        + [config.results] * (config.results.startswith("../") and bool(graph.downloads.sources)),
        config=resolved_text(config),
        called_for=list(graph.steps),
        keepers=graph.keepers,
    )


def _named(run: Run, graph: Graph, target: str) -> list[Step]:
    if target == "all":
        return list(graph.steps.values())
    if target in TARGETS:
        return graph.target(target)
    return [graph.steps[name] for name in run.steps_named(target, graph.steps)]


def _was_built(run: Run, step: Step) -> bool:
    """One with outputs and no receipt is replayed, and found wanting."""
    return step.name in run.lineage.receipts or any(
        (run.root / path).exists() for path in step.outputs.values()
    )


def _recorded_trainers(run: Run, target: str) -> Selection:
    """Without the corpora the config cannot be loaded, but a trainer needs only its plan and its inputs."""
    steps = run.lineage.with_ancestors(
        run.receipts if target == "all" else run.steps_named(target, run.receipts)
    )
    receipts = [run.receipts[step] for step in steps if "legs" in run.receipts.get(step, ())]
    if not receipts:
        raise _nothing(run, target)
    return Selection(
        trainers={receipt["plan"]["step"]: receipt["plan"] for receipt in receipts},
        raw=[file["path"] for receipt in receipts for file in raw_files(receipt)],
    )


def _nothing(run: Run, target: str) -> UserError:
    return UserError(f"{run.name} has no finished step of `{target}` to replay in this way. Build it first.")
