"""The scrub that follows every command, and how long it takes."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.shell.keys import HoldingsSignature
from meds_hw.gateware.storage.inventory import Stock
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime
from meds_hw.protocol import Command, Key, Opcode, Resident

PAGE_BITS = 5
PAGE = 1 << PAGE_BITS
"""A scrub lasts whole pages of so many cycles, which keeps its table small."""


class ScrubPlan:
    """For how many pages a scrub must run. That depends on the command and the set alone."""

    def __init__(self, config: CoreConfig, memories: Sequence[Stock], flush_cycles: int) -> None:
        self._commands, self._memories, self._flush = config.commands, memories, flush_cycles
        self.least = self._pages([])
        """If the engine has not run, and nothing was dropped."""
        self.whole = self._pages([memory.depth for memory in memories])
        """After a wipe or a reset, which trust no promise."""

    def after(self, command: Command, params: Any) -> int:
        """Once the engine has run this command, or a part of it."""
        writers = [command]
        if command.uses_precomputation:
            writers += [each for each in self._commands.values() if each.precomputes]
        spared = Lifetime.KEY if command.key is Key.NEEDS else None
        memories = [memory for memory in self._memories if memory.lifetime is not spared]
        return self._pages([each.words_used(params, by) for each in memories for by in writers])

    def after_any(self, params: Any) -> int:
        """Once a key or a precomputation is dropped, whichever commands left it."""
        runs = [command for command in self._commands.values() if command.features]
        return self._pages([each.words_used(params, by) for each in self._memories for by in runs])

    def _pages(self, words: list[int]) -> int:
        return max(1, -(-(max(words, default=0) + self._flush) // PAGE))


class ClearingSignature(wiring.Signature):
    """`start` begins a scrub, or begins it again. It is `busy` from the next cycle until `done`.

    `ran` pulses as the engine is started on the command with this `opcode`, and `wipes` as WIPE
    starts its scrub.
    """

    def __init__(self) -> None:
        orders = dict.fromkeys(("start", "ran", "wipes"), Out(1))
        super().__init__(orders | {"opcode": Out(8), "busy": In(1, init=1), "done": In(1)})


class Scrubber(wiring.Component):
    """Drives `scrub`, which spares what is `held`, for as long as `plan` says and two cycles more.

    `scrub` follows `clearing.busy` by a cycle. A scrub of everything begins at reset.
    """

    clearing: Any
    held: Any
    scrub: Any

    def __init__(self, config: CoreConfig, plan: ScrubPlan) -> None:
        self._config, self.plan = config, plan
        super().__init__(
            {
                "clearing": In(ClearingSignature()),
                "held": In(HoldingsSignature(config)),
                "scrub": Out(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clearing, held, plan = self.clearing, self.held, self.plan

        # What has happened since the last scrub that ran to its end.
        ran, dropped, wiped = Signal(), Signal(), Signal(init=1)
        for flag, event in ((ran, clearing.ran), (dropped, held.dropped), (wiped, clearing.wipes)):
            m.d.sync += flag.eq(event | flag & ~clearing.done)

        constant = Constants(m, self._config.sets, held.select)
        after_command = self._after_command(m, constant)
        pages = Signal(range(plan.whole + 1), init=plan.whole)
        with m.If(wiped):
            m.d.sync += pages.eq(plan.whole)
        with m.Elif(dropped):
            m.d.sync += pages.eq(constant(plan.after_any))
        with m.Elif(ran):
            m.d.sync += pages.eq(after_command)
        with m.Else():
            m.d.sync += pages.eq(plan.least)

        timer = Signal(range((plan.whole + 1) * PAGE))
        counting = clearing.busy & ~clearing.done & ~clearing.start
        m.d.sync += [timer.eq(0), clearing.done.eq(0), clearing.busy.eq(counting | clearing.start)]
        with m.If(counting):
            m.d.sync += [timer.eq(timer + 1), clearing.done.eq(timer[PAGE_BITS:] == pages)]

        spared = {
            Lifetime.COMMAND: Value.cast(False),
            Lifetime.PRECOMPUTATION: held.precomputed,
            Lifetime.KEY: held.resident != Resident.NONE,
        }
        for lifetime, kept in spared.items():
            m.d.comb += lifetime.ends(self.scrub).eq(delayed(m, clearing.busy & ~kept))
        m.d.comb += self.scrub.address.eq(delayed(m, timer))
        expose(self, timer=timer, pages=pages, ran=ran, dropped=dropped, wiped=wiped)
        return m

    def _after_command(self, m: Module, constant: Constants) -> Value:
        lengths: dict[tuple[int, ...], list[Opcode]] = {}
        for opcode, command in self._config.commands.items():
            if command.features:
                by_set = tuple(self.plan.after(command, params) for params in self._config.sets)
                lengths.setdefault(by_set, []).append(opcode)

        pages: Any = 0
        for by_set, opcodes in lengths.items():
            chosen = delayed(m, self.clearing.opcode.matches(*opcodes))
            pages |= Mux(chosen, constant.lookup(by_set), 0)
        return pages
