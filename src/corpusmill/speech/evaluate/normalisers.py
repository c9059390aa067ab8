"""What references and hypotheses both go through before they are compared."""

from collections.abc import Callable
from functools import cache

from corpusmill.speech.data.transcripts import normalise


@cache
def normaliser_named(name: str) -> Callable[[str], str]:
    if name == "labels":
        return normalise
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    whispers = {"whisper": EnglishTextNormalizer, "whisper-basic": BasicTextNormalizer}[name]()
    return lambda text: " ".join(
        whispers(text).split()
    )  # It leaves spaces at the ends, which CER would count.
