"""How wrong each row of a file of predictions is, and a row as it is shown. Its keys tell its kind."""

import json
import math
from array import array
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Levenshtein

from corpusmill.corpora.further_references import FURTHER
from corpusmill.report.marking import Word, both_sides, merged
from corpusmill.report.masked import Sentences
from corpusmill.report.text import bounded_lines, fields

Row = dict[str, Any]
RETRIEVERS = ("dense", "bm25")


class Line(NamedTuple):
    label: str
    text: str = ""
    words: list[Word] | None = None
    """In place of the text, where some are marked."""


@dataclass(frozen=True)
class Sample:
    number: int
    given: list[Line]
    """What is the same for every model."""
    answer: list[Line] = field(default_factory=list)
    verdict: str = ""
    is_wrong: bool | None = None
    """None where an answer is not simply right or wrong."""


def faults(path: Path) -> NDArray[np.float64]:
    """Of each row: 0 if it is right, more the worse it is, and NaN if it cannot be judged."""
    lines = bounded_lines(path)
    found = array("d", (_fault(json.loads(line)) if line.endswith(b"\n") else math.nan for line in lines))
    return np.array(found)


def rows_at(path: Path, numbers: Collection[int]) -> dict[int, Row]:
    """They count from 1. One that is too long to show is left out."""
    lines = zip(range(1, max(numbers, default=0) + 1), bounded_lines(path), strict=False)
    return {at: json.loads(line) for at, line in lines if at in numbers and line.endswith(b"\n")}


def is_masked(row: Row) -> bool:
    return {"targets", "guesses", "losses"} <= row.keys()


def _is_labelled(row: Row) -> bool:
    return "label" in row and "prediction" in row


def _reference(row: Row) -> str:
    """Of a translation's several, the nearest."""
    further = (each for own in row.get(FURTHER, {}).values() for each in own if each)
    return str(min([row["reference"], *further], key=partial(Indel.normalized_distance, row["hypothesis"])))


def _fault(row: Row) -> float:
    if _is_labelled(row):  # First, since an example may carry columns of any name.
        return math.nan if row["label"] is None else float(row["label"] != row["prediction"])
    if "reference" in row and "hypothesis" in row:
        if "source" in row:
            return Indel.normalized_distance(_reference(row), row["hypothesis"])
        return Levenshtein.distance(row["reference"].split(), row["hypothesis"].split())
    if is_masked(row):
        return float(sum(row["losses"]))
    if isinstance(row.get("right"), bool):
        return 0 if row["right"] else float(row.get("loss", 1))
    for found in (row[key] for key in RETRIEVERS if isinstance(row.get(key), dict)):
        return float(found["rank"] if "rank" in found else [*found["has_answer"], True].index(True))
    return math.nan


def sample(number: int, row: Row, sentences: Sentences | None) -> Sample:
    fault = _fault(row)
    is_wrong = None if math.isnan(fault) else fault > 0
    if sentences:
        wrong = sum(target != guess for target, guess in zip(row["targets"], row["guesses"], strict=True))
        verdict = f"{wrong} of {len(row['targets'])} wrong, loss {fault:.1f}"
        text, words = sentences.words(number, row)
        return Sample(number, _lines({"text": text} if text else {}), [Line("masked", words=words)], verdict)
    if {"reference", "hypothesis"} <= row.keys() and not _is_labelled(row):
        if "source" in row:
            reference, output = both_sides(_reference(row), row["hypothesis"])
            given = [*_lines({"source": row["source"]}), Line("reference", words=reference)]
            verdict = f"{math.ceil(100 * fault)}% of characters differ"
        else:
            given, output = _lines({"reference": row["reference"]}), merged(row)
            verdict = f"{fault:.0f} word error{'s' * (fault != 1)}"
        return Sample(number, given, [Line("output", words=output)], verdict if is_wrong else "", is_wrong)
    own = ("prediction", *[key for key in RETRIEVERS if isinstance(row.get(key), dict)][:1])
    right: Row = {key: row[key] for key in ("label", "target") if key in row}
    hidden = (*own, *right, "right", "passages", "loss", "tokens_cut", "probabilities")
    given = _lines({key: _retrieved(value) for key, value in row.items() if key not in hidden}) + _lines(
        right
    )
    answer = _lines({key: _retrieved(row[key]) for key in own if key in row})
    marked = [Line(each.label, words=[Word("", each.text)]) if is_wrong else each for each in answer]
    return Sample(
        number,
        given,
        marked,
        f"loss {row['loss']:.1f}" if {"tokens_cut", "loss"} <= row.keys() else "",
        is_wrong,
    )


def _lines(record: Row) -> list[Line]:
    return [Line(*each) for each in fields(record)]


def _retrieved(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"rank"}:
        return f"its passage at rank {value['rank'] + 1}"
    if not isinstance(value, dict) or "has_answer" not in value:
        return value
    hits = value["has_answer"]
    if not any(hits):
        return f"no answer in the top {len(hits)}"
    return f"first answer at rank {hits.index(True) + 1}, in passage {value['ids'][hits.index(True)]}"
