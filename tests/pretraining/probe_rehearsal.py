"""A step's script: the micro-batches of a trainer's updates and of its rehearsal, and a lack of memory."""

import tensorflow as tf

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import run
from corpusmill.pretraining.model.training import Pretrainer


def main(job):
    trainer, seen, pieces = Pretrainer(job, None), {}, []
    learn = trainer._update._learn

    def watched(piece, *rest):
        is_tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
        pieces.append([*piece["input_ids"].shape, piece["masked_lm_ids"].shape[1], is_tf32])
        return learn(piece, *rest)

    trainer._update._learn = watched
    for name, updates in (("rehearsal", trainer.rehearse(2)), ("training", trainer.train(0, 6))):
        seen[name] = {}
        for update in updates:
            seen[name][update.step] = pieces.copy()
            pieces.clear()
    seen["tf32_afterwards"] = tf.config.experimental.tensor_float_32_execution_enabled()
    trainer._update._learn = lambda *_: tf.fill([2**50], 1.0)
    try:
        next(trainer.rehearse(1))
    except UserError as error:
        seen["exhausted"] = str(error)
    write_json(job.output("seen"), seen)


run(main)
