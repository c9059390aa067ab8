"""A small Jasper and random features, made without any framework."""

import numpy as np

from corpusmill.speech.data.store import Store, write_store
from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.model.batches import Batches, Buckets
from corpusmill.speech.model.folders import Description
from corpusmill.speech.settings import Architecture, Masking

SHAPE = Architecture(
    sample_rate=16000,
    mels=8,
    normalisation="utterance",
    stride=2,
    prologue={"channels": 6, "kernel": 5, "dropout": 0.1},
    blocks=[{"channels": 7, "kernel": 3, "dropout": 0.25}, {"channels": 5, "kernel": 3, "dilation": 2}],
    repeats=2,
    epilogue=[{"channels": 70, "kernel": 1, "dropout": 0.4}],
)
MODEL = Description(SHAPE, Labels(("a", "<blank>", "b", "c")))
MASKING = Masking(
    frequency_masks=1, frequency_mask_width=2, time_masks=2, time_mask_width=6, time_mask_share=0.1
)


def random_batches(folder, seed=1):
    """Of 24 utterances. No feature is zero, and each speed has a sign of its own."""
    random = np.random.default_rng(0)
    utterances = [
        (
            [
                sign * random.uniform(0.5, 2, (int(frames / speed), 8))
                for sign, speed in ((1, 0.9), (-1, 1.1))
            ],
            {"text": "".join(random.choice(list("abc"), random.integers(1, 7))), "recording": str(frames)},
        )
        for frames in range(30, 102, 3)
    ]
    folder.mkdir(exist_ok=True)
    write_store(folder, utterances, 8, (0.9, 1.1))
    store = Store(folder)
    return Batches(seed, store, Buckets(seed, store.frames.max(axis=1), 5, 350), MODEL.labels, SHAPE, MASKING)
