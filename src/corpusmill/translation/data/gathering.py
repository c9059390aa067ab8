"""The shards of synthetic pairs, joined and accounted for."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from corpusmill.core.steps.job import Job
from corpusmill.corpora.ledger import account
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.sizes import Sizes
from corpusmill.translation.data.shards import merged, write_text


def gather_pairs(job: Job) -> None:
    sizes = Sizes(job)
    kept = account(
        job,
        sizes.reading(sizes.blocks(_judged(job))),
        what="The translated text",
        remedy="The model that translated it has learnt too little. Raise its `steps`.",
    )
    write_text(
        job.output("pairs"), (f"{pair.data['source']}\t{pair.data['target']}" for pair in sizes.keeping(kept))
    )


def _judged(job: Job) -> Iterator[Record | Drop]:
    worst = _worst(job) if job.inputs("scores") else repeat(False)
    for line, is_worst in zip(merged(job.inputs("decoded")), worst, strict=False):
        where, source, target = line.split("\t")
        pair = {"source": source, "target": target}
        reason = "empty" if not (source and target) else "backward_score" if is_worst else None
        yield Drop(where, reason, pair) if reason else Record(where, pair)


def _worst(job: Job) -> Iterator[bool]:
    """Ranked over all shards, so that their number does not move the threshold."""
    scores = np.fromiter(map(float, merged(job.inputs("scores"))), np.float32)
    worst = np.zeros(len(scores), bool)
    worst[np.argsort(scores, kind="stable")[: int(job.setting("drop_worst") * len(scores))]] = True
    return map(bool, worst)
