"""The settings of decoding and scoring."""

from corpusmill.core.settings import Settings


class Decoding(Settings):
    """How a model's outputs become text."""
