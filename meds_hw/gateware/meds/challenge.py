"""The challenge parser."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.schemes.meds.sets import ParameterSet, ceil_log2


class ParseState(enum.Enum, shape=3):
    IDLE = 0
    LOW_BYTE = 1
    HIGH_BYTE = 2
    LOOK_UP = 3
    VALUE = 4
    MARK = 5


class Challenge(wiring.Component):
    """Turns SHAKE256(d) into the challenge h, and marks every tree node above a challenged leaf.

    `select` indexes `sets`, and must be steady from a cycle before `start`. After `start`, the
    block reads `i` until w rounds are challenged: about 25 cycles for each. It takes a word with
    its last byte, so the word in which the challenge ends may stay on offer. `start.ready` is high
    only while idle. A scrub must come between two parses.

    While idle, `node.data` follows `node.addr` by `latency` cycles. The root is node 1, the
    children of k are 2k and 2k + 1, and leaf i is 2^H + i. A leaf reads h_i. An inner node is
    non-zero exactly if a challenged leaf is below it.
    """

    select: Signal
    scrub: Any
    start: Any
    i: Any
    node: Any

    def __init__(self, sets: Sequence[ParameterSet]) -> None:
        self._sets = tuple(sets)
        nodes = 2 << max(params.tree_height for params in sets)
        values = range(max(params.s for params in sets))
        self._tree = Ram(values, nodes, block=True)
        self.latency = self._tree.latency
        super().__init__(
            {
                "select": In(range(len(sets))),
                "scrub": In(SCRUB),
                "start": In(stream.Signature(0)),
                "i": In(stream.Signature(64)),
                "node": In(wiring.Signature({"addr": Out(range(nodes)), "data": In(values)})),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.tree = tree = self._tree
        share_scrub(m, self.scrub, tree)
        constant = Constants(m, self._sets, self.select)
        first_leaf = constant(lambda p: 1 << p.tree_height)
        last_leaf = constant(lambda p: (1 << p.tree_height) + p.t - 1)
        position_mask = constant(lambda p: (1 << p.tree_height) - 1)
        two_bytes = constant(lambda p: int(p.tree_height > 8))
        value_mask = constant(lambda p: (1 << ceil_log2(p.s)) - 1)
        last_value = constant(lambda p: p.s - 1)
        weight = constant(lambda p: p.w)

        state = Signal(ParseState)
        node, value = Signal.like(self.node.addr), Signal.like(self.node.data)
        placed = Signal(len(weight))

        # Bytes arrive every other clock at best.
        byte, index, fresh, take = Signal(8), Signal(3), Signal(), Signal()
        m.d.comb += self.i.ready.eq(take & (index == 7))
        m.d.sync += [
            byte.eq(self.i.payload.word_select(index, 8)),
            fresh.eq(self.i.valid & ~take & (state != ParseState.IDLE)),
            index.eq(index + take),
        ]

        look_up = Signal()
        looked_up = delayed(m, look_up, tree.latency + 1)
        exists = delayed(m, node <= last_leaf)
        m.d.comb += [
            tree.read.addr.eq(Mux(state == ParseState.IDLE, self.node.addr, node)),
            self.node.data.eq(tree.read.data),
            tree.write.addr.eq(node),
            tree.write.data.eq(value),
        ]

        with m.Switch(state):
            with m.Case(ParseState.IDLE):
                m.d.comb += self.start.ready.eq(1)
                m.d.sync += [index.eq(0), placed.eq(0)]
                with m.If(self.start.valid):
                    m.d.sync += state.eq(ParseState.LOW_BYTE)
            with m.Case(ParseState.LOW_BYTE), m.If(fresh):
                m.d.comb += [take.eq(1), look_up.eq(~two_bytes)]
                m.d.sync += [
                    node.eq(byte & position_mask | first_leaf),
                    state.eq(Mux(two_bytes, ParseState.HIGH_BYTE, ParseState.LOOK_UP)),
                ]
            with m.Case(ParseState.HIGH_BYTE), m.If(fresh):
                m.d.comb += [take.eq(1), look_up.eq(1)]
                m.d.sync += [
                    node.eq(Cat(node[:8], byte) & position_mask | first_leaf),
                    state.eq(ParseState.LOOK_UP),
                ]
            with m.Case(ParseState.LOOK_UP), m.If(looked_up):
                free = exists & (tree.read.data == 0)
                m.d.sync += state.eq(Mux(free, ParseState.VALUE, ParseState.LOW_BYTE))
            with m.Case(ParseState.VALUE), m.If(fresh):
                m.d.comb += take.eq(1)
                drawn = byte & value_mask
                with m.If((drawn != 0) & (drawn <= last_value)):
                    m.d.sync += [value.eq(drawn), placed.eq(placed + 1), state.eq(ParseState.MARK)]
            with m.Case(ParseState.MARK):
                m.d.comb += tree.write.en.eq(1)
                m.d.sync += node.eq(node >> 1)
                with m.If(node == 1):
                    m.d.sync += state.eq(
                        Mux(placed == weight, ParseState.IDLE, ParseState.LOW_BYTE)
                    )
        expose(self, tree=tree, state=state, placed=placed, looked_up=looked_up)
        expose(self, byte=byte, index=index, fresh=fresh, take=take)
        return m
