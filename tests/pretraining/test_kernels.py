"""No tensor of a batch's size may leave the GPU in the course of an update."""

import pytest

from tests.project import CHECKOUT, in_environment

PROBE = CHECKOUT / "tests/pretraining/probe_kernels.py"


def test_electra_computes_nothing_in_int32(frameworks):
    seen = in_environment("tensorflow", PROBE, "electra:float32")
    assert {"Cumsum", "LessEqual"} <= set(seen["all"])
    assert seen["int32"] == ["TopKV2"]  # Its places are cast at once.


@pytest.mark.gpu
def test_every_operation_has_a_kernel_that_stays_on_the_gpu():
    """It needs TensorFlow's build for GPUs, but no card."""
    cases = ("bert:bfloat16", "albert:bfloat16", "electra:bfloat16", "electra:float16", "bert:float32")
    seen = in_environment("tensorflow", PROBE, *cases, device="gpu")
    assert seen["on_host"] == []
    # These two refuse to run on a GPU that must repeat its bits.
    assert not {"SparseSoftmaxCrossEntropyWithLogits", "SoftmaxCrossEntropyWithLogits"} & set(seen["all"])
