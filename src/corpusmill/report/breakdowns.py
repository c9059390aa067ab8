"""Scores by the values of a column, as a table with a row for each value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from corpusmill.core.scoring.baselines import BASELINE
from corpusmill.core.scoring.scores import Score

MOST_VALUES_SHOWN = 200


@dataclass(frozen=True)
class Breakdown:
    """One model on one corpus, by one column."""

    model: str
    corpus: str
    split: str
    column: str
    scores: dict[str, dict[str, Score]]
    """By value and metric."""

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for own in self.scores.values() for metric in own))

    def size(self, value: str) -> int:
        return next(iter(self.scores[value].values())).n

    @property
    def shown(self) -> list[str]:
        """The values with the most examples, in the table's order."""
        largest = {*sorted(self.scores, key=self.size, reverse=True)[:MOST_VALUES_SHOWN]}
        return [value for value in self.scores if value in largest]


def breakdowns(scores: Sequence[Score]) -> list[Breakdown]:
    tables: dict[tuple[str, str, str, str], dict[str, dict[str, Score]]] = defaultdict(dict)
    for score in scores:
        if score.group and not score.model.startswith(BASELINE):
            column, value = score.group
            table = tables[score.model, score.whole_corpus, score.split, column]
            table.setdefault(value, {})[score.metric] = score
    return [Breakdown(*about, table) for about, table in tables.items()]
