"""A BERT update by corpusmill, beside two that project every position to the vocabulary.

One is corpusmill's own encoder and optimizer, which picks the masked positions only after the projection.
The other is transformers' BertForPreTraining with PyTorch's fused AdamW. All start from the same weights,
see the same batch in float32 on one thread, and must report the same first loss.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers import timed
from benchmarks.ratios import Ratio
from corpusmill.core.environments import venvs
from corpusmill.core.home import PACKAGE
from corpusmill.core.machine import describe_machine
from corpusmill.pretraining.model.weights import Model, new_model
from corpusmill.pretraining.settings import Pretraining

WORDS, LENGTH, MASKED = 30_522, 128, 20
WARM_UP = 2

Batch = dict[str, Any]
Update = Callable[[int], float]


def random_batch(size: int) -> Batch:
    random = np.random.default_rng(0)
    return {
        "input_ids": random.integers(WORDS, size=(size, LENGTH)),
        "input_mask": np.ones((size, LENGTH), np.int64),
        "segment_ids": np.tile(np.arange(LENGTH) * 2 // LENGTH, (size, 1)),
        "masked_lm_positions": np.stack([1 + random.permutation(LENGTH - 1)[:MASKED] for _ in range(size)]),
        "masked_lm_ids": random.integers(WORDS, size=(size, MASKED)),
        "masked_lm_weights": np.ones((size, MASKED), np.float32),
        "next_sentence_labels": random.integers(2, size=(size, 1)),
    }


def with_tensorflow(settings: Pretraining, model: Model, batch: Batch, every_position: bool) -> Update:
    import tensorflow as tf

    from corpusmill.pretraining.dataset.ranks import Ranks
    from corpusmill.pretraining.model.encoder import Dropout, Encoder
    from corpusmill.pretraining.model.objectives import Objective, Outputs, with_losses
    from corpusmill.pretraining.model.updates import Updater

    class EveryPosition(Objective):
        def outputs(self, batch: Batch, dropout: Dropout, precision: Any = tf.float32) -> Outputs:
            encoder = Encoder(self.shapes[0], self.weights, dropout, precision)
            hidden = encoder.encode(batch["input_ids"], batch["segment_ids"], batch["input_mask"])
            starts = tf.range(tf.shape(batch["input_ids"], tf.int64)[0]) * LENGTH
            masked = tf.reshape(batch["masked_lm_positions"] + starts[:, None], [-1])
            words = tf.gather(encoder.word_logits(hidden), masked)
            no, yes = tf.split(encoder.decision_logits(tf.gather(hidden, starts)), 2, axis=1)
            return with_losses(batch, words, yes - no, batch["next_sentence_labels"], batch["input_ids"])

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    update = Updater((EveryPosition if every_position else Objective)(model), settings, Ranks(), 1)
    tensors = {name: tf.constant(values) for name, values in batch.items()}
    return lambda step: sum(update(tensors, step))


def with_transformers(settings: Pretraining, model: Model, batch: Batch) -> Update:
    import torch
    from transformers import BertConfig, BertForPreTraining

    torch.set_num_threads(1)
    dropouts = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    bert = BertForPreTraining(BertConfig(vocab_size=WORDS, **settings.given_shape(), **dropouts)).train()
    bert.load_state_dict({name: torch.tensor(each) for name, each in model.weights.items()}, strict=False)
    optimizer = torch.optim.AdamW(bert.parameters(), settings.rate(0), fused=True)
    ids, mask, segments, positions, targets, _, pairs = map(torch.tensor, batch.values())
    labels = torch.full_like(ids, -100).scatter(1, positions, targets)

    def update(step: int) -> float:
        loss = bert(ids, mask, segments, labels=labels, next_sentence_label=pairs).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(bert.parameters(), settings.clip_norm)
        optimizer.step()
        return float(loss.item())

    return update


SIDES: dict[str, tuple[str, Callable[[Pretraining, Model, Batch], Update]]] = {
    "corpusmill": ("tensorflow", partial(with_tensorflow, every_position=False)),
    "every-position": ("tensorflow", partial(with_tensorflow, every_position=True)),
    "transformers": ("torch", with_transformers),
}


def time_side(arguments: argparse.Namespace) -> None:
    given = {"preset": arguments.preset, "batch_size": arguments.batch_size, "dropout": 0}
    settings = Pretraining.model_validate(given | {"train": "train", "dev": "dev", "seed": 1})
    update = SIDES[arguments.side][1](
        settings, new_model(settings, WORDS, 1), random_batch(settings.batch_size)
    )
    losses, seconds = [], []
    for step in range(WARM_UP + arguments.steps):
        started = time.process_time()
        losses.append(update(step))
        seconds.append(time.process_time() - started)
    print(json.dumps([losses[0], statistics.median(seconds[WARM_UP:])]))


def parse(flags: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="laptop", help="gives the model's shape")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    return parser.parse_args(flags)


def measure(flags: list[str]) -> Iterator[Ratio]:
    arguments = parse(flags)
    print(f"{arguments.preset}, batch {arguments.batch_size}, on {describe_machine()['processor']}")
    found = {}
    with tempfile.TemporaryDirectory() as links:
        Path(links, "corpusmill").symlink_to(PACKAGE)
        variables = {"PYTHONPATH": links, "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "-1"}
        for side, (environment, _) in SIDES.items():
            python = venvs.ensure(venvs.choose_lock(environment, "cpu"))
            command = [str(python), "-m", "benchmarks.pretraining_step", *flags, "--side", side]
            output = timed(command, Path.cwd(), os.environ | variables).output
            loss, seconds = found[side] = json.loads(output.splitlines()[-1])
            ratio = seconds / found["corpusmill"][1]
            print(f"{side:15} first loss {loss:.4f}  {seconds:.3f} CPU s an update  {ratio:.2f} times ours")
    if np.ptp([loss for loss, _ in found.values()]) > 1e-3:
        sys.exit("The losses differ.")
    for side in list(SIDES)[1:]:
        yield Ratio(f"speed / that of {side}", found[side][1] / found["corpusmill"][1], "at least", 2.5)


if __name__ == "__main__":  # One side, in its framework's environment.
    time_side(parse(sys.argv[1:]))
