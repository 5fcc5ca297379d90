"""Whether a signature is valid."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.difference import Difference
from meds_hw.gateware.probes import expose


class Flaw(wiring.Component):
    """`found` is high from the cycle after a pulse on `seen`, until reset."""

    seen: Signal
    found: Signal

    def __init__(self) -> None:
        super().__init__({"seen": In(1), "found": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.sync += self.found.eq(self.found | self.seen)
        return m


class SignatureVerdict(wiring.Component):
    """`valid` falls within two cycles of any reason for it to, and stays low until reset.

    The reasons are a word on `zeros` that is not zero, a pulse on `bad_response`, and `bad_key`,
    which its owner keeps high for as long as it has that key.
    """

    zeros: Any
    bad_response: Signal
    bad_key: Signal
    valid: Signal

    def __init__(self) -> None:
        flags = {"bad_response": In(1), "bad_key": In(1), "valid": Out(1)}
        super().__init__({"zeros": In(stream.Signature(64))} | flags)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.difference = difference = Difference()
        m.submodules.response_flaw = flaw = Flaw()
        wiring.connect(m, wiring.flipped(self.zeros), difference.i)
        m.d.comb += [
            flaw.seen.eq(self.bad_response),
            self.valid.eq(~Cat(difference.found, flaw.found, self.bad_key).any()),
        ]
        expose(self, difference=difference, response_flaw=flaw)
        return m
