"""The schedule of an entry that fine-tunes another. That one's own would undo much of what it has learnt."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import ceil
from typing import Any

from corpusmill.core.models import read_presets
from corpusmill.core.settings import as_list
from corpusmill.translation.settings import Translation, entry_of

RATE_DIVISOR, WARMUP_DIVISOR = 5, 3

Lines = Mapping[str, Sequence[Mapping[str, Any]]]
"""Each entry's own keys, and then those of each that it extends, as the config gives them."""


def fine_tuning_schedule(name: str, lines: Lines, seen: tuple[str, ...] = ()) -> dict[str, Any]:
    """The keys that the entry leaves unset. Whatever is wrong is left for the checks that follow."""
    line = lines[name]
    place, start = _fine_tunes(line, lines)
    if start is None or start in seen:
        return {}
    theirs = {key: value for entry in reversed(lines[start]) for key, value in entry.items()}
    preset = read_presets(Translation.presets).get(str(theirs.get("preset", "laptop")), {})
    theirs = preset | theirs | fine_tuning_schedule(start, lines, (*seen, name))
    # One that was itself fine-tuned has such a schedule already.
    rate, warmup = (1, 1) if _fine_tunes(lines[start], lines)[1] else (RATE_DIVISOR, WARMUP_DIVISOR)
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        schedule = {
            "learning_rate": float(f"{float(theirs['learning_rate']) / rate:.6g}"),
            "warmup_steps": ceil(float(theirs["warmup_steps"]) / warmup),
        }
        return {
            key: value
            for key, value in schedule.items()
            if all(key not in each for each in line[: place + 1])
        }
    return {}


def _fine_tunes(line: Sequence[Mapping[str, Any]], lines: Lines) -> tuple[int, str | None]:
    """Which of the line gives the teachers; and the entry that they start from, if all that train do."""
    place = next((place for place, entry in enumerate(line) if "teachers" in entry), 0)
    starts = []
    for teacher in as_list(line[place].get("teachers")):
        if isinstance(teacher, dict) and str(teacher.get("finetune")).lower() in ("true", "yes", "on", "1"):
            starts.append(entry_of(str(teacher.get("model"))).removeprefix("translation/"))
            if not str(teacher.get("model")).startswith("translation/") or starts[-1] not in lines:
                return place, None
        elif isinstance(teacher, dict) and not teacher.get("model"):
            return place, None
    return place, next(iter(starts), None)
