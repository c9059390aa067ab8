"""Which of a run's files a crate holds. The export packs by these rules, and verify holds a crate to them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from corpusmill.audit.inventory import CODE, Inventory
from corpusmill.audit.rescoring import facts_file, read_facts, scorer_of
from corpusmill.audit.runs import Run
from corpusmill.audit.stored import UNREADABLE
from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.digests import files_of
from corpusmill.core.provenance.receipts import raw_groups
from corpusmill.core.scoring.groups import COLUMNS, COLUMNS_OF
from corpusmill.core.scoring.scorers import Facts
from corpusmill.core.steps.step import is_link

SMALL_RESULTS = ("scores.tsv", "ledger.json")


def predictions(run: Run) -> dict[str, str | None]:
    """Each file where its keeper wrote it, with the corpus that it is scored as, if it is scored yet.

    The values for `score_by` go wherever their corpus's predictions go.
    """
    plans = [receipt["plan"] for receipt in run.receipts.values() if not is_link(receipt["plan"])]
    found = dict.fromkeys(
        plan["outputs"]["predictions"] for plan in plans if "predictions" in plan["outputs"]
    )
    for plan in plans:
        scored = zip(plan["settings"].get("splits", ()), plan["inputs"].get("predictions", ()), strict=False)
        found |= {run.original(path): split[0] for split, path in scored}
        grouped = zip(plan["settings"].get(COLUMNS_OF, ()), plan["inputs"].get(COLUMNS, ()), strict=False)
        found |= {run.original(path): corpus for corpus, path in grouped}
    return found


def chosen_contents(run: Run) -> Inventory:
    """Of a crate. The first release's have no inventory, and no predictions."""
    return run.inventory or Inventory(withheld=list(predictions(run)))


def packed(run: Run, chosen: Inventory) -> Iterator[str]:
    """The results that are in the crate. Of an entry's links to shared work, only the model cards are."""
    shown = predictions(run).keys() - {*chosen.withheld}
    for receipt in run.receipts.values():
        if "card" in receipt:
            yield receipt["card"]["path"]
        for output in receipt["outputs"].values() if not is_link(receipt["plan"]) else ():
            path = output["path"]
            is_small = PurePosixPath(path).name in SMALL_RESULTS or path.startswith("experiments/")
            if is_small or path in shown or (chosen.with_models and path.endswith("/best")):
                yield from files_of(output)


def is_due(run: Run) -> Callable[[str], bool]:
    """Whether an output is to be checked. A crate may lack those that an export leaves out."""
    if not run.is_crate:
        return lambda path: True
    inside = {*packed(run, chosen_contents(run))}
    return lambda path: path in inside or (run.root / path).exists()


def scorers_facts(run: Run, chosen: Inventory) -> dict[str, Facts]:
    """By their places in the crate, for each entry of which it has any predictions."""
    found, withheld = {}, {*chosen.withheld}
    for receipt in run.receipts.values():
        scorer, read = scorer_of(receipt["plan"]["script"]), receipt["plan"]["inputs"].get("predictions", ())
        if scorer and scorer.reads and not withheld.issuperset(map(run.original, read)):
            with suppress(*UNREADABLE):  # The verification has said why.
                if (path := facts_file(receipt, scorer)) not in found and (
                    facts := read_facts(run, receipt, scorer)
                ):
                    found[path] = facts
    return found


def quoting(run: Run, corpora: Collection[str]) -> list[str]:
    """The files of predictions that hold text of these corpora, or of any that is derived from one."""
    lineage = run.lineage
    known = {step.partition("/")[2] for step in lineage.order if step.startswith("corpora/")}
    for name in (name for name in corpora if name not in known):
        raise UserError(f"--withhold: these results have no corpus '{name}'. {suggest(name, known)}")
    barred = {f"corpora/{name}" for name in corpora}
    for step in lineage.order:
        origins = (path for key in ("from", "whole") for path in lineage.plan(step)["inputs"].get(key, ()))
        if not barred.isdisjoint(map(lineage.producer, origins)):
            barred.add(step)

    def is_barred(path: str, corpus: str | None) -> bool:
        corpus, steps = corpus or PurePosixPath(path).stem, list(filter(None, [lineage.producer(path)]))
        if corpus not in known:  # It was set aside from the training data.
            return not barred.isdisjoint(lineage.with_ancestors(steps))
        # A search reads its passages itself.
        return not barred.isdisjoint(
            [f"corpora/{corpus}", *(each for s in steps for each in lineage.parents(s))]
        )

    return [path for path, corpus in predictions(run).items() if barred and is_barred(path, corpus)]


def own_code(run: Run) -> dict[str, dict[str, str]]:
    """The `path` and `sha256` of each file behind `apply`, `run` and `code`, by its place in the crate."""
    found = {}
    for file in (file for receipt in run.receipts.values() for file in raw_groups(receipt).get("code", ())):
        path = PurePosixPath(file["path"])
        is_outside = path.is_absolute() or ".." in path.parts
        found[f"{CODE}/outside-{file['sha256'][:12]}/{path.name}" if is_outside else f"{CODE}/{path}"] = file
    return found
