"""`audiofolder`: recordings with a metadata.csv or .jsonl, as Hugging Face has them, or with subtitles."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError, notice
from corpusmill.corpora.audio.subtitles import RECORDINGS, SUBTITLES, read_cues, recording_of
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.tabular.headings import Wanted
from corpusmill.corpora.tabular.reading import COMPRESSED, records, rows_of

METADATA = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl"}
USUAL = {
    "audio_filepath": ("file_name", "filename", "audio_filepath", "file", "path", "audio"),
    "text": ("text", "transcription", "transcript", "sentence"),
}
OPTIONAL = {
    "speaker": ("speaker", "speaker_id", "client_id"),
    "offset": ("offset",),
    "duration": ("duration",),
}


def raw_files(files: list[str], key: str) -> dict[str, list[str]]:
    """The recordings count too, but as files that these refer to."""
    paths = list(map(Path, files))
    subtitles = [path for path in paths if path.suffix.lower() in SUBTITLES]
    tables = [path for path in paths if path.name.lower().startswith("metadata.") and _format_of(path)]
    if not (subtitles or tables) and not (tables := paths if all(map(_format_of, paths)) else []):
        raise UserError(
            f"{key}: there is no metadata.csv or metadata.jsonl here, and no .srt or .vtt file. Put one "
            "beside the recordings, or name your table itself."
        )
    first: dict[Path, Path] = {}
    for path in (*tables, *subtitles):
        described = path.parent if path.name.lower().startswith("metadata.") else path
        described = recording_of(path) if path.suffix.lower() in SUBTITLES else described
        if first.setdefault(described, path) != path:
            raise UserError(
                f"{key}: {first[described]} and {path} are for the same audio. Choose with a glob, as in "
                f"'{path.parent}/*{''.join(path.suffixes[-2:])}'."
            )
    return {"files": list(map(str, sorted([*tables, *subtitles])))}


def _format_of(path: Path) -> str | None:
    name = path.name.lower()
    return next(
        (form for suffix, form in METADATA.items() for more in COMPRESSED if name.endswith(suffix + more)),
        None,
    )


def read(path: Path, settings: Reading) -> Iterator[Record | Drop]:
    if path.suffix.lower() in SUBTITLES:
        return read_cues(path, settings.encoding)
    columns = settings.columns if isinstance(settings.columns, dict) else {}
    given = {key: (str(heading),) for key, heading in columns.items()}
    wanted = Wanted(USUAL | given, {key: each for key, each in OPTIONAL.items() if key not in given}, True)
    table = settings.model_copy(update={"format": _format_of(path)})
    return _unless_segments(records(path, rows_of(path, table, wanted), "utterances", []))


def _unless_segments(entries: Iterable[Record | Drop]) -> Iterator[Record | Drop]:
    """A clip that was cut out may still say where it began, so only a recording that recurs tells."""
    starts: dict[str, Any] = {}
    for entry in entries:
        data = entry.data if isinstance(entry, Record) and "offset" not in entry.data else {}
        key = next((key for key in data if key.startswith(("start", "begin"))), None)
        if key and starts.setdefault(data["audio_filepath"], data[key]) != data[key]:
            raise UserError(
                f"{entry.source}: {data['audio_filepath']} has several rows with another `{key}`. If those "
                f"are its segments, in seconds, set `columns: {{offset: {key}, end: HEADING}}`."
            )
        yield entry


def note_untranscribed(files: list[Path]) -> None:
    """Where subtitles are the transcripts, a recording without them was hardly meant to be left out."""
    subtitles = [file for file in files if file.suffix.lower() in SUBTITLES]
    folders = {file.parent for file in subtitles} - {file.parent for file in {*files} - {*subtitles}}
    beside = [file for folder in folders for file in folder.glob("[!.]*")]
    heard = {recording_of(file) for file in beside if file.suffix.lower() in SUBTITLES}
    for file in sorted({file for file in beside if file.suffix.lower() in RECORDINGS} - heard):
        notice(f"{file} has no .srt or .vtt beside it, and is not read.")
