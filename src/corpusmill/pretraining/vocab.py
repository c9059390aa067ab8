"""A WordPiece vocabulary, given or trained, and how often the training text uses each piece."""

from collections import Counter
from io import BytesIO
from pathlib import Path

import sentencepiece

from corpusmill.core.errors import UserError
from corpusmill.core.files import write_json, write_text
from corpusmill.core.job import Job
from corpusmill.corpora.records import read_records
from corpusmill.pretraining.data_settings import Casing, Vocabulary
from corpusmill.pretraining.wordpiece import SPECIAL, Encoder, Splitter, read_vocabulary

WORD_START = "\u2581"
MAX_UNKNOWN_SHARE = 0.5


def build_vocabulary(job: Job) -> None:
    words: Counter[str] = Counter()
    for record in read_records(job.input("documents")):
        words.update(record.data["text"].split())
    given = job.raw("vocab") or job.inputs("vocab")
    pieces = (
        read_vocabulary(given[0]) if given else train_pieces(words, job.settings(Vocabulary), job.scratch)
    )

    encoder = Encoder(pieces, job.settings(Casing).lowercase)
    counts = [0] * len(pieces)
    for word, count in words.items():
        for piece in encoder.word(word):
            counts[piece] += count
    unknown = counts[encoder.ids["[UNK]"]] / max(1, sum(counts))
    if unknown > MAX_UNKNOWN_SHARE:
        raise UserError(
            f"{unknown:.0%} of the training text becomes [UNK]. Check that `vocab` and `lowercase` suit its "
            "language, and that it has spaces between its words."
        )
    write_text(job.output("vocab"), "".join(f"{piece}\n" for piece in pieces))
    write_json(job.output("unigrams"), counts)
    job.count(pieces=len(pieces), tokens=sum(counts))


def train_pieces(words: Counter[str], settings: Vocabulary, scratch: Path) -> list[str]:
    """Byte-pair merges by SentencePiece, as WordPiece. The tokenizers trainer is not repeatable."""
    splitter = Splitter(settings.lowercase)
    parts: Counter[str] = Counter()
    for word, count in words.items():
        for part in splitter.parts(word):
            parts[part] += count
    if not parts:
        raise UserError("The training text has no words to learn a vocabulary from. Check its corpora.")
    table = scratch / "words.tsv"
    table.write_text("".join(f"{part}\t{count}\n" for part, count in sorted(parts.items())), encoding="utf-8")

    # Each character must be able to begin a word and to continue one, or its word becomes [UNK].
    characters: Counter[str] = Counter()
    for part, count in parts.items():
        for character in set(part):
            characters[character] += count
    inner = {character for part in parts for character in part[1:]}
    commonest = sorted(characters, key=lambda character: (-characters[character], character))
    alphabet = [form for each in commonest for form in ([each, f"##{each}"] if each in inner else [each])]
    merges = _merges(table, settings.vocab_size + len(characters) + 4)
    pieces = dict.fromkeys([*SPECIAL, *alphabet[: settings.vocab_size * 3 // 4], *merges])
    return list(pieces)[: settings.vocab_size]


def _merges(table: Path, size: int) -> list[str]:
    model = BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=[str(table)],
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        num_threads=1,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=1,
    )
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [
        learnt.id_to_piece(index)
        for index in range(learnt.get_piece_size())
        if not (learnt.is_control(index) or learnt.is_unknown(index))
    ]
    return [piece[1:] if piece[0] == WORD_START else f"##{piece}" for piece in pieces if len(piece) > 1]
