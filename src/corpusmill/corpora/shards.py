"""A large corpus of many files is read in shards, each a run of whole files, which one more step joins."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from corpusmill.core.io.files import read_json
from corpusmill.core.io.frames import join_frames
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.corpora.further_references import are_references
from corpusmill.corpora.ledger import Ledger
from corpusmill.corpora.reading import refusal
from corpusmill.corpora.settings import SENTENCE_KINDS, Reading

# These formats' readers compare one file with another.
READ_TOGETHER = ("tmx", "dpr-passages")


def can_be_parted(raw: Mapping[str, Sequence[str]], settings: Reading) -> bool:
    """Not if reading one file depends on those before it. `min` and `max` remember a decimal comma."""
    filters = settings.filters
    remembers = settings.format in READ_TOGETHER or filters.drop_duplicates or filters.min or filters.max
    return not (remembers or settings.kind == "utterances" or are_references(raw))


def read_in_shards(step: Step, sizes: Sequence[float], least: float) -> list[Step]:
    """The steps in place of one that reads a corpus. `sizes` has one for each file, or each pair of files.

    A shard ends as soon as it has `least` bytes, so a file that is added at the end changes only the last.
    """
    starts, held = [0], 0.0
    for place, size in enumerate(sizes):
        if held >= least:
            starts, held = [*starts, place], 0
        held += size
    if len(starts) == 1:
        return [step]
    corpus, shards = step.name.removeprefix("corpora/"), list[Step]()
    for start, end in pairwise([*starts, len(sizes)]):
        raw = {side: files[start:end] for side, files in step.raw.items()}
        shard = new_step("read_shard", corpus=corpus, shard=len(shards), settings=step.settings, raw=raw)
        shards.append(replace(shard, revision=shard.revision + step.revision, resources=step.resources))
    inputs = {key: [shard.outputs[key] for shard in shards] for key in shards[0].outputs}
    # With all the raw files in its plan, an audit sees it as it would a corpus that was read whole.
    whole = new_step("read_corpus", "", "joined", corpus=corpus, settings=step.settings, raw=step.raw)
    return [*shards, replace(whole, inputs=inputs)]


def join_shards(job: Job, settings: Reading) -> None:
    with Ledger(job, **refusal(job, settings)) as ledger:
        for tally, dropped in zip(job.inputs("tally"), job.inputs("dropped"), strict=True):
            ledger.add_shard(read_json(tally), dropped)
    if settings.kind in SENTENCE_KINDS:
        join_frames(job.output("records"), job.inputs("records"))
        return
    with job.output("records").open("wb") as whole:
        for path in job.inputs("records"):
            with path.open("rb") as part:
                shutil.copyfileobj(part, whole)
