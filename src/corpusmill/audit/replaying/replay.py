"""`audit replay`: the run again in a clean folder, and each step against its receipt."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

from corpusmill.audit.comparing.diff import (
    DIFFERENT,
    IDENTICAL,
    NOT_REPLAYED,
    Comparison,
    StepDifference,
    compare_steps,
    outputs_now,
)
from corpusmill.audit.comparing.tensors import first_leg, first_tensor_of_leg
from corpusmill.audit.packing import own_code
from corpusmill.audit.replaying.clean_folder import lay_out, link, put_in
from corpusmill.audit.replaying.equivalence import mark_equivalent
from corpusmill.audit.replaying.rerunning import Rerun, first_ran_on, run_all
from corpusmill.audit.replaying.selection import Selection, select
from corpusmill.audit.runs import Run
from corpusmill.core.errors import UserError
from corpusmill.core.hub import keep_commit
from corpusmill.core.io.digests import describe, digest_if_readable
from corpusmill.core.io.files import write_text
from corpusmill.core.provenance.causes import Cause, causes, plan_causes
from corpusmill.core.provenance.lineage import RESOLVED, Lineage, write_outline
from corpusmill.core.provenance.receipts import raw_files
from corpusmill.core.steps.step import Plan, Results

# With these a config names programs to run.
RUNS_PROGRAMS = ("allow_commands", "marian_dir", "apply", "run")


@dataclass(frozen=True)
class Request:
    target: str = "all"
    data_only: bool = False
    legs: int | None = None
    cores: int = 1
    threads: int | None = None
    """For each worker of a framework's step, in place of the recorded ones."""
    trusted: bool = False


def replay(run: Run, request: Request, folder: Path) -> Comparison:
    """`folder` is empty, and outside the original's results."""
    if run.is_crate and request.legs:
        raise UserError(
            f"--legs starts from a model's recorded data, which {run.name} does not hold. Leave it out."
        )
    code = _code_of_crate(run, request)
    fixed = replace(run, root=run.root.absolute(), project=run.project.absolute(), shown=Path(run.name))
    with tempfile.TemporaryDirectory(prefix="corpusmill-project-") as stand_in:
        project = fixed.project
        if code:  # The config is loaded where the crate's code lies among the reviewer's files.
            raw = (file["path"] for receipt in run.receipts.values() for file in raw_files(receipt))
            project, _ = lay_out(Path(stand_in), project, run.results_name, raw)
            put_in(Path(stand_in), project, code)
        with chdir(project):
            by_legs = request.legs is not None
            chosen = select(fixed, request.target, request.data_only, by_legs, folder)
    for plan in () if request.trusted else (*chosen.whole.values(), *chosen.trainers.values()):
        if keys := [key for key in RUNS_PROGRAMS if plan["settings"].get(key)]:
            raise UserError(
                f"{plan['step']} has `{keys[0]}`, so a replay would run programs that this folder names. "
                "If you trust it, add --trust."
            )
    work, results = lay_out(folder, run.project, run.results_name, chosen.raw)
    put_in(folder, work, code)
    steps = [
        *_whole_steps(run, request, chosen, work, results),
        *_first_legs(run, request, chosen, work, results),
    ]
    return Comparison.of(run.name, str(results), steps)


def _code_of_crate(run: Run, request: Request) -> dict[str, Path]:
    """The crate's copy of each file that the project lacks or has otherwise, by its path in the config."""
    code = {
        file["path"]: run.root.absolute() / path
        for path, file in (own_code(run) if run.is_crate else {}).items()
        if digest_if_readable(run.root / path)
        == file["sha256"]
        != digest_if_readable(run.place(file["path"]))
    }
    if code and not request.trusted:
        raise UserError(
            f"A replay would run the code in {run.name}, such as {min(code)}. If you trust it, add --trust."
        )
    return code


def _rerun(run: Run, request: Request, plan: Plan, results: Results, chosen: Selection) -> Rerun:
    step, receipt = plan["step"], run.lineage.receipts.get(plan["step"])
    threads = first_ran_on(receipt)["threads"] if receipt else 1
    threads = (request.threads if plan["environment"] else None) or threads
    return Rerun.like(receipt, plan, results, threads, chosen.parents.get(step, ()))


