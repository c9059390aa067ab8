"""Check each utterance that a manifest names, for its real duration and the digests of its audio."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from corpusmill.core.io.digests import digest_file
from corpusmill.corpora.audio import flac
from corpusmill.corpora.audio.decoding import BadAudio, read_audio, seconds
from corpusmill.corpora.audio.utterances import segment
from corpusmill.corpora.records import Drop, Record

# Manifests round their durations.
DURATION_TOLERANCE = 0.05
# A segment may end this many seconds after its file, as in Kaldi, if that is a small share of it.
OVERSHOOT, OVERSHOOT_SHARE = 0.5, 0.1
BATCH = 32
# Long recordings whose digests are remembered. A manifest may list their segments in any order.
RECORDINGS = 16_384


def digest_samples(samples: NDArray[np.float32], rate: int) -> str:
    """The same for the same sound in any lossless container, whether cut from a longer file or not."""
    scaled = samples * np.float32(2**15)
    with np.errstate(invalid="ignore"):
        integers = scaled.astype("<i2")
    if np.array_equal(integers, scaled):  # Then it is the digest that a FLAC file would state.
        return f"{rate}:{hashlib.md5(integers.data, usedforsecurity=False).hexdigest()}"
    return f"{rate}:{xxh3_128(samples.data).hexdigest()}"


def with_audio(entries: Iterable[Record | Drop], threads: int = 1) -> Iterator[Record | Drop]:
    """In the same order. libsndfile and the digests work outside the interpreter's lock."""
    digest_recording = lru_cache(RECORDINGS)(digest_file)

    def check(batch: list[Record | Drop]) -> list[Record | Drop]:
        return [_heard(entry, digest_recording) if isinstance(entry, Record) else entry for entry in batch]

    remaining = iter(entries)
    batches = iter(lambda: list(islice(remaining, BATCH)), [])
    if threads == 1:
        for batch in batches:
            yield from check(batch)
        return
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[list[Record | Drop]]] = deque()
        for batch in batches:
            ahead.append(pool.submit(check, batch))
            if len(ahead) > 2 * threads:
                yield from ahead.popleft().result()
        for future in ahead:
            yield from future.result()


def _decoded(path: Path, data: dict[str, Any]) -> tuple[float, str]:
    samples, rate = read_audio(path, segment(data), data.get("channel"))
    return seconds(len(samples), rate), digest_samples(samples, rate)


def _stated_by_flac(path: Path) -> tuple[float, str] | None:
    """The same from the header of a file whose frames are intact, and whose last sample is there."""
    with suppress(BadAudio, OSError):
        if path.suffix == ".flac" and path.is_file() and (stream := flac.intact_stream(path.read_bytes())):
            read_audio(path, ((stream.samples - 1) / stream.rate, None))
            return seconds(stream.samples, stream.rate), f"{stream.rate}:{stream.md5}"
    return None


def _heard(record: Record, digest_recording: Callable[[Path], str]) -> Record | Drop:
    source, data, repairs = record
    data.pop("text_filepath", None)
    path, stated, is_segment = Path(data["audio_filepath"]), data["duration"], "offset" in data
    try:
        duration, digest = (None if is_segment else _stated_by_flac(path)) or _decoded(path, data)
    except BadAudio as fault:
        return Drop(source, str(fault), data)
    if stated is not None and abs(stated - duration) > DURATION_TOLERANCE:
        if is_segment and stated - duration > min(OVERSHOOT, OVERSHOOT_SHARE * stated):
            return Drop(source, "audio_truncated", data)  # The text is of a span that the file does not hold.
        repairs += ("wrong_duration",)
    digests = {
        "audio_sha256": digest_recording(path) if is_segment else digest_file(path),
        "samples_digest": digest,
    }
    return Record(source, data | {"duration": duration, **digests}, repairs)
