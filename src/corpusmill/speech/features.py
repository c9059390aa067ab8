"""Log-mel features as published for Jasper, computed once and stored."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from corpusmill.core.digests import digest_file
from corpusmill.core.errors import UserError
from corpusmill.corpora.audio import BadAudio, read_audio, seconds
from corpusmill.corpora.listening import digest_samples
from corpusmill.corpora.utterances import recording, segment
from corpusmill.speech.data_settings import Features
from corpusmill.speech.store import Utterance, write_store

PRE_EMPHASIS = 0.97
LOG_FLOOR = 2.0**-24
# So many frames are transformed at a time: they fit in the processor's cache, however long the audio.
BLOCK = 128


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


class _Spectra:
    """Centred Hann windows of 20 ms every 10 ms, to mel energies, in buffers that one thread reuses."""

    def __init__(self, rate: int, hop: int, mels: int) -> None:
        self._window = np.hanning(2 * hop)
        fft = 1 << (len(self._window) - 1).bit_length()
        self._filters = np.ascontiguousarray(mel_filters(rate, fft, mels).T)
        self._padded = np.zeros((BLOCK, fft))
        self._spectra = np.empty((BLOCK, fft // 2 + 1), np.complex128)

    def energies(self, frames: NDArray[np.float64], out: NDArray[np.float64]) -> None:
        padded, spectra = self._padded[: len(frames)], self._spectra[: len(frames)]
        np.multiply(frames, self._window, out=padded[:, : len(self._window)])
        parts = np.fft.rfft(padded, out=spectra).view(np.float64).ravel()
        np.square(parts, out=parts)
        np.matmul((parts[::2] + parts[1::2]).reshape(len(frames), -1), self._filters, out=out)


_spectra = cache(_Spectra)


def log_mels(samples: NDArray[np.float32], settings: Features) -> NDArray[np.float64]:
    """Frames by mels. In double precision, so that the processor's rounding does not reach the store."""
    hop, spectra = settings.hop, _spectra(settings.sample_rate, settings.hop, settings.mels)
    signal = np.zeros(len(samples) + 2 * hop)
    signal[hop] = samples[0]
    signal[hop + 1 : -hop] = samples[1:] - PRE_EMPHASIS * samples[:-1]
    frames = as_strided(signal, (1 + len(samples) // hop, 2 * hop), (hop * signal.itemsize, signal.itemsize))
    mels = np.empty((len(frames), settings.mels))
    for start in range(0, len(frames), BLOCK):
        spectra.energies(frames[start : start + BLOCK], mels[start : start + BLOCK])
    mels += LOG_FLOOR
    np.log(mels, out=mels)
    axis = 0 if settings.normalisation == "per_mel" else None
    mels -= mels.mean(axis)
    mels /= np.sqrt(np.square(mels).mean(axis)) + 1e-5
    return mels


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


def _as_checked(utterance: dict[str, Any]) -> tuple[NDArray[np.float32], int]:
    path = Path(utterance["audio_filepath"])
    with suppress(BadAudio):
        audio = read_audio(path, segment(utterance), utterance.get("channel"))
        # A lossy codec's last bits may differ on another machine, and then the file's own digest decides.
        if (
            digest_samples(*audio) == utterance["samples_xxh128"]
            or digest_file(path) == utterance["audio_sha256"]
        ):
            return audio
    raise UserError(
        f"{os.path.normpath(path)} has changed or gone since its corpus was read. Run again once it is "
        "complete. If a command in wav.scp made it, first remove that corpus's folder from the results."
    )


def write_features(
    utterances: Iterable[dict[str, Any]], folder: Path, settings: Features, speeds: Sequence[float] = (1.0,)
) -> int:
    def compute() -> Iterator[Utterance]:
        for utterance in utterances:
            samples, rate = _as_checked(utterance)
            about: dict[str, str] = {
                key: utterance[key] for key in ("text", "id", "speaker") if key in utterance
            }
            about["recording"] = recording(utterance)
            yield [features_at(samples, rate, settings, speed) for speed in speeds], about

    return write_store(folder, compute(), settings.mels, speeds)
