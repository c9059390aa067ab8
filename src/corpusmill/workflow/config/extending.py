"""`extends`: an entry with another's keys under its own."""

from collections.abc import Iterable
from typing import Any

from corpusmill.core.errors import suggest
from corpusmill.core.settings import wrong_key

# Two spellings of one thing, so an entry's own one replaces both.
ALIKE = {
    "train": ("shares",),
    "train_data": ("train", "shares"),
    "valid_data": ("dev",),
    "test_data": ("test",),
    "teachers": ("model", "model_revision", "prompt", "src_code", "trg_code"),
    "model": ("teachers",),
}


def lines_of_descent(family: str, section: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Each entry's own keys, and then those of each that it extends. Malformed ones are left out."""
    entries = {str(name): entry for name, entry in section.items() if isinstance(entry, dict)}
    found = {}
    for name in entries:
        names = [name]
        while (given := entries[names[-1]].get("extends")) is not None:
            key, base = f"{family}.{names[-1]}.extends", str(given).removeprefix(f"{family}/")
            if base not in entries:
                hint = suggest(base, entries.keys() - {names[-1]})
                raise wrong_key(key, f"there is no entry '{base}' under `{family}`. {hint}")
            if base in names:
                circle = " -> ".join([*names[names.index(base) :], base])
                raise wrong_key(key, f"these entries extend each other, in a circle: {circle}. Remove one.")
            names.append(base)
        found[name] = [entries[each] for each in names]
    return found


def extended(line: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """An entry's own key takes the place of the other's whole value, also where that is a mapping."""
    merged: dict[str, Any] = {}
    for entry in reversed(list(line)):
        replaced = {other for key in entry for other in ALIKE.get(key, ())}
        merged = {key: value for key, value in merged.items() if key not in replaced} | entry
    return {key: value for key, value in merged.items() if key != "extends"}
