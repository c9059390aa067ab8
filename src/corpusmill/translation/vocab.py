"""The SentencePiece vocabulary that both languages share."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path

import sentencepiece

from corpusmill.core.compression import open_zst
from corpusmill.core.errors import UserError
from corpusmill.translation.settings import Vocabulary


def train_vocabulary(pairs: Path, destination: Path, settings: Vocabulary) -> int:
    """Write the model, and return its number of pieces."""
    model = BytesIO()
    try:
        # An iterator and a writer keep paths out of the model's bytes; one thread keeps its scores the same.
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=_sample(pairs, settings.vocab_sample),
            model_writer=model,
            num_threads=1,
            vocab_size=settings.vocab_size,
            hard_vocab_limit=False,
            character_coverage=0.9999,
            eos_id=0,  # Marian expects these three.
            unk_id=1,
            bos_id=-1,
            minloglevel=1,
        )
    except RuntimeError as error:
        if "required_chars" not in str(error):
            raise
        raise UserError(
            f"The text has more distinct characters than `vocab_size` ({settings.vocab_size}). Raise it."
        ) from error
    destination.write_bytes(model.getvalue())
    return int(sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).get_piece_size())


def _sample(pairs: Path, most: int) -> Iterator[str]:
    """Both sides of evenly spaced pairs, so that every corpus has its share."""
    with open_zst(pairs) as lines:
        stride = -(-sum(1 for _ in lines) // most)
    with open_zst(pairs) as lines:
        for line in islice(lines, 0, None, stride):
            yield from line.decode().rstrip("\n").split("\t")
