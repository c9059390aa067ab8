"""Run in a tensorflow environment: what of an update or of scoring a GPU would leave to the host.

A build for GPUs lists its kernels even without a card. In a build for CPUs, only `int32` tells anything.
"""

import json
import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework.kernels import get_registered_kernels_for_op

sys.path.append(str(Path(__file__).parent))
from toys import RECORDS, batch_of, toy

from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.model.updates import Updater

tf.config.experimental.enable_op_determinism()


def operations(model_type, precision):
    settings, objective = toy(model_type, precision=precision, num_hidden_layers=1, dropout=0.1)
    update, batch, seed = Updater(objective, settings, Ranks(), 1), batch_of(model_type), tf.constant(1)

    def whole(batch):
        (piece,), totals = update._micro_batches(batch, seed, RECORDS)
        return update._apply(update._gradients(piece, totals, seed), tf.constant(0.1))

    return tf.function(whole, autograph=False).get_concrete_function(batch).graph.get_operations()


def is_large(tensor):
    """Shapes and axes belong on the host."""
    return (tensor.shape.num_elements() or 0) >= RECORDS


def stays_on_a_gpu(operation):
    def count(argument):
        return operation.get_attr(argument.number_attr) if argument.number_attr else 1

    names = [
        each.name
        for each in (*operation.op_def.input_arg, *operation.op_def.output_arg)
        for _ in range(count(each))
    ]
    tensors = zip(names, (*operation.inputs, *operation.outputs), strict=False)
    large = {name for name, tensor in tensors if is_large(tensor)}
    return not large or any(
        kernel.device_type in ("GPU", "DEFAULT")
        and not large.intersection(kernel.host_memory_arg)
        and all(
            operation.node_def.attr[each.name].type in each.allowed_values.list.type
            for each in kernel.constraint
        )
        for kernel in get_registered_kernels_for_op(operation.type).kernel
    )


# `If` holds float16's optimizer, which the other precisions show.
found = [
    each
    for case in sys.argv[1:]
    for each in operations(*case.split(":"))
    if each.type not in ("Const", "Placeholder", "If")
]
seen = {
    "all": found,
    "int32": [each for each in found if any(out.dtype == tf.int32 and is_large(out) for out in each.outputs)],
    "on_host": [each for each in found if not stays_on_a_gpu(each)],
}
print(json.dumps({name: sorted({each.type for each in some}) for name, some in seen.items()}))
