"""Labels as a message names them."""

from collections.abc import Iterable

MOST_NAMED = 10
LONGEST_SHOWN = 60
SHAPES = {1: "one text", 2: "two texts"}


def shown(label: str) -> str:
    return f"'{label}'" if len(label) <= LONGEST_SHOWN else f"'{label[:LONGEST_SHOWN]}…'"


def some(names: Iterable[str]) -> str:
    """A column of identifiers that was taken for the label has thousands."""
    listed = list(names)
    more = f", and {len(listed) - MOST_NAMED:,} more" if listed[MOST_NAMED:] else ""
    return ", ".join(listed[:MOST_NAMED]) + more
