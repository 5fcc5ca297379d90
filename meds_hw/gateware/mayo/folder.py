"""Plays the schedules of `folds.py` from a ROM."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.banks.geometry import WORD_LATENCY
from meds_hw.gateware.mayo.folds import JUMPS, Move, foldings, schedule
from meds_hw.gateware.mayo.horner import HORNER_STEP
from meds_hw.gateware.mayo.shape import MayoShape
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.plans import plan_table

_ROM_LATENCY = 2
_SETTLING = _ROM_LATENCY + 2 + WORD_LATENCY + 1
"""From reading a slot to the cycle after its last effect."""


class Folder(wiring.Component):
    """For each `job`, an index into `names`, gives the steps of that folding, one in every cycle.

    `horner` and `feeds` come with `step`. Bit h of `feeds` makes word h of the sum the step's x.
    `save` is as the `Sweeper`'s. `job.ready` returns once all has taken effect.
    """

    select: Signal
    job: Any
    step: Any
    horner: Any
    feeds: Signal
    save: Any

    def __init__(self, shape: MayoShape) -> None:
        self._shape = shape
        self._foldings = [foldings(shape, params) for params in shape.config.sets]
        self.names = [name for name, each in self._foldings[0].items() if shape.has(each.needed)]
        super().__init__(
            {
                "select": In(range(len(self._foldings))),
                "job": In(stream.Signature(range(len(self.names)))),
                "step": Out(shape.geometry.step),
                "horner": Out(HORNER_STEP),
                "feeds": Out(2),
                "save": Out(data.StructLayout({"en": 1, "addr": range(shape.store_depth)})),
            }
        )

    def _tables(self) -> tuple[list[Any], list[list[dict[str, int]]]]:
        """All slots, behind an empty one, and for each job and set where its own lie."""
        slots: list[Any] = [{}]
        plans: list[list[dict[str, int]]] = [[] for _ in self.names]
        for params, by_name in zip(self._shape.config.sets, self._foldings, strict=True):
            words = self._shape.places(params).words
            for by_set, name in zip(plans, self.names, strict=True):
                first, folding = len(slots), by_name[name]
                slots += schedule(folding.sums, words)
                bounds = {"first": first, "last": len(slots) - 1}
                by_set.append(bounds | {"last_repeat": folding.repeats - 1, "words": words})
        return slots, plans

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self._shape.geometry
        slots, plans = self._tables()
        plan = plan_table(m, plans, self.job.payload, self.select, self.job.ready)
        layout = {"address": range(g.depth), "bank": range(g.banks), "move": Move}
        layout |= {"latches": 1, "half": 1, "jump": range(len(JUMPS)), "restarts": 1}
        m.submodules.slots = rom = memory.Memory(
            shape=data.StructLayout(layout),
            depth=len(slots),
            init=slots,
            attrs={"rom_style": "block"},
        )
        read = rom.read_port()

        # How far this repeat's terms have moved on, and by how many banks and words its targets.
        shift = Signal(
            data.StructLayout(
                {"terms": range(g.depth), "banks": range(g.banks), "targets": range(g.depth)}
            )
        )
        repeat, running, recent = Signal.like(plan.last_repeat), Signal(), Signal(_SETTLING)
        begins = Signal()
        m.d.sync += begins.eq(self.job.valid & self.job.ready)
        m.d.sync += recent.eq(recent << 1 | running | begins | self.job.valid & self.job.ready)
        m.d.comb += self.job.ready.eq(recent == 0)
        with m.If(begins):
            m.d.sync += [running.eq(1), read.addr.eq(plan.first), repeat.eq(0), shift.eq(0)]
        with m.Elif(running & (read.addr != plan.last)):
            m.d.sync += read.addr.eq(read.addr + 1)
        with m.Elif(running & (repeat != plan.last_repeat)):
            m.d.sync += [read.addr.eq(plan.first), repeat.eq(repeat + 1)]
            m.d.sync += [shift.terms.eq(shift.terms + plan.words), shift.banks.eq(shift.banks + 1)]
            with m.If(shift.banks == g.banks - 1):
                m.d.sync += [shift.banks.eq(0), shift.targets.eq(shift.targets + plan.words)]
        with m.Else():
            m.d.sync += [running.eq(0), read.addr.eq(0)]

        self._play(m, delayed(m, read.data), delayed(m, shift, _ROM_LATENCY), plan.words, begins)
        expose(self, running=running, address=read.addr)
        return m

    def _play(self, m: Module, slot: Any, shift: Any, words: Any, begins: Any) -> None:
        g, step = self._shape.geometry, self.step
        writes = slot.move == Move.WRITE
        moved_by = Mux(writes, shift.targets, Mux(slot.latches, shift.terms, 0))
        address = delayed(m, slot.address + moved_by)
        bank = delayed(m, slot.bank + Mux(writes, shift.banks, 0))
        slot = delayed(m, slot)

        wraps, adds = bank >= g.banks, slot.move == Move.ADD
        gives = (slot.move == Move.WRITE) | (slot.move == Move.SAVE)
        target = Mux(wraps, bank - g.banks, bank)[: len(step.bank)]
        m.d.sync += [
            step.address.eq(address + Mux(wraps, words, 0)),
            step.scalars.eq(g.only_in(target, slot.move == Move.WRITE)),
            step.latches.eq(slot.latches),
            step.reuses.eq(adds),
            step.bank.eq(bank),
            self.horner.jump.eq(slot.jump),
            self.horner.restarts.eq(slot.restarts),
            self.horner.adds.eq(adds << slot.half),
            self.feeds.eq(gives << slot.half),
        ]
        m.d.comb += self.save.en.eq(delayed(m, slot.move == Move.SAVE, 1 + WORD_LATENCY))
        m.d.sync += self.save.addr.eq(
            Mux(begins, self._shape.key_at, self.save.addr + self.save.en)
        )
