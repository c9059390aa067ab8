"""The steps that most tasks have. Each group of tasks has its own scripts for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from corpusmill.core.pretrained.sources import Source
from corpusmill.core.settings import Settings, Training
from corpusmill.core.steps.kinds import new_step, scoring
from corpusmill.core.steps.step import Step
from corpusmill.corpora.steps import records_of, training_corpora
from corpusmill.tasks.entry import TaskEntry, TunedEntry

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

    def step(self, kind: str, **given: Any) -> Step:
        return new_step(kind, self.home, self.group, **given)

    def on_torch(self, *parts: type[Settings]) -> dict[str, Any]:
        """A step's arguments for running the model with these settings."""
        spread = {"threads": self.entry.threads, "workers": self.entry.workers}
        return {"settings": self.entry.part(*parts), **spread}

    def data(self, always_held_out: bool = False) -> Step:
        """With `always_held_out` it reads the dev and test corpora even if it keeps their copies."""
        assert isinstance(self.entry, TunedEntry)
        keeps_leaks = always_held_out and not self.entry.drop_leaks
        return self.step(
            "select_examples",
            optional=bool(self.entry.mixing),
            settings={"task": self.entry.task} | ({"drop_leaks": False} if keeps_leaks else {}),
            inputs=training_corpora(self.entry, always_held_out),
        )

    def examples(self, corpus: str, **settings: Any) -> Step:
        settings, inputs = {"task": self.entry.task, **settings}, {"records": records_of([corpus])}
        return self.step("write_evaluation_examples", corpus=corpus, settings=settings, inputs=inputs)

    def train(self, part: type[Settings], train: Step, dev: Sequence[Step]) -> Step:
        inputs = {"train": [train.output], "dev": [step.output for step in dev]}
        spread = self.on_torch(Training, part)
        if isinstance(self.entry, TunedEntry) and self.entry.mixing:
            inputs["sizes"] = [train.outputs["sizes"]]
            spread["settings"] |= self.entry.mixing
        return self.step("fine_tune", **spread, **self.start.beside(inputs))

    def predict(self, corpus: str, part: type[Settings], examples: Step) -> Step:
        inputs = self.scored.beside({"examples": [examples.output]})
        return self.step("predict", corpus=corpus, **self.on_torch(part), **inputs)

    def score(self, settings: Mapping[str, Any], inputs: Inputs | None = None) -> Step:
        """It reads the model's description too, for the signature."""
        predict = {corpus: self.step("predict", corpus=corpus) for corpus, _ in self.entry.splits}
        settings, predictions = scoring(self.entry.splits, predict, **settings)
        named = {**predictions, **(inputs or {}), "check": self.start.checks}
        return self.step("score_task", settings=settings, **self.scored.beside(named))
