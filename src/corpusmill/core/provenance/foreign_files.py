"""What a user's own rules write into the results folder. No receipt names it, and that is no fault."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.core.provenance.receipts import DAMAGE
from corpusmill.core.steps.step import Results

FOREIGN_VERSION = 1
LIST = "plans/.foreign_files.json"


def foreign_files(results: Results) -> dict[str, str]:
    """Files and folders, from the results folder, each with the name of its rule."""
    with suppress(*DAMAGE):
        return dict(read_versioned(results.root / LIST, FOREIGN_VERSION)["rules"])
    return {}


def note_foreign_files(results: Results, rule: str, paths: Iterable[str]) -> None:
    places = (Path(os.path.relpath(path, results.root)) for path in paths)
    inside = {place.as_posix(): rule for place in places if place.parts and place.parts[0] != ".."}
    if inside and not inside.items() <= (known := foreign_files(results)).items():
        write_json(results.root / LIST, {"format_version": FOREIGN_VERSION, "rules": known | inside})