def _whole_steps(
    run: Run, request: Request, chosen: Selection, work: Path, root: Path
) -> Iterator[StepDifference]:
    """Each reads what the replay itself made."""
    if not chosen.whole:
        return
    results = Results(root)
    write_text(root / RESOLVED, chosen.config)
    write_outline(results, chosen.called_for, chosen.keepers)
    downloads = [step for step, plan in chosen.whole.items() if _is_download(run, plan)]
    for step in downloads:
        for path in chosen.whole[step]["outputs"].values():
            link(run.root / path, root / path)
        results.receipt(step).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(run.lineage.results.receipt(step), results.receipt(step))
    plans = {step: plan for step, plan in chosen.whole.items() if step not in downloads}
    for step in plans:
        keep_commit(results, run.lineage.receipts.get(step, {}))
    failures = run_all(
        {step: _rerun(run, request, plans[step], results, chosen) for step in plans}, work, request.cores
    )

    replayed = Run(root, work, Lineage(results))
    found = compare_steps(run, replayed, (step for step in chosen.whole if step in replayed.lineage.receipts))
    mark_equivalent(run, replayed, found)
    for step, plan in chosen.whole.items():
        if step in failures:
            yield _failed(run, plan, failures[step])
        elif step not in found:
            yield StepDifference(step, NOT_REPLAYED, remark="a step that it needs has failed")
        elif step in downloads and found[step].status == IDENTICAL:
            yield StepDifference(
                step, NOT_REPLAYED, remark="a download: the recorded copy was checked and used"
            )
        else:
            yield found[step]


def _is_download(run: Run, plan: Plan) -> bool:
    """It reads nothing, so it is as much a given as a raw file. Fetching it again could bring another."""
    receipt = run.lineage.receipts.get(plan["step"])
    if receipt is None or plan["inputs"] or plan["raw"] or receipt["plan"] != plan:
        return False
    return all((run.root / path).exists() for path in plan["outputs"].values())


def _failed(run: Run, plan: Plan, failure: str) -> StepDifference:
    receipt = run.lineage.receipts.get(plan["step"])
    changes = list(plan_causes(receipt["plan"], plan)) if receipt else []
    return StepDifference(plan["step"], DIFFERENT, causes=changes, remark=failure)


def _first_legs(
    run: Run, request: Request, chosen: Selection, work: Path, root: Path
) -> Iterator[StepDifference]:
    """Each trainer reads its recorded inputs, in a results folder of its own: one may start from another."""
    refused: dict[str, StepDifference] = {}
    reruns: dict[str, Rerun] = {}
    for step, plan in chosen.trainers.items():
        if fault := _unfit(run, plan):
            refused[step] = fault
            continue
        results = Results(root / ".legs" / step.replace("/", "="))
        for path in (path for paths in plan["inputs"].values() for path in paths):
            link(run.root / path, results.root / path)
        end = run.lineage.receipts[step]["legs"][: request.legs][-1]["step"]
        shortened = plan | {"settings": plan["settings"] | {"steps": end}}
        reruns[step] = _rerun(run, request, shortened, results, Selection())
    failures = run_all(reruns, work, request.cores)
    for step, plan in chosen.trainers.items():
        if step in refused or step in failures:
            yield refused.get(step) or _failed(run, plan, failures[step])
        else:
            results = reruns[step].results
            yield _compare_legs(run, Run(results.root, work, Lineage(results)), plan, request.legs)


def _unfit(run: Run, plan: Plan) -> StepDifference | None:
    step = plan["step"]
    if not (receipt := run.lineage.receipts.get(step, {})).get("legs"):
        return StepDifference(step, DIFFERENT, remark=f"{run.root} has no receipt of it that can be read")
    edited = outputs_now(run, step)[1]
    for file in (file for files in receipt["inputs"].values() for file in files):
        path = run.root / file["path"]
        if (found := describe(path)["sha256"] if path.exists() else None) != file["sha256"]:
            edited.append(Cause("edited", str(path), file["sha256"], found))
    return (
        StepDifference(step, DIFFERENT, causes=edited, remark="it was not trained again") if edited else None
    )


def _compare_legs(run: Run, replayed: Run, plan: Plan, asked: int | None) -> StepDifference:
    step = plan["step"]
    ours, theirs = run.lineage.receipts[step], replayed.lineage.receipts[step]
    found = StepDifference(step, causes=causes(ours, theirs | {"plan": plan}), leg=first_leg(ours, theirs))
    ends = [[leg["step"] for leg in receipt["legs"][:asked]] for receipt in (ours, theirs)]
    if found.leg or ends[0] != ends[1]:
        found.status = DIFFERENT
        found.tensor = first_tensor_of_leg(run, replayed, step, found.leg) if found.leg else None
        if ends[0] == ends[1]:
            mark_equivalent(run, replayed, {step: found})
    extent = f"{len(ends[0])} of {len(ours['legs'])} legs, up to update {ends[0][-1]:,}"
    found.remark = "; ".join(filter(None, (extent, found.remark)))
    return found
