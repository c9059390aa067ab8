"""A run that may have come as a zipped crate."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from corpusmill.audit.inventory import is_crate
from corpusmill.audit.runs import Run, find_run, holds_results, project_near
from corpusmill.core.errors import UserError
from corpusmill.corpora.sources.archives import BY_HAND, unpack


@contextmanager
def opened(
    given: Path | None, configfiles: Sequence[Path] = (), project: Path | None = None
) -> Iterator[Run]:
    """As `find_run`. An archive is unpacked as a stranger's download is, for as long as it is needed."""
    if given and given.suffix == ".zip" and not given.exists():
        raise UserError(f"{given} does not exist. Name what `audit export` wrote, or a results folder.")
    if given is None or not given.is_file():
        yield find_run(given, configfiles, project)
        return
    with tempfile.TemporaryDirectory(prefix="corpusmill-crate-") as folder:
        root = Path(folder) / "crate"
        try:
            unpack(given, root, "file", str(given))
        except UserError as error:
            message = str(error).replace(f" {BY_HAND}", "").replace("results folder", "temporary folder")
            raise UserError(message.replace("`results`", "TMPDIR").replace(" Check the URL.", "")) from None
        # Zipping a crate's folder puts it one level down.
        inside = [each for each in root.iterdir() if each.name != "__MACOSX"]
        root = inside[0] if len(inside) == 1 else root
        if not (is_crate(root) and holds_results(root)):
            raise UserError(f"{given} is no crate. Name a results folder, or what `audit export` wrote.")
        run = find_run(root, (), project)
        yield replace(
            run, project=project or project_near([given.parent, Path.cwd()], run.lineage), shown=given
        )
