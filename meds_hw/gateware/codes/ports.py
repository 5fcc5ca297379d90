"""The ports that encoders and decoders have in common."""

from typing import Any

from amaranth import Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.storage.scrub import SCRUB


class CodingBlock(wiring.Component):
    """Turns the stream `i` into the stream `o`, by whichever of its codes `select` picks."""

    select: Signal
    i: Any
    o: Any
    scrub: Any

    def __init__(self, codes: int, bits_in: int, bits_out: int) -> None:
        super().__init__(
            {
                "select": In(range(codes)),
                "i": In(stream.Signature(bits_in)),
                "o": Out(stream.Signature(bits_out)),
                "scrub": In(SCRUB),
            }
        )
