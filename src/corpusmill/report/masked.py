"""Masked words in their sentences. Predictions hold only their ids, and the evaluation records the rest."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json
from corpusmill.report.marking import Word, cut
from corpusmill.report.run import Node, Run

CONTINUES = "##"


class Sentences:
    """Those of some rows of a step's predictions. An export has no records, and then there are none."""

    def __init__(self, run: Run, step: Node, numbers: Collection[int]) -> None:
        from corpusmill.corpora.formats.tfrecord import read

        inputs, root = step.plan["inputs"], run.results.root
        self._pieces: dict[int, str] = {}
        self._records: dict[int, dict[str, Any]] = {}
        with suppress(OSError, KeyError, ValueError, TypeError):
            self._pieces = _pieces_of(Path(root, inputs["model"][0]))
        with suppress(OSError, KeyError, UserError):
            records = islice(read(root / inputs["records"][0], "utf-8"), max(numbers))
            self._records = {at: each.data for at, each in enumerate(records, 1) if at in numbers}

    def words(self, number: int, row: Mapping[str, Any]) -> tuple[str, list[Word]]:
        """The text as it was, and its pieces with the guesses in place."""
        record, targets = self._records.get(number, {}), row["targets"]
        real = record.get("input_mask") or record.get("attention_mask") or ()
        ids = [each for each, is_real in zip(record.get("input_ids", ()), real, strict=False) if is_real]
        guesses = [
            Word(self._piece(target), self._piece(guess), is_masked=True)
            for target, guess in zip(targets, row["guesses"], strict=True)
        ]
        if (places := _places(record, ids, targets)) is None:
            return "", cut(guesses)
        masked, pieces = dict(zip(places, guesses, strict=True)), list(map(self._piece, ids))
        for place, word in masked.items():
            pieces[place] = word.reference
        inner = range(1, len(pieces) - 1)  # Without [CLS] and the last [SEP].
        text = " ".join(pieces[at] for at in inner).replace(f" {CONTINUES}", "").removeprefix(CONTINUES)
        return text, cut(masked.get(at) or _unmasked(pieces[at], at - 1 in masked) for at in inner)

    def _piece(self, number: int) -> str:
        return self._pieces.get(number, f"#{number}")


def _pieces_of(model: Path) -> dict[int, str]:
    """By id, in WordPiece's way: RoBERTa's tokenizers mark the piece that begins a word instead."""
    if (model / "vocab.txt").exists():
        return dict(enumerate((model / "vocab.txt").read_bytes().decode().split("\n")))
    from tokenizers.decoders import ByteLevel

    saved = read_json(model / "tokenizer.json")
    vocabulary = saved["model"]["vocab"]
    if isinstance(vocabulary, dict):
        pieces = {number: ByteLevel().decode([piece]) for piece, number in vocabulary.items()}
    else:
        pieces = {number: piece.replace("\u2581", " ") for number, (piece, _) in enumerate(vocabulary)}
    marked = {number: text[1:] if text[:1] == " " else CONTINUES + text for number, text in pieces.items()}
    return marked | {each["id"]: each["content"] for each in saved["added_tokens"]}


def _unmasked(piece: str, follows_a_guess: bool) -> Word:
    text = piece if follows_a_guess else piece.removeprefix(CONTINUES)
    return Word(text, text, after_space=text == piece)


def _places(record: Mapping[str, Any], ids: Sequence[int], targets: Sequence[int]) -> Sequence[int] | None:
    """None unless the record is the one that these targets were masked in."""
    if "masked_lm_positions" in record:
        is_its_own = record["masked_lm_ids"][: len(targets)] == targets
        return record["masked_lm_positions"][: len(targets)] if is_its_own else None
    # ELECTRA draws its masks as it runs. A piece that occurs twice is taken to be masked at its first place.
    free, places = list[int | None](ids), []
    for target in targets:
        if target not in free:
            return None
        places.append(free.index(target))
        free[places[-1]] = None
    return places
