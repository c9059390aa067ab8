"""What references and hypotheses both go through before they are compared."""

from collections.abc import Callable
from functools import cache

from corpusmill.corpora.audio.utterances import recording
from corpusmill.speech.data import transcripts
from corpusmill.speech.evaluate.alignment import align
from corpusmill.speech.evaluate.predictions import Row, prediction


@cache
def normaliser_named(name: str) -> Callable[[str], str]:
    if name == "labels":
        return transcripts.normalise
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    whispers = {"whisper": EnglishTextNormalizer, "whisper-basic": BasicTextNormalizer}[name]()
    return lambda text: " ".join(
        whispers(text).split()
    )  # It leaves spaces at the ends, which CER would count.


def aligned(
    utterance: Row, normalise: Callable[[str], str], transcript: str, greedy: str | None = None
) -> Row:
    """A row of predictions. `greedy` is given where `transcript` comes from a beam search."""
    reference = normalise(utterance["text"])
    found = {key: utterance[key] for key in ("id", "speaker") if key in utterance}
    found |= {"recording": recording(utterance), "transcript": transcript, "reference": reference}
    found |= align(reference, normalise(transcript))
    return prediction(
        utterance, found | ({} if greedy is None else {"greedy": align(reference, normalise(greedy))})
    )
