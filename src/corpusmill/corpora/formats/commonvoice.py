"""`commonvoice`: a TSV beside `clips`. Columns are found by name, and quotes mean nothing."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.lookups import is_file
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.utterances import utterance

IN_A_FOLDER = "validated.tsv"
NEEDED = ("path", "sentence")


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    lines = ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())
    number, first = next(lines, (1, ""))
    header = [name.strip().lower() for name in first.split("\t")]
    if any(header.count(name) != 1 for name in NEEDED):
        raise UserError(
            f"{path}:{number}: this is not Common Voice's header. It must name `path` and `sentence` once "
            f"each, separated by tabs and without quotes. Found: {first[:120]!r}"
        )
    # Editors trim empty cells from a row's end. But one that ends in its sentence may have been broken there.
    fewest = min(len(first.rstrip().split("\t")), max(header.index("path") + 1, header.index("sentence") + 2))
    for number, line in lines:
        source, cells = f"{path}:{number}", line.split("\t")
        row = dict(zip(header, cells, strict=False))
        if is_garbled(line):
            yield Drop(source, "invalid_utf8", line)
        elif not fewest <= len(cells) <= len(header):
            yield Drop(source, "wrong_width", line)
        elif line == first:
            yield Drop(source, "repeated_header", line)
        else:
            clip = _clip(path.parent, row["path"].strip())
            yield utterance(source, clip, row["sentence"], speaker=row.get("client_id", "").strip())


def _clip(folder: Path, name: str) -> Path:
    """The first releases name a clip without its suffix."""
    places = (folder / "clips" / name, folder / "clips" / f"{name}.mp3", folder / name)
    return next(filter(is_file, places), places[0])
