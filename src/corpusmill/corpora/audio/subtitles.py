"""SubRip and WebVTT: each cue is an utterance of the recording beside the file."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import read_lines
from corpusmill.corpora.audio.lookups import is_file
from corpusmill.corpora.audio.utterances import utterance
from corpusmill.corpora.records import Drop, Record

SUBTITLES = (".srt", ".vtt")
# The last few cannot be decoded. They are found all the same, so that the ledger says so.
RECORDINGS = (
    ".wav",
    ".flac",
    ".mp3",
    ".ogg",
    ".opus",
    ".sph",
    ".aiff",
    ".aif",
    ".m4a",
    ".mp4",
    ".mkv",
    ".webm",
)
TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,3}))?"
TIMING = re.compile(rf"{TIME}\s*-->\s*{TIME}(?:\s.*)?")
# Only the formats' own, since SubRip has no escapes and a transcript may say <unk>.
MARKUP = re.compile(r"(?i)</?(?:[biucv]|font|lang|ruby)(?:[ .][^<>]*)?>|<rt>.*?</rt>|<[\d:.]+>|\{\\[^{}]*\}")
VOICE = re.compile(r"<v(?:\.\S+)? +([^<>]+)>")
WORD_TIME = re.compile(r"<[\d:.]+><c>")
CUE_START = re.compile(r"\d+$|\d+:\d")
NO_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")

Block = list[tuple[int, str]]


def recording_of(subtitles: Path) -> Path:
    """For talk.en.srt, that is talk.en.wav or else talk.wav. For talk.wav.srt it is talk.wav."""
    stem = subtitles.with_suffix("")
    stems = [stem, stem.with_suffix("")] if re.fullmatch(r"\.[a-z]{2,3}([-_]\w+)?", stem.suffix) else [stem]
    names = (f"{each}{suffix}" for each in stems for own in RECORDINGS for suffix in (own, own.upper()))
    places = [stem] * (stem.suffix.lower() in RECORDINGS) + list(map(Path, names))
    return next(filter(is_file, places), places[0])


def read_cues(path: Path, encoding: str) -> Iterator[Record | Drop]:
    audio, has_cues, is_rolling, last = recording_of(path), False, False, ""
    for block in _blocks(path, encoding):
        place = next((place for place, (_, line) in enumerate(block) if "-->" in line), None)
        if place is None:
            if not NO_CUE.match(block[0][1]):
                yield Drop(f"{path}:{block[0][0]}", "invalid_segment", "\n".join(line for _, line in block))
            continue
        has_cues, (timing, *lines) = True, block[place:]
        # YouTube's own captions time each word, and every cue begins with the line before.
        is_repeat = is_rolling and [line for _, line in lines[:1]] == [last]
        is_rolling |= any(WORD_TIME.search(line) for _, line in lines)
        last = MARKUP.sub("", lines[-1][1]).strip() if lines else last
        if is_repeat and not lines[1:]:
            yield Drop(f"{path}:{timing[0]}", "repeated_caption", last)
        else:
            yield _cue(path, audio, [timing, *lines[is_repeat:]])
    if not has_cues:
        raise UserError(
            f"{path} has no cue, such as `00:00:01,000 --> 00:00:02,500`. Check that it is whole."
        )


def _blocks(path: Path, encoding: str) -> Iterator[Block]:
    """Between blank lines. The next cue may come without one, and in SubRip a cue's text may hold one."""
    block: Block = []
    has_ended, is_subrip = False, path.suffix.lower() == ".srt"
    for number, written in enumerate(read_lines(path, encoding), 1):
        if not (line := written.strip()):
            has_ended |= not written or not block or "-->" not in block[-1][1]
            continue
        has_timing = any("-->" in earlier for _, earlier in block)
        if "-->" in line and has_timing:
            counter = [block.pop()] if block[-1][1].isdecimal() and not has_ended else []
            yield block
            block = counter
        elif has_ended and block:
            goes_on = not CUE_START.match(line) if has_timing else "-->" in line and block[-1][1].isdecimal()
            if not (is_subrip and goes_on):
                yield block
                block = []
        block.append((number, line))
        has_ended = False
    if block:
        yield block


def _cue(path: Path, audio: Path, lines: Block) -> Record | Drop:
    (number, timing), written = lines[0], " ".join(line for _, line in lines[1:])
    times = TIMING.fullmatch(timing)
    start, end = (_milliseconds(*times.groups("0")[at : at + 4]) if times else 0 for at in (0, 4))
    if end <= start:
        return Drop(f"{path}:{number}", "invalid_segment", f"{timing}\n{written}")
    text, voices = MARKUP.sub("", written), set(VOICE.findall(written))
    entry = utterance(
        f"{path}:{number}",
        audio,
        html.unescape(text) if path.suffix.lower() == ".vtt" else text,
        (end - start) / 1000,
        offset=start / 1000,
        speaker=html.unescape(voices.pop().strip()) if len(voices) == 1 else None,
    )
    if isinstance(entry, Record) and text != written:
        return entry._replace(repairs=(*entry.repairs, "markup"))
    return entry


def _milliseconds(hours: str, minutes: str, seconds: str, fraction: str) -> int:
    return ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(fraction.ljust(3, "0"))
