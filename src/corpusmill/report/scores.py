"""Each model's scores beside their baselines, and the one that stands for the model."""

import math
import re
from dataclasses import dataclass

from corpusmill.core.scoring.baselines import BASELINE, with_baselines
from corpusmill.core.scoring.scores import Score, read_scores
from corpusmill.report.run import Run, State, most_pressing

LOWER_IS_BETTER = ("wer", "cer", "loss", "perplexity", "average_rank")
PERCENTAGE = re.compile(r"(chrf|bleu|wer|cer|accuracy|f1|top_\d+)$")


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
        return self.score.metric.endswith(LOWER_IS_BETTER)


@dataclass(frozen=True)
class Model:
    home: str
    state: State
    rows: list[Row]
    is_current: bool
    """Whether the scores are those of the present settings and data."""

    @property
    def headline(self) -> Row | None:
        """By position and never by value: the first metric and test corpus, of the chain's last model."""
        rows = [row for row in self.rows if row.score.split == "test"] or self.rows
        first = [
            row
            for row in rows
            if (row.score.corpus, row.score.metric) == (rows[0].score.corpus, rows[0].score.metric)
        ]
        return first[-1] if first else None


def models(run: Run) -> list[Model]:
    found = []
    for home in run.models:
        steps = run.of_model(home)
        scorers = [step for step in steps if step.receipt and "scores" in step.plan["outputs"]]
        scores: list[Score] = []
        for step in scorers:
            with run.reading(path := run.path(step, "scores")):
                scores += read_scores(path)
        rows = [
            Row(score, baseline, _scale(score.metric, scores)) for score, baseline in with_baselines(scores)
        ]
        # A step that the target `all` does not call for, such as a trial, may wait for ever.
        state = most_pressing([step for step in steps if step.state != "waiting"] if scorers else steps)
        found.append(Model(home, state, rows, all(step.state == "done" for step in scorers)))
    return found


def _scale(metric: str, scores: list[Score]) -> float:
    ends = [max(score.high, score.value) for score in scores if score.metric == metric]
    return max([*filter(math.isfinite, ends), 100 if PERCENTAGE.search(metric) else 1e-9])
