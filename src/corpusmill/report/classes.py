"""A classifier's answers by class: precision, recall and F1, and which classes it confuses."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpusmill.report.run import Node, Run
from corpusmill.report.text import bounded_lines, excerpt

MOST_IN_TABLE, MOST_IN_MATRIX = 200, 20
LONGEST_LABEL = 60


class Class(NamedTuple):
    name: str
    examples: int
    answers: int
    right: int

    @property
    def precision(self) -> float:
        return 100 * self.right / max(self.answers, 1)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(self.examples, 1)

    @property
    def f1(self) -> float:
        return 200 * self.right / (self.examples + self.answers)


@dataclass(frozen=True)
class Confusion:
    title: str
    corpus: str
    seeds: int
    """Whose answers are added up."""
    count: int
    """Of all classes, shown or not."""
    classes: list[Class]
    """The commonest first."""
    matrix: list[list[int]]
    """By label and answer, of the first classes. A last row and column hold any others together."""
    too_long: int
    state: str

    @property
    def named(self) -> list[Class]:
        return self.classes[:MOST_IN_MATRIX]


def confusions(run: Run) -> list[Confusion]:
    """Of each entry's labelled corpora."""
    steps = (step for home in run.models for step in run.of_model(home))
    return [
        found
        for step in steps
        if step.receipt and "predictions" in step.plan["outputs"]
        for found in confusion(run, step.home, [step])
    ]


def confusion(run: Run, title: str, steps: Sequence[Node]) -> Iterator[Confusion]:
    """One for these steps' predictions together, or none if they are not those of a classifier."""
    paths = [run.path(step, "predictions") for step in steps]
    with run.reading(paths[0]):
        counts = Counter(pair for path in paths for pair in _pairs(path))
        too_long, pairs = counts[None], {pair: count for pair, count in counts.items() if pair}
        examples, answers = Counter[str](), Counter[str]()
        for (label, answer), count in pairs.items():
            examples[label] += count
            answers[answer] += count
        names = sorted({*examples, *answers}, key=lambda name: (-examples[name], name))
        places = {name: min(place, MOST_IN_MATRIX) for place, name in enumerate(names)}
        size = min(len(names), MOST_IN_MATRIX + 1)
        matrix = [[0] * size for _ in range(size)]
        for (label, answer), count in pairs.items():
            matrix[places[label]][places[answer]] += count
        classes = [
            Class(excerpt(name, LONGEST_LABEL), examples[name], answers[name], counts[name, name])
            for name in names[:MOST_IN_TABLE]
        ]
        if classes:
            yield Confusion(
                title, paths[0].stem, len(paths), len(names), classes, matrix, too_long, steps[0].state
            )


def _pairs(path: Path) -> Iterator[tuple[str, str] | None]:
    """Each label with its answer, and None for a row that is too long to read."""
    for line in bounded_lines(path):
        if not line.endswith(b"\n"):
            yield None
        elif not {"text_a", "label", "prediction"} <= {*(row := json.loads(line))}:
            return  # RACE's letters are places, and no classes.
        elif row["label"] is not None:
            yield str(row["label"]), str(row["prediction"]) or "(no answer)"
