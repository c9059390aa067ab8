"""Print the batches of two corpora at three to one: from the start, and from a later step."""

import json
import sys
from itertools import islice

from corpusmill.pretraining.dataset.mixed import MixedRecords
from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.dataset.reader import features_of


def batches(start):
    stream = MixedRecords(sys.argv[1:], features_of("bert", 32, 5), 1, [0.75, 0.25]).batches(
        8, Ranks(), start
    )
    return [batch["input_ids"].numpy().tolist() for batch in islice(stream, 200 - start)]


print(json.dumps([batches(0), batches(131)]))
