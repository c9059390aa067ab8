"""Going through a results folder for what can go."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.io.digests import digest_file
from corpusmill.core.io.files import SNAKEMAKE_MARKER
from corpusmill.core.provenance.lineage import OUTLINE, RESOLVED, Lineage
from corpusmill.core.provenance.receipts import written_files
from corpusmill.core.steps.attempts import attempts_path
from corpusmill.core.steps.step import Plan, Results
from corpusmill.core.training.progress import progress_path
from corpusmill.corpora.audio.commands import made_audio
from corpusmill.corpora.sources.steps import DOWNLOADS
from corpusmill.workflow.clean import checkpoints
from corpusmill.workflow.clean.surplus import Surplus, entries_under
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans
from corpusmill.workflow.planning.raw_files import RawFiles, named_by

# The outputs that a user came for, which outlive their entry in the config.
PRODUCTS = {"best", "model", "export", "language_model", "search", "predictions"}
PARTIAL = re.compile(r"\.+(.+?)(\.\d+)+")


class Survey:
    """It deletes nothing. What the last run's config called for stays too, as the audit goes by that."""

    def __init__(self, graph: Graph, results: Results) -> None:
        self._graph, self._results = graph, results
        self._lineage = lineage = Lineage(results)
        last_run = set(lineage.outline["steps"] if lineage.outline else lineage.order)
        # `corpusmill task` and its like keep a config of their own beside their results.
        homes = {file.parent.relative_to(results.root).parts for file in results.root.glob("*/*/config.yaml")}
        by_flags = {step for step in lineage.order if tuple(step.split("/")[:2]) in homes}
        # The checkpoints of a model that was never published are all that there is of it.
        unfinished = (step for step in lineage.order if step not in lineage.receipts)
        begun = {step for step in unfinished if any(results.checkpoints(step).glob("*/step-*"))}
        self._in_use = {*graph.steps, *last_run, *by_flags, *begun}
        needed = set(lineage.with_ancestors(self._in_use.intersection(lineage.order)))
        self._removed = [step for step in reversed(lineage.order) if step not in needed]
        self.held_back = needed - {*graph.steps, *lineage.with_ancestors(by_flags)}
        """The steps that this config lacks, and that the last run or an unfinished model rests on."""
        staying = (step for step in lineage.order if step in needed or _is_product(lineage.plan(step)))
        raw = (files for step in staying for files in lineage.plan(step)["raw"].values())
        self._raw = RawFiles(named_by(graph.steps.values()) | {file["path"] for each in raw for file in each})

    def surplus(self) -> list[Surplus]:
        found = (*self._debris(), *self._checkpoints(), *self._removed_steps())
        return [each for each in found if each.paths and not any(map(self._raw.at, each.paths))]

    def _checkpoints(self) -> Iterator[Surplus]:
        plans = Plans(self._graph, self._results)
        for step in self._graph.steps.values():
            if step.stage == "train":
                yield from checkpoints.of_trainer(step, self._results, plans)
        for name in self._lineage.order:
            if name not in self._in_use:
                yield from checkpoints.of_removed_step(name, self._results)

    def _removed_steps(self) -> Iterator[Surplus]:
        """A step goes whole or not at all, so that no file is left without its receipt."""
        results, lineage = self._results, self._lineage
        for step in self._removed:
            plan = lineage.plan(step)
            own = (path for path in plan["outputs"].values() if lineage.producer(path) == step)
            outputs = [results.root / path for path in own if os.path.lexists(results.root / path)]
            if (outputs and _is_product(plan)) or not self._are_as_written(step, outputs):
                continue
            if plan["settings"].get("allow_commands"):
                outputs += made_audio(results.root / step / "audio")
            logs = (results.log(step), results.failure(step), results.warning(step))
            papers = (*logs, attempts_path(results, step), results.receipt(step), results.plan(step))
            paths = [*outputs, *filter(Path.is_file, papers)]
            yield Surplus(step, "the config no longer has this step", paths, step)

    def _are_as_written(self, step: str, outputs: list[Path]) -> bool:
        """A file that was added, edited or replaced by a link is the user's."""
        receipt, root = self._lineage.receipts.get(step), self._results.root
        written = {
            root / path: digest for path, digest in (written_files(receipt) if receipt else {}).items()
        }
        files = [
            file for output in outputs for file in entries_under(output) if file.name != SNAKEMAKE_MARKER
        ]
        return all(
            file in written and not file.is_symlink() and digest_file(file) == written[file] for file in files
        )

    def _debris(self) -> Iterator[Surplus]:
        why = "left by a job that was killed"
        staged = {self._results.staging(step): step for step in (*self._lineage.order, *self._graph.steps)}
        for folder in filter(Path.is_dir, staged):
            yield Surplus(str(folder.relative_to(self._results.root)), why, [folder], staged[folder])
        yield Surplus("half-written files", why, list(self._partials(list(staged))))

    def _partials(self, staged: list[Path]) -> Iterator[Path]:
        """By the hidden names that core/io/files.py gives them, beside a file that is known to be ours."""
        results = self._results
        ours = [*staged, *(results.root / name for name in (OUTLINE, RESOLVED, "report.html"))]
        for step in self._lineage.order:
            ours += [results.plan(step), results.receipt(step), results.failure(step)]
            ours += [attempts_path(results, step), progress_path(results, step)]
            ours += [results.root / path for path in self._lineage.plan(step)["outputs"].values()]
        names = defaultdict(set)
        for path in ours:
            names[path.parent].add(path.name)
        for folder, known in names.items():
            for path in folder.glob(".*"):
                if (found := PARTIAL.fullmatch(path.name)) and found[1] in known:
                    yield path


def _is_product(plan: Plan) -> bool:
    """A download is a raw input, and may be the last copy. A hub model is in the hub's own cache too."""
    outputs: dict[str, str] = plan["outputs"]
    return not plan["step"].startswith("hub/") and any(
        key in PRODUCTS or path.endswith("scores.tsv") or path.startswith(f"{DOWNLOADS}/")
        for key, path in outputs.items()
    )
