"""The host's end of the wire format in `meds_hw.framing`: frames to bytes and bytes to frames."""

import zlib
from typing import NamedTuple

from cobs import cobs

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


def encode(frame: Frame) -> bytes:
    """What a host puts on the line."""
    return cobs.encode(frame.to_bytes()) + DELIMITER


class FrameReader:
    """Finds a board's intact frames in what comes off the line, however that is cut up."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Frame]:
        *pieces, rest = (self._unfinished + data).split(DELIMITER)
        longest = FRAME_BYTES + 1
        self._unfinished = rest[: longest + 1]
        frames = (_from_board(piece) for piece in pieces if len(piece) <= longest)
        return [frame for frame in frames if frame]


def _from_board(stuffed: bytes) -> Frame | None:
    """A board's COBS is mirrored."""
    try:
        return Frame.from_bytes(cobs.decode(stuffed[::-1])[::-1])
    except cobs.DecodeError:
        return None
