"""Log-mel features as published for Jasper, computed once and stored."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corpusmill.core.digests import digest_file
from corpusmill.core.errors import UserError
from corpusmill.corpora.audio import read_audio, seconds
from corpusmill.corpora.formats.nemo import recording, segment
from corpusmill.speech.data_settings import Features
from corpusmill.speech.store import Utterance, write_store

FRAMES_PER_SECOND = 100
PRE_EMPHASIS = 0.97
LOG_FLOOR = 2.0**-24


def count_frames(duration: float, rate: int) -> int:
    return 1 + round(duration * rate) // (rate // FRAMES_PER_SECOND)


@cache
def mel_filters(rate: int, fft: int, mels: int) -> NDArray[np.float64]:
    """Triangles of equal area on Slaney's scale, which is linear below 1 kHz and logarithmic above."""
    knee, step = 15.0, np.log(6.4) / 27
    points = np.linspace(0, knee + np.log(rate / 2000) / step, mels + 2)
    edges = np.where(points < knee, points * 1000 / knee, 1000 * np.exp(step * (points - knee)))
    bins = np.fft.rfftfreq(fft, 1 / rate)
    return np.stack(
        [
            np.interp(bins, edges[index : index + 3], [0, 1, 0]) * 2 / (edges[index + 2] - edges[index])
            for index in range(mels)
        ]
    )


def log_mels(samples: NDArray[np.float32], settings: Features) -> NDArray[np.float64]:
    """Frames by mels, from centred Hann windows of 20 ms every 10 ms."""
    hop = settings.sample_rate // FRAMES_PER_SECOND
    fft = 1 << (2 * hop - 1).bit_length()
    emphasised = np.append(samples[:1], samples[1:] - PRE_EMPHASIS * samples[:-1])
    windows = sliding_window_view(np.pad(emphasised, hop), 2 * hop)[::hop] * np.hanning(2 * hop)
    power = np.abs(np.fft.rfft(windows, fft)) ** 2
    mels = np.log(power @ mel_filters(settings.sample_rate, fft, settings.mels).T + LOG_FLOOR)
    axis = 0 if settings.normalisation == "per_mel" else None
    normalised: NDArray[np.float64] = (mels - mels.mean(axis)) / (mels.std(axis) + 1e-5)
    return normalised


def features_at(
    samples: NDArray[np.float32], rate: int, settings: Features, speed: float = 1
) -> NDArray[np.float16]:
    """As they are stored. Another speed changes tempo and pitch together, as playing a tape faster does."""
    # The resampler may be a sample off the length that the CTC check counted on.
    length = round(seconds(len(samples), rate) / speed * settings.sample_rate)
    if rate * speed != settings.sample_rate:
        samples = soxr.resample(samples, rate * speed, settings.sample_rate)
    if len(samples) != length or not length:
        samples = np.pad(samples, (0, 2))[: max(length, 1)]
    return log_mels(samples, settings).astype(np.float16)


def file_features(path: Path, settings: Features) -> NDArray[np.float32]:
    """What a store would give for a whole file. Raises BadAudio."""
    return features_at(*read_audio(path, None), settings).astype(np.float32)


def write_features(
    utterances: Iterable[dict[str, Any]], folder: Path, settings: Features, speeds: Sequence[float] = (1.0,)
) -> int:
    digest = lru_cache(maxsize=64)(digest_file)

    def compute() -> Iterator[Utterance]:
        for utterance in utterances:
            path = Path(utterance["audio_filepath"])
            if not path.is_file() or digest(path) != utterance["audio_sha256"]:
                raise UserError(f"{path} changed during the run. Run again once it is complete.")
            samples, rate = read_audio(path, segment(utterance))
            about = {key: utterance[key] for key in ("text", "id", "speaker") if key in utterance}
            about["recording"] = recording(utterance)
            yield [features_at(samples, rate, settings, speed) for speed in speeds], about

    return write_store(folder, compute(), settings.mels, speeds)
