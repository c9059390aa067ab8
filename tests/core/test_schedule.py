import pytest

from corpusmill.core.training.schedule import Optimizer

REST = {"batch_size": 1, "weight_decay": 0, "clip_norm": 1, "learning_rate": 1, "final_rate_share": 0.2}


@pytest.mark.parametrize(
    ("decay_steps", "step", "rate"),
    [(110, 0, 0.1), (110, 9, 1), (110, 60, 0.6), (110, 110, 0.2), (110, 999, 0.2), (None, 999, 1)],
)
def test_warm_up_then_decay(decay_steps, step, rate):
    assert Optimizer(warmup_steps=10, decay_steps=decay_steps, **REST).rate(step) == pytest.approx(rate)


@pytest.mark.parametrize(("step", "rate"), [(4, 0.5), (10, 1), (30, 1), (70, 0.4), (110, 0.2), (999, 0.2)])
def test_hold_then_polynomial_decay(step, rate):
    schedule = Optimizer(warmup_steps=10, hold_steps=20, decay_steps=110, decay_power=2, **REST)
    assert schedule.rate(step) == pytest.approx(rate)
