"""A step reads only what its plan and its makers' receipts say, and only while that stays as it is."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import DigestCache, files_of
from corpusmill.core.io.files import files_under
from corpusmill.core.io.stamps import stamp
from corpusmill.core.provenance.receipts import entry, read_receipt
from corpusmill.core.steps.step import Plan, Results


def checked_inputs(plan: Plan, results: Results, makers: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    """The entries for the step's receipt. `makers` are the steps that wrote its inputs, if any did."""
    digests = DigestCache(results.root)
    written: dict[str, dict[str, Any]] = {}
    for file in (file for files in plan["raw"].values() for file in files):
        if digests.digest(file["path"]) != file["sha256"]:
            raise changed_in_the_run(file["path"])
    for maker in makers:
        if (receipt := read_receipt(results.receipt(maker))) is None:
            raise UserError(f"{results.receipt(maker)} is missing or damaged. Run again to make it anew.")
        written |= {output["path"]: output for output in receipt["outputs"].values()}

    def checked(path: str) -> dict[str, Any]:
        if (made := written.get(path)) is None:
            return entry(results.root, path)
        if damaged := digests.damaged(made):
            raise UserError(
                f"{results.root / damaged[0]} differs from its receipt. Run again to make it anew."
            )
        named = {results.root / file for file in files_of(made)}
        if added := [file for file in _visible(results.root / path) if file not in named]:
            raise UserError(f"No receipt names {added[0]}, and this step might read it. Move it elsewhere.")
        return dict(made)

    inputs = {key: list(map(checked, paths)) for key, paths in plan["inputs"].items()}
    digests.save()
    return inputs


def changed_in_the_run(path: str) -> UserError:
    return UserError(f"{path} changed during the run. Run again once it is complete.")


def input_stamps(plan: Plan, results: Results) -> dict[str, Any]:
    """They differ after any change to a file that the step reads, also one that was undone."""
    files = {file["path"]: Path(file["path"]) for files in plan["raw"].values() for file in files}
    for path in (path for paths in plan["inputs"].values() for path in paths):
        files |= {str(file.relative_to(results.root)): file for file in _visible(results.root / path)}
    return {name: [stamp(file), _link_stamp(file)] for name, file in files.items()}


def _link_stamp(file: Path) -> int | None:
    return os.lstat(file).st_ctime_ns if file.is_symlink() else None


def _visible(path: Path) -> list[Path]:
    """File managers and editors leave hidden files in any folder."""
    return [file for file in files_under(path) if file == path or not file.name.startswith(".")]
