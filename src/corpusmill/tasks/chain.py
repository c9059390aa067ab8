"""The steps that most tasks have. Each group of tasks has its own scripts for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from corpusmill.core.settings import Settings, Training
from corpusmill.core.steps.step import Step, score_step
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.tasks.entry import TaskEntry, TunedEntry
from corpusmill.tasks.sources import Source

Inputs = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Chain:
    """Makes one task's steps, from its data to its scores."""

    home: str
    group: str
    entry: TaskEntry
    start: Source

    @property
    def scored(self) -> Source:
        return Source(f"{self.home}/best") if self.entry.trains else self.start

    def script(self, name: str) -> str:
        return f"tasks/{self.group}/{name}.py"

    def on_torch(self, *parts: type[Settings]) -> dict[str, Any]:
        """A `Step`'s arguments for running the model with these settings."""
        spread = {"threads": self.entry.threads, "workers": self.entry.workers}
        return {"environment": "torch", "settings": self.entry.part(*parts), **spread}

    def data(self) -> Step:
        assert isinstance(self.entry, TunedEntry)
        settings = {"task": self.entry.task}
        step = data_step(
            self.home, self.entry, revision=2, settings=settings, outputs={"train": "train.jsonl"}
        )
        return replace(step, script=self.script("data"))

    def examples(self, corpus: str, **settings: Any) -> Step:
        return Step(
            name=f"{self.home}/eval/{corpus}",
            script=self.script("eval_set"),
            revision=2,
            settings={"task": self.entry.task, **settings},
            inputs={"records": records_of([corpus])},
            outputs={"examples": f"{self.home}/data/eval/{corpus}.jsonl"},
        )

    def train(self, part: type[Settings], train: Step, dev: Sequence[Step]) -> Step:
        inputs = {"train": [_main_output(train)], "dev": list(map(_main_output, dev))}
        return Step(
            name=f"{self.home}/train",
            script=self.script("train"),
            revision=1,
            stage="train",
            outputs={"best": f"{self.home}/best"},
            **self.on_torch(Training, part),
            **self.start.beside(inputs),
        )

    def predictions(self, corpus: str) -> str:
        return f"{self.home}/predictions/{corpus}.jsonl"

    def predict(self, corpus: str, part: type[Settings], examples: Step) -> Step:
        return Step(
            name=f"{self.home}/predict/{corpus}",
            script=self.script("predict"),
            revision=1,
            stage="score",
            outputs={"predictions": self.predictions(corpus)},
            **self.on_torch(part),
            **self.scored.beside({"examples": [_main_output(examples)]}),
        )

    def score(self, settings: Mapping[str, Any], inputs: Inputs | None = None) -> Step:
        """It reads the model's description too, for the signature."""
        predictions = {corpus: self.predictions(corpus) for corpus, _ in self.entry.splits}
        step = score_step(self.home, self.entry.splits, predictions, revision=1, settings=settings)
        named = {**step.inputs, **(inputs or {}), "check": self.start.checks}
        return replace(step, script=self.script("score"), **self.scored.beside(named))


def _main_output(step: Step) -> str:
    return next(iter(step.outputs.values()))
