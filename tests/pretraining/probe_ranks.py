"""A step for two workers: what each rank reads, and its update beside a single worker's."""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent))
from toys import RECORDS, batch_of, flat, toy

from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import run
from corpusmill.pretraining import get_dataset_from_tfrecords
from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.model.runtime import start_tensorflow
from corpusmill.pretraining.model.updates import Updater


def updated(ranks):
    settings, objective = toy("electra", num_hidden_layers=1)
    Updater(objective, settings, ranks, 1)(batch_of("electra", ranks.share(RECORDS)), 0)
    return flat(objective)


def main(job):
    ranks = start_tensorflow(job)
    batches = get_dataset_from_tfrecords(filenames=job.inputs("records"), **job.setting("reader"))
    ids = np.concatenate([batch["input_ids"] for batch in batches.take(job.setting("batches"))])
    weights = updated(ranks)
    alone = updated(Ranks()) if ranks.rank == 0 else weights
    seen = ranks.gather({"ids": ids.tolist(), "weights": weights.tolist(), "alone": alone.tolist()})
    if ranks.rank == 0:
        write_json(job.output("seen"), seen)


run(main)
