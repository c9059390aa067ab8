"""A few rows of each file of predictions. A row's kind is told from its keys."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from corpusmill.core.provenance.redaction import redact
from corpusmill.report.run import Node, Run
from corpusmill.report.text import bounded_lines, excerpt, fields

ROWS_READ = 500
BYTES_READ = 1 << 22
ROWS_SHOWN = 4
MOST_WORDS = 80

Row = dict[str, Any]


class Word(NamedTuple):
    """Either side is empty where the word was inserted or deleted."""

    reference: str
    output: str


@dataclass(frozen=True)
class Sample:
    number: int
    fields: list[tuple[str, str]]
    words: Sequence[Word] = ()
    words_label: str = "output"
    is_wrong: bool | None = None
    """None where an answer is not simply right or wrong."""


@dataclass(frozen=True)
class Samples:
    step: Node
    corpus: str
    read: int
    wrong: int | None
    rows: list[Sample]

    @property
    def model(self) -> str:
        return str(self.step.plan["outputs"]["predictions"]).rpartition("/predictions/")[0] or self.step.name


def samples(run: Run) -> list[Samples]:
    found = []
    for step in (step for step in run.writing("predictions") if step.receipt):
        with run.reading(path := run.path(step, "predictions")):
            rows, size = {}, 0
            for number, line in enumerate(islice(bounded_lines(path), ROWS_READ), 1):
                if line.endswith(b"\n"):
                    rows[number] = json.loads(line)
                if (size := size + len(line)) > BYTES_READ:
                    break
            if rows:
                found.append(_choose(run, step, path.stem, rows))
    return found


def _choose(run: Run, step: Node, corpus: str, rows: dict[int, Row]) -> Samples:
    """Spread evenly. Where rows are right or wrong, half of those shown are wrong, if so many are."""
    verdicts = {number: _is_wrong(row) for number, row in rows.items()}
    wrong = [number for number in rows if verdicts[number]]
    others = [number for number in rows if not verdicts[number]]
    chosen = _spread(wrong, max(ROWS_SHOWN // 2, ROWS_SHOWN - len(others)))
    chosen += _spread(others, ROWS_SHOWN - len(chosen))
    pieces = _vocabulary(run, step) if "guesses" in rows[chosen[0]] else {}
    shown = [_sample(number, rows[number], pieces) for number in sorted(chosen)]
    return Samples(step, corpus, len(rows), None if None in verdicts.values() else len(wrong), shown)


def _spread(numbers: list[int], count: int) -> list[int]:
    count = min(count, len(numbers))
    return [numbers[index * len(numbers) // count] for index in range(count)]


def _is_wrong(row: Row) -> bool | None:
    if isinstance(row.get("right"), bool):
        return not row["right"]
    if row.get("label") is not None and "prediction" in row:
        return bool(row["label"] != row["prediction"])
    if {"reference", "hypothesis"} <= row.keys() and "source" not in row:
        return bool(row["reference"].split() != row["hypothesis"].split())
    return None


def _sample(number: int, row: Row, pieces: dict[int, str]) -> Sample:
    if {"source", "reference", "hypothesis"} <= row.keys():
        return Sample(
            number,
            fields({"source": row["source"], "reference": row["reference"], "output": row["hypothesis"]}),
        )
    if {"reference", "hypothesis"} <= row.keys():
        return Sample(
            number, fields({"reference": row["reference"]}), _cut(_aligned(row)), is_wrong=_is_wrong(row)
        )
    if {"targets", "guesses"} <= row.keys():
        pairs = zip(row["targets"], row["guesses"], strict=True)
        return Sample(
            number,
            [],
            _cut(Word(*(pieces.get(each, f"#{each}") for each in pair)) for pair in pairs),
            "masked",
        )
    answer = {key: row[key] for key in ("label", "target", "prediction") if key in row}
    rest = {key: _retrieved(value) for key, value in row.items() if key not in (*answer, "right", "passages")}
    return Sample(number, fields(rest) + fields(answer), is_wrong=_is_wrong(row))


def _retrieved(value: Any) -> Any:
    if not isinstance(value, dict) or "has_answer" not in value:
        return value
    hits = value["has_answer"]
    if not any(hits):
        return f"no answer in the top {len(hits)}"
    return f"first answer at rank {hits.index(True) + 1}, in passage {value['ids'][hits.index(True)]}"


def _aligned(row: Row) -> Iterator[Word]:
    """The scorer's own alignment, where the row has it."""
    texts = row["reference"], row["hypothesis"]
    if "alignment" in row and all(redact(text) == text for text in texts):
        yield from (Word(*words) for _, *words in row["alignment"])
        return
    said, heard = (redact(text).split()[: 2 * MOST_WORDS] for text in texts)
    for _, start, end, first, last in SequenceMatcher(None, said, heard, autojunk=False).get_opcodes():
        yield from (Word(*pair) for pair in zip_longest(said[start:end], heard[first:last], fillvalue=""))


def _cut(words: Iterator[Word]) -> list[Word]:
    kept = [Word(excerpt(word.reference), excerpt(word.output)) for word in islice(words, MOST_WORDS)]
    return [*kept, Word("…", "…")] if next(words, None) else kept


def _vocabulary(run: Run, step: Node) -> dict[int, str]:
    for _, path in step.input_paths():
        with suppress(OSError):
            return dict(enumerate((run.results.root / path / "vocab.txt").read_bytes().decode().split("\n")))
    return {}
