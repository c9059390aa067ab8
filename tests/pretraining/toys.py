"""For the probes in the tensorflow environment: a small model of each type, and a batch for it."""

import numpy as np
import tensorflow as tf

from corpusmill.pretraining.model.objectives import objective_of
from corpusmill.pretraining.model.weights import new_model
from corpusmill.pretraining.settings import Pretraining

# [PAD] is not first, as in some vocabularies.
PIECES = ["the", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[PAD]", "queen", "##s", *map(str, range(32))]
RECORDS, LENGTH = 7, 20
TOY = {
    "train": "a",
    "dev": "b",
    "seed": 1,
    "max_seq_length": LENGTH,
    "max_position_embeddings": 24,
    "hidden_size": 16,
    "intermediate_size": 24,
    "batch_size": RECORDS,
    "learning_rate": 0.01,
    "warmup_steps": 2,
    "weight_decay": 0.5,
    "adam_epsilon": 0.001,
}
OWN = {"bert": {}, "albert": {"embedding_size": 8, "optimizer": "lamb"}, "electra": {"embedding_size": 12}}


def toy(model_type, **given):
    """Its weights are far from their start, where a wrong bias or activation would not show."""
    settings = Pretraining.model_validate(TOY | OWN[model_type] | {"model_type": model_type} | given)
    model, random = new_model(settings, len(PIECES), 1), np.random.default_rng(0)
    for weight in model.weights.values():
        weight += random.normal(0, 0.3, weight.shape)
    return settings, objective_of(model, PIECES, settings)


def batch_of(model_type, rows=slice(None), records=RECORDS):
    """The records differ in length, and in how many words are masked."""
    random, places = np.random.default_rng(1), np.arange(LENGTH)
    lengths = LENGTH - np.arange(records)[:, None] % RECORDS * 2
    mask = (places < lengths) * 1
    ids = random.integers(6, len(PIECES), mask.shape) * mask
    ids = np.where(places == 0, 2, np.where(places == lengths - 1, 3, ids))
    batch = {"input_ids": ids, "attention_mask": mask, "token_type_ids": (places > 3) * mask}
    if model_type != "electra":
        real = np.arange(4) < lengths // 3 - 2
        batch = {
            "input_ids": ids,
            "input_mask": mask,
            "segment_ids": batch["token_type_ids"],
            "masked_lm_positions": np.array([1, 3, 4, 6]) * real,
            "masked_lm_ids": random.integers(6, len(PIECES), real.shape) * real,
            "masked_lm_weights": real.astype(np.float32),
            "next_sentence_labels": random.integers(0, 2, (records, 1)),
        }
    return {name: tf.constant(values[rows]) for name, values in batch.items()}


def flat(objective):
    return np.concatenate([weight.numpy().ravel() for weight in objective.weights.values()])
