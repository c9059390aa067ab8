"""The one decider: a step is done if its receipt has today's plan and inputs, and its outputs are intact."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from corpusmill.core.hub import keep_commit
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import discard, json_text, write_if_changed
from corpusmill.core.provenance.causes import Cause, plan_changes
from corpusmill.core.provenance.receipts import Receipt, read_receipt
from corpusmill.core.steps.kinds import kinds
from corpusmill.core.steps.step import Plan, Results, Step
from corpusmill.core.training.keys import key_of
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.earlier_work import EarlierWork


class Plans:
    """The plans of `steps` and their ancestors, by default all. Making one changes no result."""

    def __init__(self, graph: Graph, results: Results, steps: Iterable[Step] | None = None) -> None:
        self.graph, self.results = graph, results
        self.made_at: dict[str, int] = {}
        """When each plan's files were read, in nanoseconds."""
        self._digests = DigestCache(results.root)
        self.plans: dict[str, Plan] = {}
        self.receipts: dict[str, Receipt] = {}
        """Those that are whole, whichever plan they have."""
        self.causes: dict[str, list[Cause]] = {}
        """What is amiss with each step itself."""
        self.pending: set[str] = set()
        """The steps with a cause, and all that build on them."""
        for step in graph.with_ancestors(graph.steps.values() if steps is None else steps):
            self.plan(step)
            self._read_receipt(step)
            self.causes[step.name] = list(self._causes(step))
            if self.causes[step.name] or self.waits(step):
                self.pending.add(step.name)
        self._digests.save(prune=steps is None)

    def plan(self, step: Step) -> None:
        self.made_at[step.name] = time.time_ns()
        self.plans[step.name] = step.plan(self._digests)

    @cached_property
    def earlier_work(self) -> EarlierWork:
        return EarlierWork(self.results, self._digests)

    def waits(self, step: Step) -> bool:
        return any(parent.name in self.pending for parent in self.graph.parents(step))

    def is_outdated(self, name: str) -> bool:
        return name in self.receipts and self.receipts[name]["plan"] != self.plans[name]

    def makers(self, step: Step) -> list[str]:
        return list(dict.fromkeys(parent.name for parent in self.graph.parents(step)))

    def key(self, step: Step) -> str:
        """Of a step whose inputs are all made."""
        written = self._written_for(step)
        inputs = {name: [written.get(path, "") for path in paths] for name, paths in step.inputs.items()}
        return key_of(self.plans[step.name], inputs, self.results)

    def begin(self, step: Step, forced: bool = False, may_skip: bool = True) -> bool:
        """Ready a step whose makers have run. False if it need not run: they made the same bytes again."""
        for name in (*self.makers(step), step.name):
            self._read_receipt(self.graph.steps[name])
        if may_skip and not forced and not any(self._causes(step)):
            return False
        made = (each for maker in self.makers(step) for each in self._outputs(maker))
        self.earlier_work.note_contents(made if step.environment else ())
        key, last = self.key(step) if step.stage == "train" else None, self.receipts.get(step.name, {})
        if key and not forced:
            self.earlier_work.bring(step.name, key)
        if last.get("key", key) != key and not forced:
            self.earlier_work.keep_model(last)
        if not forced:
            keep_commit(self.results, last)
        self.write([step.name])
        # Snakemake deletes the outputs next. A kill must not leave half of one beside its receipt.
        self.results.receipt(step.name).unlink(missing_ok=True)
        for name, output in last.get("outputs", {}).items():
            if name not in step.outputs and step.kind and name in kinds()[step.kind].optional_output:
                discard(self.results.root / output["path"])
        return True

    def write(self, names: Iterable[str]) -> None:
        for name in names:
            write_if_changed(self.results.plan(name), json_text(self.plans[name]))

    def _read_receipt(self, step: Step) -> None:
        self.receipts.pop(step.name, None)
        if receipt := read_receipt(self.results.receipt(step.name)):
            self.receipts[step.name] = receipt

    def _outputs(self, name: str) -> list[Receipt]:
        return list(self.receipts[name]["outputs"].values()) if name in self.receipts else []

    def _written_for(self, step: Step) -> dict[str, str]:
        return {each["path"]: each["sha256"] for maker in self.makers(step) for each in self._outputs(maker)}

    def _causes(self, step: Step) -> Iterator[Cause]:
        root, path = self.results.root, self.results.receipt(step.name)
        if (receipt := self.receipts.get(step.name)) is None:
            yield Cause("damaged", str(path), None, None) if path.exists() else Cause("new", "", None, None)
            return
        if self.is_outdated(step.name):
            yield from plan_changes(receipt["plan"], self.plans[step.name])
            return
        written = self._written_for(step)
        for read in (file for files in receipt["inputs"].values() for file in files):
            if written.get(read["path"], read["sha256"]) != read["sha256"]:
                yield Cause("input", str(root / read["path"]), read["sha256"], written[read["path"]])
        damaged = [file for output in receipt["outputs"].values() for file in self._digests.damaged(output)]
        # A model card is the user's to edit.
        damaged += (
            [card["path"]] if (card := receipt.get("card")) and not (root / card["path"]).exists() else []
        )
        yield from (Cause("damaged", str(root / file), None, None) for file in damaged)
