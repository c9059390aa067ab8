"""An entry of `tasks` for LAMBADA or WIKITEXT103."""

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from corpusmill.core.pretrained.settings import Batching
from corpusmill.core.settings import wrong_key
from corpusmill.core.steps.job import Job
from corpusmill.tasks.entry import Length, TaskEntry
from corpusmill.tasks.folders import Needs, stride_problem


class Window(Batching):
    seq_length: Length | None = None
    """The tokens that the model reads at once. By default all its positions, up to 1,024."""


class LastWord(Window):
    task: Literal["LAMBADA"]
    strict_lambada: bool = False
    """Predict the whole last word, not only the last token."""
    lambada_split: Literal["megatron", "lm-eval"] = "megatron"
    """The last word begins after the last whitespace, or as in lm-eval after the last space."""

    @property
    def needs(self) -> Needs:
        return Needs(self.seq_length, causal=True)

    @property
    def target(self) -> str:
        if self.lambada_split == "lm-eval":
            return "word-lm-eval"
        return "word" if self.strict_lambada else "token"


class SlidingWindow(Window):
    task: Literal["WIKITEXT103"]
    overlapping_eval: PositiveInt = 32
    """The window's stride, in tokens."""

    @property
    def needs(self) -> Needs:
        return Needs(self.seq_length, causal=True, stride=self.overlapping_eval)


class Lambada(LastWord, TaskEntry):
    corpus_kind = "LAMBADA passages"

    @model_validator(mode="after")
    def _lm_eval_is_strict(self) -> Self:
        if self.lambada_split == "lm-eval" and not self.strict_lambada:
            raise wrong_key("lambada_split", "lm-eval scores the whole last word. Set `strict_lambada` too.")
        return self


class Wikitext(SlidingWindow, TaskEntry):
    corpus_kind = "documents"

    @model_validator(mode="after")
    def _has_no_columns(self) -> Self:
        if self.score_by:
            raise wrong_key("score_by", "perplexity is of a whole file. List a corpus for each under `test`.")
        return self

    @model_validator(mode="after")
    def _skips_nothing(self) -> Self:
        if self.seq_length and self.overlapping_eval > self.seq_length:
            raise wrong_key("overlapping_eval", stride_problem(self.overlapping_eval, self.seq_length))
        return self


def zero_shot_settings(job: Job) -> LastWord | SlidingWindow:
    return job.settings(LastWord) if job.setting("task") == "LAMBADA" else job.settings(SlidingWindow)
