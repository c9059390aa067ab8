"""`commonvoice`: a TSV beside `clips`. Columns are found by name, and by default quotes mean nothing."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.corpora.audio.lookups import is_file
from corpusmill.corpora.audio.utterances import utterance
from corpusmill.corpora.paths import joined
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.tables import find_table

IN_A_FOLDER = "validated.tsv"
HEADINGS = ("path", "sentence")


def read(path: Path, encoding: str, quoted: bool | None = None) -> Iterator[Record | Drop]:
    table = find_table(path, encoding, HEADINGS, quoted)
    if not table.names_once(*HEADINGS):
        raise table.refusal(
            "this is not Common Voice's header. It must name `path` and `sentence` once each, "
            "separated by tabs."
        )
    header, folder = table.header, str(path.parent)
    # Editors trim empty cells from a row's end. But one that ends in its sentence may have been broken there.
    fewest = min(len(header), max(header.index("path") + 1, header.index("sentence") + 2))
    for row in table.by_heading(range(fewest, len(table.first.cells) + 1)):
        if isinstance(row, Drop):
            yield row
        else:
            source, cells = row
            clip = _clip(folder, cells["path"].strip())
            yield utterance(source, clip, cells["sentence"], speaker=cells.get("client_id", "").strip())


def _clip(folder: str, name: str) -> str:
    """The first releases name a clip without its suffix."""
    clips = joined(folder, "clips")
    places = (joined(clips, name), joined(clips, f"{name}.mp3"), joined(folder, name))
    return next(filter(is_file, places), places[0])
