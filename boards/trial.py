"""A design that builds in a minute, yet asks of the tools what a core does."""

from typing import Any

from amaranth import Cat, ClockDomain, Module, Signal
from amaranth.lib import wiring

from meds_hw.boards.board import Board
from meds_hw.boards.clocking import Clocking
from meds_hw.boards.netlist import Netlist
from meds_hw.boards.synthesis import synthesise
from meds_hw.boards.top import INPUTS, BoardSignature
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.storage.ram import Ram
from meds_hw.sim import Design


class Trial(wiring.Component):
    """A DSP, a LUT RAM and two block RAMs in a ring, on a board's pins. It computes nothing useful.

    The block RAMs share their addresses, so the placement puts them in the two halves of one tile.
    """

    def __init__(self, board: Board, clock_hz: int) -> None:
        self._clocking = Clocking(board.oscillator_hz, clock_hz)
        super().__init__(BoardSignature(board))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.clocking = clocking = self._clocking
        oscillator, button, rx = (getattr(self, name) for name in INPUTS)
        m.d.comb += [clocking.oscillator.eq(oscillator), clocking.button.eq(button)]

        state, address = Signal(24), Signal(10)
        m.d.sync += address.eq(address + 1)
        value = delayed(m, delayed(m, state[:12]) * delayed(m, state[12:]), 3)
        for name, depth in {"first": 1024, "second": 1024, "small": 32}.items():
            m.submodules[name] = ram = Ram(18, depth, block=depth > 32)
            m.d.comb += [ram.write.en.eq(state[0]), ram.write.data.eq(value[6:] ^ value[:18])]
            m.d.comb += [ram.write.addr.eq(address), ram.read.addr.eq(state[1:])]
            value = Cat(ram.read.data, address[:6])
        m.d.sync += state.eq(Cat(rx, state) ^ value)
        outputs = [getattr(self, name) for name in self.signature.members if name not in INPUTS]
        m.d.comb += Cat(outputs).eq(state)
        return m


def trial_netlist(board: Board, clock_hz: int) -> Netlist:
    return synthesise(Design.from_component(Trial(board, clock_hz)), pads=True)
