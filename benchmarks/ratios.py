"""What each benchmark comes to: ratios to a peer, set against their targets."""

from typing import Literal, NamedTuple


class Ratio(NamedTuple):
    what: str
    value: float
    bound: Literal["at least", "at most"]
    target: float

    @property
    def is_met(self) -> bool:
        return self.value >= self.target if self.bound == "at least" else self.value <= self.target
