"""The product array with its control."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter, Tokens, toggle
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.memory import Queue
from meds_hw.gateware.linalg.product.winograd import Winograd, step_layout
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class ProductArray(wiring.Component):
    """Multiplies strips of X by an n×n matrix Y, modulo the prime. See `ProductGeometry`.

    `matrix` takes Y. There is room for two, and once `matrix.ready` is high for the first pair it
    stays high until the last. Each Y costs the time of one strip before its first.

    `strip` starts a strip, and with `release` says that it is the last for this Y. Strips follow
    each other without a gap. From there on nothing stalls, so offer one only when its data and
    the room for its result are there:

    - In each of the n/2 cycles after the transfer, `fetch` asks for block `index`, which must be
      on `operand` `fetch_latency` cycles later.
    - From `latency` cycles after the transfer, `o` gives the product's blocks, one per clock.

    Both repeat the strip's `tag`, which is the owner's to define. `busy` is high while steps start.
    """

    n: Signal
    prime: Signal
    scrub: Any
    busy: Signal
    matrix: Any
    strip: Any
    fetch: Any
    operand: Any
    o: Any

    def __init__(self, geometry: ProductGeometry, tag: Any, fetch_latency: int) -> None:
        self._geometry, self._tag, self._fetch_latency = geometry, tag, fetch_latency
        self.datapath = Winograd(geometry)
        self.latency = 1 + fetch_latency + self.datapath.latency
        block = {"valid": 1, "last": 1, "tag": tag}
        fetch = block | {"index": range(geometry.lanes)}
        result = block | {"index": range(geometry.steps), "block": geometry.result}
        super().__init__(
            {
                "n": In(range(geometry.max_n + 1)),
                "prime": In(geometry.field.index),
                "scrub": In(SCRUB),
                "busy": Out(1),
                "matrix": In(stream.Signature(geometry.field.pair)),
                "strip": In(stream.Signature(data.StructLayout({"release": 1, "tag": tag}))),
                "fetch": Out(data.StructLayout(fetch)),
                "operand": In(geometry.operand),
                "o": Out(data.StructLayout(result)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.datapath = datapath = self.datapath
        m.submodules.tags = tags = Queue(self._tag, depth=self.latency // 2 + 2)
        share_scrub(m, self.scrub, datapath, tags)
        # How many places for a Y can be written, and how many hold one that is not yet in use.
        vacant, loaded = Tokens(m, 2, name="vacant"), Tokens(m, 0, name="loaded")
        self._load(m, vacant, loaded)
        step, release = self._sequence(m, loaded)

        valid = self.busy
        for _ in range(self._fetch_latency):
            later = Signal(name="valid")
            m.d.sync += later.eq(valid)
            valid = later
        m.d.comb += [
            datapath.n.eq(self.n),
            datapath.prime.eq(self.prime),
            datapath.valid.eq(valid),
            datapath.step.eq(delayed(m, step, self._fetch_latency)),
            datapath.operand.eq(self.operand),
            # The next Y reaches each lane later than the last step of this one.
            vacant.put.eq(valid & delayed(m, step.last & release, self._fetch_latency)),
            self.fetch.valid.eq(self.busy & step.block & ~step.zero),
            self.fetch.last.eq(step.last_block),
            self.fetch.index.eq(step.index),
            tags.push.eq(self.busy & step.first & ~step.zero),
            tags.data.eq(self.fetch.tag),
            tags.pop.eq(datapath.done & datapath.done_step.last),
        ]
        m.d.comb += [
            self.o.valid.eq(datapath.done),
            self.o.last.eq(datapath.done_step.last),
            self.o.index.eq(datapath.done_step.index),
            self.o.tag.eq(tags.head),
            self.o.block.eq(datapath.result),
        ]
        expose(self, tags=tags, vacant=vacant, loaded=loaded, step=step, release=release)
        return m

    def _load(self, m: Module, vacant: Tokens, loaded: Tokens) -> None:
        """Deal the pairs of `matrix` out to the lanes."""
        geometry, scrub = self._geometry, self.scrub
        taken = self.matrix.valid & self.matrix.ready
        last_index = geometry.last_index(m, self.n)
        column = Counter(m, taken, last_index[1:], name="column")
        row = Counter(m, column.carry, last_index, name="row")
        slot = toggle(m, row.carry, name="write_slot")
        m.d.comb += [
            self.matrix.ready.eq(vacant.any),
            vacant.take.eq(row.carry),
            loaded.put.eq(row.carry),
        ]

        write: Any = Signal(self.datapath.write.shape(), reset_less=True)
        bank, rest = row.value[: len(write.banks) - 1], row.value[len(write.banks) - 1 :]
        lane, index = (column.value, rest) if geometry.side is Side.LEFT else (rest, column.value)
        m.d.sync += [
            write.lane.eq(lane),
            write.banks.eq(taken << bank),
            write.all.eq(scrub.active),
            write.address.eq(Cat(index, slot)),
            write.pair.eq(self.matrix.payload),
        ]
        with m.If(scrub.active):
            m.d.sync += [write.address.eq(scrub.address), write.pair.as_value().eq(0)]
        m.d.comb += self.datapath.write.eq(write)
        expose(self, row=row, column=column, write_slot=slot)

    def _sequence(self, m: Module, loaded: Tokens) -> tuple[Any, Signal]:
        """Count out the steps. Give the current one, and whether its strip releases Y."""
        geometry, strip = self._geometry, self.strip
        step, release = Signal(step_layout(geometry)), Signal()
        free = Signal(init=1)  # Another strip can follow this cycle.
        calibrated = Signal()  # The zero strip of the current Y has started.
        started = strip.valid & strip.ready
        calibrate = free & ~calibrated & loaded.any
        m.d.comb += [strip.ready.eq(free & calibrated), loaded.take.eq(calibrate)]
        slot = toggle(m, started & strip.payload.release, name="read_slot")

        def next_is_last(count: Any) -> Any:
            return step.index == delayed(m, (count - 2)[: len(step.index)])

        ending = next_is_last(self.n[geometry.outputs - 1 :])
        blocks_ending = ending if geometry.outputs == 2 else next_is_last(self.n[1:])
        with m.If(free):
            begins = started | calibrate
            m.d.sync += [
                self.busy.eq(begins),
                free.eq(~begins),
                calibrated.eq(Mux(calibrated, ~(strip.valid & strip.payload.release), calibrate)),
                release.eq(started & strip.payload.release),
                self.fetch.tag.eq(strip.payload.tag),
                step.index.eq(0),
                step.first.eq(1),
                step.last.eq(0),
                step.block.eq(1),
                step.last_block.eq(0),
                step.zero.eq(~calibrated),
                step.slot.eq(slot),
            ]
        with m.Else():
            m.d.sync += [
                free.eq(ending),
                step.index.eq(step.index + 1),
                step.first.eq(0),
                step.last.eq(ending),
                step.block.eq(step.block & ~step.last_block),
                step.last_block.eq(blocks_ending),
            ]
        expose(self, free=free, calibrated=calibrated, read_slot=slot)
        return step, release
