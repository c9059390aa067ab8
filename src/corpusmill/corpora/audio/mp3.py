"""The true length of an MP3 file, from its frames' headers.

Without a Xing header, libsndfile guesses the length from the first frame's bit rate and reads no further
than its guess. Nor does it notice a file that ends inside a frame.
"""

from functools import cache
from typing import NamedTuple

# Of Layer III, by the header's fields. MPEG-2 and 2.5 have a half and a quarter of MPEG-1's sample rates.
KILOBITS_1 = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
KILOBITS_2 = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
RATES = (44100, 48000, 32000, 0)
DIVISORS = {3: 1, 2: 2, 0: 4}
# An encoder's header frame, delay and padding, which a decoder may leave out.
SLACK = 4 * 1152


class Stream(NamedTuple):
    start: int
    frames: int
    samples: int
    is_cut: bool
    states_length: bool


@cache
def _frame(header: bytes) -> tuple[int, int] | None:
    """The bytes and the samples of a frame that begins with these three bytes."""
    if len(header) < 3 or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:
        return None
    divisor = DIVISORS.get(header[1] >> 3 & 3)
    kilobits, samples = (KILOBITS_1, 1152) if divisor == 1 else (KILOBITS_2, 576)
    bits, rate = 1000 * kilobits[header[2] >> 4], RATES[header[2] >> 2 & 3]
    if not (divisor and bits and rate):
        return None
    return samples // 8 * bits * divisor // rate + (header[2] >> 1 & 1), samples


def _past_tags(content: bytes, at: int) -> int:
    while content.startswith(b"ID3", at):
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(content[at + 6 : at + 10])))
    return at


def scan(content: bytes) -> Stream | None:
    """None for what does not begin with a Layer III frame."""
    start = at = _past_tags(content, 0)
    frames = samples = 0
    while frame := _frame(content[at : at + 3]):
        at, frames, samples = _past_tags(content, at + frame[0]), frames + 1, samples + frame[1]
    is_cut = at > len(content) or (0 < len(content) - at < 3 and content[at] == 0xFF)
    states_length = any(mark in content[start : start + 42] for mark in (b"Xing", b"Info"))
    return Stream(start, frames, samples, is_cut, states_length) if frames else None


def with_length(content: bytes, stream: Stream) -> bytes:
    """The frames, behind a Xing header that counts them."""
    _, version, rates, channels = content[stream.start : stream.start + 4]
    header = bytes([0xFF, version | 1, 0xE0 | rates & 0x0C, channels])  # No checksum; the highest bit rate.
    frame = _frame(header[:3])
    assert frame
    is_mono = channels >> 6 == 3
    side_information = (17 if is_mono else 32) if frame[1] == 1152 else (9 if is_mono else 17)
    xing = header + bytes(side_information) + b"Xing" + (1).to_bytes(4) + stream.frames.to_bytes(4)
    return xing.ljust(frame[0], b"\0") + content[stream.start :]
