"""`deepspeech`: CSV, with Mozilla's header or as deepspeech.pytorch's pairs of audio and transcript files."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.lines import read_lines
from corpusmill.corpora.dpr_rows import Row, read_rows
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.utterances import named_in, transcribed_in, utterance

IN_A_FOLDER = "*.csv"
AUDIO, TEXT = "wav_filename", "transcript"


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    line = next((line for line in read_lines(path, encoding) if line.strip()), "")
    delimiter = next((mark for mark in ",;\t" if mark in line), ",")
    rows = (row for row in read_rows(path, encoding, delimiter) if isinstance(row, Drop) or any(row.cells))
    if (first := next(rows, None)) is None:
        return
    header = [name.strip().lower() for name in first.cells] if isinstance(first, Row) else []
    if header.count(AUDIO) == header.count(TEXT) == 1:
        yield from (_headed(row, header, path) if isinstance(row, Row) else row for row in rows)
    elif AUDIO not in header and len(header) <= 2 and delimiter in line:
        yield from (
            _pair(row, path, encoding) if isinstance(row, Row) else row for row in chain([first], rows)
        )
    else:
        raise UserError(
            f"{first.source}: a `deepspeech` file begins with a header that names {AUDIO} and {TEXT} once "
            f"each, or has only rows of an audio file and a transcript file. Found: {line[:120]!r}"
        )


def _headed(row: Row, header: list[str], path: Path) -> Record | Drop:
    if len(row.cells) < len(header) or any(cell.strip() for cell in row.cells[len(header) :]):
        return Drop(row.source, "wrong_width", row.cells)
    cells = dict(zip(header, map(str.strip, row.cells), strict=False))
    if cells[AUDIO].lower() == AUDIO:
        return Drop(row.source, "repeated_header", row.cells)
    return utterance(row.source, named_in(path, cells[AUDIO]), cells[TEXT], speaker=cells.get("speaker"))


def _pair(row: Row, path: Path, encoding: str) -> Record | Drop:
    if len(row.cells) != 2:
        return Drop(row.source, "wrong_width", row.cells)
    audio, transcript = (named_in(path, cell.strip()) for cell in row.cells)
    return transcribed_in(row.source, audio, transcript, encoding)
