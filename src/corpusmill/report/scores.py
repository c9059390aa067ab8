"""Each model's scores beside their baselines, and the one that stands for the model."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from corpusmill.core.scoring.baselines import BASELINE, with_baselines
from corpusmill.core.scoring.comparing import final_scores, lower_is_better
from corpusmill.core.scoring.scores import Score, read_scores
from corpusmill.report.breakdowns import Breakdown, breakdowns
from corpusmill.report.run import Run, State, most_pressing

PERCENTAGE = re.compile(r"(chrf\+*|bleu|wer|cer|accuracy|f1|top_\d+)$")


@dataclass(frozen=True)
class Row:
    score: Score
    baseline: Score | None
    scale: float
    """The right end of the row's axis, which starts at zero."""

    @property
    def baseline_name(self) -> str:
        return self.baseline.model.removeprefix(BASELINE) if self.baseline else ""

    @property
    def lower_is_better(self) -> bool:
        return lower_is_better(self.score.metric)

    @property
    def is_worse(self) -> bool:
        """Than its baseline."""
        lead = self.score.value - self.baseline.value if self.baseline else 0
        return lead > 0 if self.lower_is_better else lead < 0

    @property
    def beam(self) -> str | None:
        return beam_of(self.score)


@dataclass(frozen=True)
class Model:
    home: str
    state: State
    rows: list[Row]
    is_current: bool
    """Whether the scores are those of the present settings and data."""
    breakdowns: Sequence[Breakdown] = ()

    @property
    def headline(self) -> Row | None:
        """By position and never by value: the first metric and test corpus, of the chain's last model."""
        final = final_scores([row.score for row in self.rows])
        rows = [row for row in self.rows if row.score in final]
        return next((row for row in rows if row.score.split == "test"), rows[0] if rows else None)


def beam_of(score: Score) -> str | None:
    return found[1] if (found := re.search(r"(?:^|\|)beam:(\d+)", score.signature)) else None


def models(run: Run) -> list[Model]:
    found = []
    for home in run.models:
        steps = [*run.of_model(home), *run.work_of(home).values()]
        scorers = [step for step in run.of_model(home) if step.receipt and "scores" in step.plan["outputs"]]
        scores: list[Score] = []
        for step in scorers:
            with run.reading(path := run.path(step, "scores")):
                scores += read_scores(path)
        rows = [
            Row(score, baseline, _scale(score.metric, scores)) for score, baseline in with_baselines(scores)
        ]
        # A step that the target `all` does not call for, such as a trial, may wait for ever.
        state = most_pressing([step for step in steps if step.state != "waiting"] if scorers else steps)
        is_current = all(step.state == "done" for step in scorers)
        found.append(Model(home, state, rows, is_current, breakdowns(scores)))
    return found


def _scale(metric: str, scores: list[Score]) -> float:
    ends = [max(score.high, score.value) for score in scores if score.metric == metric and not score.group]
    return max([*filter(math.isfinite, ends), 100 if PERCENTAGE.search(metric) else 1e-9])
