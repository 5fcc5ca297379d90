"""Reading the inverse out in its natural order."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.elimination.geometry import EliminationGeometry
from meds_hw.gateware.linalg.elimination.lanes import stages
from meds_hw.gateware.linalg.elimination.store import tap_signature, write
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Unloader(wiring.Component):
    """Undoes the shuffle that pivoting leaves behind.

    If row k had its pivot in column p(k), the entry of the inverse at [p(k), j] is stored at
    [k, p(j)]. This block learns p from the `scale` operations. When `enable` rises it reads the
    matrix through `taps`, which answer after `latency` cycles, an element per tap and clock. `done`
    is high once `o` has given it all, until a cycle after `enable` falls.
    """

    last_row: Signal
    operation: Any
    enable: Signal
    done: Signal
    taps: Any
    o: Any
    scrub: Any

    def __init__(self, geometry: EliminationGeometry, taps: int, latency: int) -> None:
        self._geometry, self._latency = geometry, latency
        super().__init__(
            {
                "last_row": In(geometry.row),
                "operation": In(geometry.operation),
                "enable": In(1),
                "done": Out(1),
                "taps": Out(tap_signature(geometry)).array(taps),
                "o": Out(stream.Signature(geometry.field.pair)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, op, taps = self._geometry, self.operation, self.taps
        tap_bits = len(taps) - 1

        delay = 1 + self._latency
        lag = delay + 2 - len(taps)
        depth = 1 << (lag + 2).bit_length()
        m.submodules.fifo = fifo = Fifo(geometry.field.pair, depth, lag)
        share_scrub(m, self.scrub, fifo)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))

        asked, read = Signal(), Signal()
        column = Counter(m, read, self.last_row[tap_bits:], name="column")
        row = Counter(m, column.carry, self.last_row, name="row")
        in_pair = column.value[0] if len(taps) == 1 else 0
        m.d.comb += read.eq(self.enable & ~asked & fifo.room | in_pair)
        m.d.sync += asked.eq(self.enable & (asked | row.carry))

        learn = op.scale & op.first
        m.submodules.row_of = row_of = Ram(geometry.row, geometry.max_n, block=False)
        write(m, row_of, self.scrub, learn, op.column.as_value(), op.row)
        m.d.comb += row_of.read.addr.eq(row.value)
        for index, tap in enumerate(taps):
            column_of = Ram(geometry.column, geometry.max_n >> tap_bits, block=False)
            m.submodules[f"column_of{index}"] = column_of
            mine = op.row[:tap_bits] == index
            write(m, column_of, self.scrub, learn & mine, op.row[tap_bits:], op.column)
            m.d.comb += [
                column_of.read.addr.eq(column.value),
                tap.row.eq(row_of.read.data),
                tap.column.eq(column_of.read.data),
            ]

        if len(taps) == 2:
            completes, pair = read, Cat(tap.element for tap in taps)
        else:
            completes = in_pair
            pair = Cat(delayed(m, taps[0].element), taps[0].element)
        coming = stages(m, completes, delay)
        m.d.comb += [fifo.i.valid.eq(coming[-1]), fifo.i.payload.eq(pair)]
        m.d.sync += self.done.eq(self.enable & asked & ~Cat(coming[1:]).any() & fifo.empty)
        expose(self, fifo=fifo, row=row, column=column, asked=asked)
        expose(self, completes=completes, coming=coming)
        return m
