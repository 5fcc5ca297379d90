"""The stores of n×n matrices. There are two, for the left and for the right side of a product."""

from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.rounds import SLOTS
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime, share_scrub
from meds_hw.gateware.storage.store import Store
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import max_n


class MatrixSlots:
    """Where matrices lie in a store: one slot for each round in flight, then the secret key's."""

    def __init__(self, config: CoreConfig) -> None:
        secrets = config.features & (Feature.SIGN | Feature.KEYGEN)
        self.count = SLOTS + (max(params.s for params in config.sets) - 1 if secrets else 0)
        self.pairs = max_n(config) ** 2 // 2
        self.depth = self.count * self.pairs
        self.span = {
            "slot": range(self.count),
            "offset": range(self.pairs),
            "count": range(self.pairs + 1),
        }
        """The fields with which a job names `count` pairs of a slot, from `offset` on."""

    def address(self, job: Any) -> Value:
        return select(job.slot, range(0, self.depth, self.pairs)) + job.offset


class MatrixStore(wiring.Component):
    """Reads matrices out to one of several `sinks`, a pair per clock.

    A `job` names a span of pairs and, by its index, the sink; `job.ready` is high only once all
    before it is delivered. Each of `tasks` is a sink that can also be served from a stream of that
    name, which the round scheduler drives. Such a task waits until its sink is ready, so that it
    holds up no other, and is taken when it is delivered.

    Jobs and tasks may be mixed at will: a job waits for one task at most, and tasks wait for a gap
    between jobs. But a task takes `job.ready` away, so a `Program`, which needs that to stay, may
    give jobs only while no task is on offer.

    The secret key's slots live as long as the key.
    """

    job: Any
    tasks: Any
    sinks: Any
    serving: Signal
    write: Any
    scrub: Any

    def __init__(
        self, field: Field, slots: MatrixSlots, sinks: Sequence[str], tasks: Sequence[str]
    ) -> None:
        self.names, self._tasks, self._slots = tuple(sinks), tasks, slots
        secrets = range(SLOTS * slots.pairs, slots.depth)
        self._store = Store(field.pair, slots.depth, slots.pairs, {Lifetime.KEY: secrets})
        job = data.StructLayout({"sink": range(len(sinks)), **slots.span})
        task = stream.Signature(data.StructLayout({k: slots.span[k] for k in ("slot", "count")}))
        super().__init__(
            {
                "job": In(stream.Signature(job)),
                "tasks": In(wiring.Signature(dict.fromkeys(tasks, Out(task)))),
                "sinks": Out(
                    wiring.Signature(dict.fromkeys(sinks, Out(stream.Signature(field.pair))))
                ),
                "serving": Out(len(sinks)),
                "write": self._store.signature.members["write"],
                "scrub": In(SCRUB),
            }
        )

    def serves(self, sink: str) -> Value:
        """Whether pairs are on their way to `sink`. Never, if this store has no such sink."""
        return self.serving[self.names.index(sink)] if sink in self.names else Const(0)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.store = store = self._store
        share_scrub(m, self.scrub, store)
        wiring.connect(m, wiring.flipped(self.write), store.write)

        job = Signal.like(self.job.payload)
        m.d.comb += [
            store.job.payload.address.eq(self._slots.address(job)),
            store.job.payload.count.eq(job.count),
        ]
        taken: Any = 0
        for name, serving in zip(self.names, self.serving, strict=True):
            sink = getattr(self.sinks, name)
            m.d.comb += [sink.valid.eq(serving & store.o.valid), sink.payload.eq(store.o.payload)]
            taken |= serving & sink.ready
        m.d.comb += store.o.ready.eq(taken)

        tasks = [(self.names.index(name), getattr(self.tasks, name)) for name in self._tasks]
        due, tasked = Signal(len(tasks)), Signal()
        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += self.job.ready.eq(~due.any())
                m.d.sync += [job.eq(self.job.payload), tasked.eq(due.any())]
                for bit, (sink, task) in reversed(list(zip(due, tasks, strict=True))):
                    with m.If(bit):
                        m.d.sync += [job.sink.eq(sink), job.offset.eq(0)]
                        m.d.sync += [
                            job.slot.eq(task.payload.slot),
                            job.count.eq(task.payload.count),
                        ]
                with m.If(self.job.valid | due.any()):
                    m.next = "start"
            with m.State("start"):
                m.d.comb += store.job.valid.eq(1)
                m.d.sync += self.serving.eq(1 << job.sink)
                m.next = "deliver"
            with m.State("deliver"), m.If(store.job.ready):
                m.d.comb += [task.ready.eq(tasked & self.serving[sink]) for sink, task in tasks]
                m.d.sync += self.serving.eq(0)
                m.next = "idle"
        for bit, (sink, task) in zip(due, tasks, strict=True):
            sink_ready = getattr(self.sinks, self.names[sink]).ready
            m.d.sync += bit.eq(fsm.ongoing("idle") & task.valid & sink_ready)
        expose(self, store=store, fsm=fsm, current=job, tasked=tasked, due=due)
        return m


class MatrixWriter(wiring.Component):
    """Writes pairs from one of several `sources` into the `left` store, the `right`, both or none.

    A `job` names a span of pairs and, by its index, the source, whose `ready` is high for exactly
    that many pairs. `job.ready` is high once they are written, and `latest` is then the last one.
    """

    job: Any
    sources: Any
    left: Any
    right: Any
    latest: Any

    def __init__(self, field: Field, slots: MatrixSlots, sources: Sequence[str]) -> None:
        self.names, self._slots = tuple(sources), slots
        job = data.StructLayout(
            {"source": range(len(sources)), "left": 1, "right": 1, **slots.span}
        )
        write = {"en": Out(1), "addr": Out(range(slots.depth)), "data": Out(field.pair)}
        pairs = Out(stream.Signature(field.pair))
        super().__init__(
            {
                "job": In(stream.Signature(job)),
                "sources": In(wiring.Signature(dict.fromkeys(sources, pairs))),
                "left": Out(wiring.Signature(write)),
                "right": Out(wiring.Signature(write)),
                "latest": Out(field.pair),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        job = Signal.like(self.job.payload)
        address = Signal.like(self.left.addr)
        taking = Signal(len(self.names))
        starting, busy, writing = Signal(), Signal(), Signal()

        offered: Any = 0
        pair: Any = 0
        for name, chosen in zip(self.names, taking, strict=True):
            source = getattr(self.sources, name)
            m.d.comb += source.ready.eq(chosen)
            offered |= chosen & source.valid
            pair |= Mux(chosen, source.payload.as_value(), 0)

        m.d.comb += self.job.ready.eq(~busy)
        m.d.sync += [starting.eq(self.job.valid & ~busy), writing.eq(offered)]
        with m.If(~busy):
            m.d.sync += [job.eq(self.job.payload), busy.eq(self.job.valid)]
        with m.Elif(starting):
            m.d.sync += [address.eq(self._slots.address(job)), taking.eq(1 << job.source)]
        with m.Elif(offered):
            m.d.sync += [job.count.eq(job.count - 1), self.latest.eq(pair)]
            with m.If(job.count == 1):
                m.d.sync += taking.eq(0)
        with m.Elif(taking == 0):
            m.d.sync += busy.eq(0)

        with m.If(writing):
            m.d.sync += address.eq(address + 1)
        for port, chosen in ((self.left, job.left), (self.right, job.right)):
            m.d.comb += [
                port.en.eq(writing & chosen),
                port.addr.eq(address),
                port.data.eq(self.latest),
            ]
        expose(self, current=job, address=address)
        return m
