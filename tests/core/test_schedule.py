import pytest

from corpusmill.core.schedule import Optimizer

REST = {"batch_size": 1, "weight_decay": 0, "clip_norm": 1, "learning_rate": 1, "final_rate_share": 0.2}


@pytest.mark.parametrize(
    ("decay_steps", "step", "rate"),
    [(110, 0, 0.1), (110, 9, 1), (110, 60, 0.6), (110, 110, 0.2), (110, 999, 0.2), (None, 999, 1)],
)
def test_warm_up_then_decay(decay_steps, step, rate):
    assert Optimizer(warmup_steps=10, decay_steps=decay_steps, **REST).rate(step) == pytest.approx(rate)
