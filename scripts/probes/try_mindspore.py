"""Fail unless MindSpore can compute on the device, `cpu` or `gpu`."""

import sys

import mindspore
import numpy as np

try:
    mindspore.set_device(sys.argv[1].upper())
except RuntimeError as error:  # Its first line does not say which library the plugin lacks.
    lacking = (line for line in str(error).splitlines() if "libmindspore_gpu" in line)
    sys.exit(f"Error: {next(lacking, error)}")
convolve = mindspore.nn.Conv2d(2, 2, 3, pad_mode="valid", weight_init="ones")
total = convolve(mindspore.Tensor(np.ones((1, 2, 3, 3), np.float32))).asnumpy().sum()
sys.exit(None if total == 36 else f"Error: a sum of 36 ones came to {total}")
