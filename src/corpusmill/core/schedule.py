"""The learning rate and optimizer settings of the trainers that we write ourselves."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from corpusmill.core.settings import Settings, Share


class Optimizer(Settings):
    """AdamW with clipping, a linear warm-up and a linear decay."""

    batch_size: PositiveInt
    learning_rate: PositiveFloat
    warmup_steps: NonNegativeInt
    decay_steps: PositiveInt | None
    """The update at which the decay ends; null for none. Apart from `steps`, so that those can be raised."""
    final_rate_share: Share
    """The share of `learning_rate` that remains from `decay_steps` on."""
    weight_decay: NonNegativeFloat
    clip_norm: PositiveFloat

    def rate(self, step: int) -> float:
        """The learning rate of update `step`, counted from 0."""
        if step < self.warmup_steps:
            return self.learning_rate * (step + 1) / self.warmup_steps
        if self.decay_steps is None:
            return self.learning_rate
        done = min(1.0, (step - self.warmup_steps) / max(1, self.decay_steps - self.warmup_steps))
        return self.learning_rate * (1 - done * (1 - self.final_rate_share))
