"""The serial link's wire format, defined once for the gateware, the host and the docs.

A frame is up to `FRAME_WORDS` words of a packet, a trailer word, and the CRC-32 of all that. Zero
bytes delimit frames. Inside one they are stuffed away by COBS: forwards from the host, mirrored
from the board, so that the board never has to look ahead. docs/protocol.md has the rules.
"""

from meds_hw.protocol import WORD_BYTES

LINK_VERSION = 1
DEFAULT_BAUD = 2_000_000
MIN_BAUD = 9600
"""Much lower, and a single frame would outlast a host's time-out."""

CRC_BYTES = 4
FRAME_WORDS = 30
"""The longest payload that keeps a frame under 254 bytes, where COBS adds exactly one."""
FRAME_BYTES = (FRAME_WORDS + 1) * WORD_BYTES + CRC_BYTES
"""The longest frame, before stuffing."""

WINDOW_WORDS = 1024
"""The size of each of the board's two buffers."""
POSITION_BITS = WINDOW_WORDS.bit_length()
"""Positions count a session's words in one direction, modulo twice the window."""

STUCK_CYCLES = 1 << 27
"""How long the link waits for the core before it says so: four times the longest operation."""

TRAILER = {
    "session": 24,
    "position": POSITION_BITS,
    "received": POSITION_BITS,
    "consumed": POSITION_BITS,
    "open": 1,
    "last": 1,
    "attempt": 1,
    "wanted": 1,
    "stuck": 1,
    "reserved": 2,
}
"""The word after a frame's payload, as field widths from bit 0 up."""

GREETING = {"version": 8, "simulated": 1, "reserved": 23, "clock_hz": 32}
"""The payload of the board's answer to `open`. Only a simulated board sets `simulated`."""
