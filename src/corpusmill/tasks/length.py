"""How long fine-tuning lasts."""

from corpusmill.tasks.settings import FineTuning


def fit_to_data(settings: FineTuning, steps: int | None, examples: int) -> tuple[FineTuning, int]:
    """The settings with their decay filled in, and the number of updates."""
    if settings.epochs is None:
        assert steps is not None
        return settings, steps
    whole = max(1, settings.epochs * examples // settings.batch_size)
    return settings.model_copy(update={"decay_steps": settings.decay_steps or whole}), min(
        whole, steps or whole
    )
