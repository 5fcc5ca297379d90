"""The memories of the systemizer."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.elimination.geometry import EliminationGeometry
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB


def write(m: Module, ram: Ram, scrub: Any, enable: Value, address: Value, value: Any) -> None:
    """Drive the write port of a short `Ram` with a `value` that settles to zero in reset.

    A scrub passes over such a memory many times, so its data needs no gate.
    """
    m.d.comb += [
        ram.write.en.eq(enable | scrub.active),
        ram.write.addr.eq(Mux(scrub.active, scrub.address, address)),
        ram.write.data.eq(value),
    ]


def tap_signature(geometry: EliminationGeometry) -> wiring.Signature:
    return wiring.Signature(
        {
            "row": Out(geometry.row),
            "column": Out(geometry.column),
            "element": In(geometry.field.width),
        }
    )


class WorkingMatrix(wiring.Component):
    """Holds the matrix, and writes `result` where `operation` says, in the same cycle.

    `word` is the one that holds the element at `taps[0]`, `latency` cycles later. Each tap's
    `element` comes a cycle after that. One tap is served by LUT RAM. Two take block RAM, and the
    second is garbage in cycles that write.
    """

    operation: Any
    result: Any
    taps: Any
    word: Any
    scrub: Any

    def __init__(self, geometry: EliminationGeometry, taps: int) -> None:
        self._block = taps == 2
        depth = geometry.max_n << Shape.cast(geometry.segment).width
        self._ram = Ram(geometry.word, depth, block=self._block, spare=self._block)
        self._address_delay = 0 if self._block else 1
        self.latency = self._address_delay + self._ram.latency
        super().__init__(
            {
                "operation": In(geometry.operation),
                "result": In(geometry.word),
                "taps": In(tap_signature(geometry)).array(taps),
                "word": Out(geometry.word),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram

        def address(place: Any) -> Value:
            return Cat(place.column.segment, place.row)

        op = self.operation
        write(m, ram, self.scrub, op.load | op.update | op.scale, address(op), self.result)
        ports = [ram.read, ram.spare] if self._block else [ram.read]
        for tap, port in zip(self.taps, ports, strict=True):
            lane = delayed(m, tap.column.lane, self.latency)
            m.d.comb += [
                port.addr.eq(delayed(m, address(tap), self._address_delay)),
                tap.element.eq(delayed(m, select(lane, list(port.data)))),
            ]
        m.d.comb += self.word.eq(ram.read.data)
        return m
