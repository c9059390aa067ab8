"""Masked words in their sentences. Predictions hold only their ids, and the evaluation records the rest."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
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
        with suppress(OSError, KeyError):
            vocabulary = Path(root, inputs["model"][0], "vocab.txt").read_bytes().decode()
            self._pieces = dict(enumerate(vocabulary.split("\n")))
        with suppress(OSError, KeyError, UserError):
            records = islice(read(root / inputs["records"][0], "utf-8"), max(numbers))
            self._records = {at: each.data for at, each in enumerate(records, 1) if at in numbers}

    def words(self, number: int, row: Mapping[str, Any]) -> list[Word]:
        record, targets = self._records.get(number, {}), row["targets"]
        real = record.get("input_mask") or record.get("attention_mask") or ()
        ids = [each for each, is_real in zip(record.get("input_ids", ()), real, strict=False) if is_real]
        if (places := _places(record, ids, targets)) is None:
            ids, places = targets, range(len(targets))
        pieces = map(self._piece, ids)
        words = [Word(*[each.removeprefix(CONTINUES)] * 2, not each.startswith(CONTINUES)) for each in pieces]
        for place, target, guess in zip(places, targets, row["guesses"], strict=True):
            words[place] = Word(self._piece(target), self._piece(guess), is_masked=True)
        return cut(words[1:-1] if len(ids) > len(targets) else words)  # Without [CLS] and the last [SEP].

    def _piece(self, number: int) -> str:
        return self._pieces.get(number, f"#{number}")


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
