"""Large corpora are read in shards, large texts are filtered in shards, and their codecs get a second core.

None of that changes a record, so it is decided by size, and after equal steps have been made one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.steps.kinds import kinds, new_step
from corpusmill.core.steps.step import LINKED, Results, Step, home_of
from corpusmill.corpora.settings import KINDS, SENTENCE_KINDS, Reading
from corpusmill.corpora.sources.steps import Downloads

SHARD, VERDICTS = "filter_shard", "verdicts"
# About a million pairs. Less would not repay the start of a job.
SHARD_BYTES = 256e6
# For reading, and for a public model that is fine-tuned. Neither has a setting for it.
MOST_SHARDS = 32
# Their codecs take about half of the time, and the rest holds the interpreter's lock.
THREADS = 2
# The step that follows the shards has only the duplicates left to find.
GATHERING = {"minutes_per_gb": 0.9}
COMPRESSED, SHRINKS_BY = (".zst", ".gz", ".bz2", ".xz", ".parquet"), 3
RECORD_BYTES = 256
# Taken for a download that is not there yet, unless the model has the laptop's preset.
UNFETCHED_BYTES = 8 * SHARD_BYTES


class Scattering:
    def __init__(
        self, producers: Mapping[str, Step], downloads: Downloads, results: Results, as_built: bool
    ) -> None:
        """With `as_built`, a step that has a receipt keeps its shards even if it is outdated."""
        self._producers, self._downloads, self._results = producers, downloads, results
        self._digests, self._as_built = DigestCache(results.root), as_built

    def steps(self, step: Step, models: Mapping[str, Any]) -> list[Step]:
        """Those that take its place."""
        if step.kind == "read_corpus":
            return self._reading(step)
        if SHARD not in kinds()[step.kind].input or LINKED in step.inputs:
            return [step]
        model = models[home_of(step.name)]
        unfetched = 0 if model.preset == "laptop" else UNFETCHED_BYTES
        size = sum(self._bytes(self._producers[path], unfetched) for path in step.inputs["train"])
        # A power of two, so that the shards fill a machine's cores evenly.
        shards = min(
            getattr(model, "shards", MOST_SHARDS), 1 << max(0, int(size // SHARD_BYTES).bit_length() - 1)
        )
        if receipt := read_receipt(self._results.receipt(step.name)):
            had = len(receipt["plan"]["inputs"].get(VERDICTS, ())) or 1
            if had != shards and (self._as_built or self._is_finished(_in_shards(step, had)[-1])):
                shards = had
        return _in_shards(step, shards)

    def _reading(self, step: Step) -> list[Step]:
        if "format" not in step.settings or (size := self._bytes(step)) < 2 * SHARD_BYTES:
            return [step]
        # It brings the readers with it, which a run without a large corpus need not wait for.
        from corpusmill.corpora.shards import can_be_parted, read_in_shards

        if _reads_sentences(step):
            step = replace(step, threads=THREADS)
        if not (step.raw and can_be_parted(step.raw, Reading.model_validate(step.settings))):
            return [step]
        plan = (read_receipt(self._results.receipt(step.name)) or {}).get("plan")
        if plan and not plan["inputs"] and (self._as_built or plan == step.plan(self._digests)):
            return [step]
        sizes = [sum(map(_text_bytes, files)) for files in zip(*step.raw.values(), strict=True)]
        return read_in_shards(step, sizes, max(SHARD_BYTES, size / MOST_SHARDS))

    def _is_finished(self, step: Step) -> bool:
        """By the plans of the step and of its corpora. Finished work stays in the shards that it had."""
        plan = (read_receipt(self._results.receipt(step.name)) or {}).get("plan")
        return plan == step.plan(self._digests) and all(map(self._is_finished, self._corpora_of(step)))

    def _corpora_of(self, step: Step) -> Iterator[Step]:
        """The shards of a corpus are left out, as its own plan has all their files."""
        paths = (path for key, paths in step.inputs.items() if key != VERDICTS for path in paths)
        return (self._reading(self._producers[path])[-1] for path in paths if path in self._producers)

    def _bytes(self, step: Step, unfetched: float = 0) -> float:
        """A guess at the size of the text that a corpus's step writes."""
        if step.name in self._downloads.sources:
            return 1e6 * self._downloads.megabytes(step.name) or unfetched
        size: float = sum(_text_bytes(path) for paths in step.raw.values() for path in paths)
        # Its first input is what it is made from. Any others only help to choose.
        parents = [self._producers[path] for path in next(iter(step.inputs.values()), ())]
        size += sum(self._bytes(parent, unfetched) for parent in parents)
        part = step.settings.get("part")
        amount = parents[0].settings["split"][part] if part else step.settings.get("sample")
        if isinstance(amount, int):
            return min(size, amount * RECORD_BYTES)
        return size * amount if isinstance(amount, float) else size


def _text_bytes(path: str) -> int:
    return Path(path).stat().st_size * (SHRINKS_BY if path.endswith(COMPRESSED) else 1)


def _reads_sentences(step: Step) -> bool:
    """Tables are read row by row, which leaves a second thread little to do."""
    return KINDS.get(step.settings.get("format", "")) in SENTENCE_KINDS


def _in_shards(step: Step, count: int) -> list[Step]:
    if count == 1:
        return [step]
    text = PurePosixPath(step.output).name.partition(".")[0]
    shards = [
        new_step(
            SHARD,
            home_of(step.name),
            text=text,
            shard=shard,
            settings={**step.settings, "shard": shard, "shards": count},
            inputs=step.inputs,
        )
        for shard in range(count)
    ]
    # They run the step's own filters, so a change that raises its revision must reach them too.
    shards = [replace(shard, revision=shard.revision + step.revision) for shard in shards]
    inputs = {**step.inputs, VERDICTS: [shard.output for shard in shards]}
    return [*shards, replace(step, inputs=inputs, threads=THREADS, resources={**step.resources, **GATHERING})]
