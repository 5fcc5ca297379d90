"""The host's end of the wire format in `meds_hw.framing`: frames to bytes and bytes to frames."""

import zlib
from typing import NamedTuple

from meds_hw.framing import CRC_BYTES, FRAME_BYTES, TRAILER
from meds_hw.protocol import WORD_BYTES, from_word, to_word

DELIMITER = b"\0"


class Frame(NamedTuple):
    payload: bytes
    trailer: dict[str, int]
    """Fields of `TRAILER`. Those left out are zero."""

    def to_bytes(self) -> bytes:
        """The frame before stuffing."""
        body = self.payload + to_word(TRAILER, **self.trailer).to_bytes(WORD_BYTES, "little")
        return body + zlib.crc32(body).to_bytes(CRC_BYTES, "little")

    @staticmethod
    def from_bytes(data: bytes) -> "Frame | None":
        """The frame, unless it is damaged."""
        body, crc = data[:-CRC_BYTES], int.from_bytes(data[-CRC_BYTES:], "little")
        if not body or len(body) % WORD_BYTES or zlib.crc32(body) != crc:
            return None
        trailer = int.from_bytes(body[-WORD_BYTES:], "little")
        return Frame(body[:-WORD_BYTES], from_word(TRAILER, trailer))


def stuff(data: bytes) -> bytes:
    """COBS, for fewer than 254 bytes."""
    return b"".join(bytes([len(run) + 1]) + run for run in data.split(DELIMITER))


def unstuff(data: bytes) -> bytes:
    """The inverse of `stuff`, for bytes that are not zero. Empty if the lengths do not add up."""
    runs, at = [], 0
    while at < len(data):
        runs.append(data[at + 1 : at + data[at]])
        at += data[at]
    return DELIMITER.join(runs) if at == len(data) else b""


def encode(frame: Frame) -> bytes:
    """What a host puts on the line."""
    return stuff(frame.to_bytes()) + DELIMITER


class Decoder:
    """Finds a board's intact frames in what comes off the line, however that is cut up."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Frame]:
        *pieces, rest = (self._unfinished + data).split(DELIMITER)
        longest = FRAME_BYTES + 1
        self._unfinished = rest[: longest + 1]
        frames = (
            Frame.from_bytes(unstuff(piece[::-1])[::-1])
            for piece in pieces
            if len(piece) <= longest
        )
        return [frame for frame in frames if frame]
