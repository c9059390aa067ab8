"""Fail unless TensorFlow can compute on the device, `cpu` or `gpu`."""

import sys

import tensorflow as tf

kind = sys.argv[1].upper()
if not tf.config.list_physical_devices(kind):
    sys.exit(f"Error: TensorFlow {tf.__version__} finds no {kind}, or not the CUDA 12 driver for it")
for gpu in tf.config.list_physical_devices("GPU"):
    tf.config.experimental.set_memory_growth(gpu, True)  # Else it takes all memory, under a running job.
tf.config.set_soft_device_placement(False)
with tf.device(f"{kind}:0"):
    ones = tf.ones([8, 8])
    total = float(tf.reduce_sum(tf.nn.softmax(ones @ ones) + ones))
sys.exit(None if total == 72 else f"Error: a sum that is 72 came to {total}")
