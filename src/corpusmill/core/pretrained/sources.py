"""Where a transformers model comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from corpusmill.core.steps.step import Step


@dataclass(frozen=True)
class Source:
    """A model as steps take it: another step's output, or the user's own files."""

    result: str | None = None
    files: Sequence[str] = ()
    steps: Sequence[Step] = field(default_factory=list)
    """Those that fetch and check it."""

    @property
    def checks(self) -> list[str]:
        return [step.outputs["check"] for step in self.steps if "check" in step.outputs]

    def beside(self, inputs: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """A `Step`'s arguments for reading this model and `inputs`."""
        if self.result:
            return {"inputs": {**inputs, "model": [self.result]}}
        return {"inputs": inputs, "raw": {"model": self.files}}
