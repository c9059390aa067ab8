"""`deepspeech`: CSV, with Mozilla's header or as deepspeech.pytorch's pairs of audio and transcript files."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.io.lines import read_lines
from corpusmill.corpora.audio.utterances import named_in, place_of, transcribed_in, utterance
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.tables import Row, find_table, quoted_rows

IN_A_FOLDER = "*.csv"
AUDIO, TEXT = "wav_filename", "transcript"


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    line = next((line for line in read_lines(path, encoding) if line.strip()), "")
    delimiter = next((mark for mark in ",;\t" if mark in line), ",")
    table = find_table(path, encoding, (AUDIO, TEXT), True, delimiter)
    if table.names_once(AUDIO, TEXT):
        yield from (row if isinstance(row, Drop) else _headed(*row, path) for row in table.by_heading())
    elif AUDIO not in table.header and (len(table.header) == 2 or line.count(delimiter) == 1):
        rows = quoted_rows(path, encoding, delimiter)
        yield from (row if isinstance(row, Drop) else _pair(row, path, encoding) for row in rows)
    else:
        raise table.refusal(
            f"a `deepspeech` file begins with a header that names {AUDIO} and {TEXT} once each, or has only "
            "rows of an audio file and a transcript file."
        )


def _headed(source: str, cells: dict[str, str], path: Path) -> Record | Drop:
    audio = place_of(path, cells[AUDIO].strip())
    return utterance(source, audio, cells[TEXT], speaker=cells.get("speaker", "").strip())


def _pair(row: Row, path: Path, encoding: str) -> Record | Drop:
    if len(row.cells) < 2 or "".join(row.cells[2:]).strip():
        return Drop(row.source, "wrong_width", row.text)
    audio, transcript = (named_in(path, cell.strip()) for cell in row.cells[:2])
    return transcribed_in(row.source, audio, transcript, encoding)
