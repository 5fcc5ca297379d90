"""The orders in which a walk visits the inner nodes, with trees and without."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.cross.tree.layout import TreeSizes, children_place
from meds_hw.gateware.cross.tree.numbers import NUMBER_LATENCY, node_number
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.program.constants import Constants
from meds_hw.schemes.cross.conventions import QUARTERS

CHUNK_BITS = 6
"""A chunk has 64 rounds. Smaller ones would need more waits, and larger ones start later."""

TASK_LATENCY = 1 + NUMBER_LATENCY


class Course(wiring.Component):
    """Stands at one node after another, and moves on after a cycle with `step`.

    A cycle after it has arrived, `wanted` says whether the node is to be hashed, and `final`
    whether it is the last stop. `task` is right from `TASK_LATENCY` cycles after it has arrived.
    With trees, `hidden` must say a cycle after `split` whether that node's rounds are all hidden.
    """

    select: Signal
    sparse: Signal
    step: Signal
    wanted: Signal
    final: Signal
    task: Any
    split: Signal
    hidden: Signal

    def __init__(self, sizes: TreeSizes, *, rising: bool) -> None:
        self._sizes, self._rising = sizes, rising
        super().__init__(
            {
                "select": In(range(len(sizes.sets))),
                "sparse": In(1),
                "step": In(1),
                "wanted": Out(1),
                "final": Out(1),
                "task": Out(sizes.task),
                "split": Out(sizes.height),
                "hidden": In(1),
            }
        )


class ChunkCourse(Course):
    """For each chunk of rounds, level by level, the nodes that start in it, or if `rising` end.

    It stops at every level of a full tree, so also where there is no node.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sizes, rising, task = self._sizes, self._rising, self.task
        constant = Constants(m, sizes.sets, self.select)
        last_round = constant(lambda params: params.t - 1)

        low = min(CHUNK_BITS, sizes.height)
        offset, chunk = Signal(low), Signal(sizes.height - low)
        lowest, highest = 1, (1 << sizes.height) - 1
        span = Signal(sizes.height, init=lowest if rising else highest)  # a node's rounds, less one
        start = Cat(offset, chunk) & ~span
        m.d.comb += self.split.eq(start | span & ~(span >> 1))
        split = delayed(m, self.split)

        last_chunk = delayed(m, chunk == last_round[low:])
        exists = delayed(m, self.split <= last_round)
        is_due = delayed(m, ~((~chunk if rising else chunk) & span[low:]).any())
        if rising:
            is_due |= last_chunk
        needed = ~self.sparse | (~self.hidden if rising else self.hidden)
        level_ends = delayed(m, (offset | span[:low]).all()) | ~exists
        chunk_ends = delayed(m, span == (highest if rising else lowest))
        m.d.comb += [
            self.wanted.eq(exists & is_due & needed),
            self.final.eq(level_ends & chunk_ends & last_chunk),
        ]

        # A level waits for the one before. Going down, the parent of a chunk's first node needs
        # no wait, because its left child has waited for it.
        has_hashed, waits = Signal(), Signal()
        with m.If(self.step):
            m.d.sync += has_hashed.eq(has_hashed | self.wanted)
            with m.If(~level_ends):
                m.d.sync += [offset.eq((offset | span[:low]) + 1), waits.eq(waits & ~self.wanted)]
            with m.Elif(~chunk_ends):
                m.d.sync += [
                    offset.eq(0),
                    span.eq(Cat(1, span) if rising else span >> 1),
                    waits.eq(rising | has_hashed | self.wanted),
                ]
            with m.Else():
                m.d.sync += [offset.eq(0), span.eq(span.init), chunk.eq(chunk + 1)]
                m.d.sync += [has_hashed.eq(0), waits.eq(0)]

        # Above the lowest level, a node vouches for none of its chunk, or rising needs it all.
        is_lowest = ~span[1:].any()
        if rising:
            chunk_end = Mux(last_chunk, last_round[:low], (1 << low) - 1)
            rounds = Cat(Mux(is_lowest, split[:low], chunk_end)[:low], chunk) + 1
        else:
            rounds = Cat(split[:low] & is_lowest.replicate(low), chunk) + is_lowest
            m.d.comb += task.number.eq(node_number(m, constant, sizes.with_trees, split, span))
        m.d.comb += [
            task.node.eq(_place(m, start, span, last_round)),
            task.children.eq(delayed(m, children_place(split, last_round))),
            task.count.eq(2),
            task.rounds.eq(delayed(m, rounds)),
            task.waits.eq(waits),
        ]
        return m


def _place(m: Module, start: Value, span: Value, last_round: Value) -> Value:
    """That of the inner node over the rounds from `start` to `start + span`, 3 cycles later.

    A left child's parent splits where the child ends, and a right child's where it starts.
    """
    size = Cat(0, span & ~(span >> 1))
    end = start | size
    is_left = delayed(m, ~(start & size).any()) & delayed(m, end <= last_round)
    parent_pair = delayed(m, Mux(is_left, end, start)[1 : len(start)])
    return delayed(m, children_place(Cat(0, parent_pair), last_round) | ~is_left)


class QuarterCourse(Course):
    """The root and then the four quarters, or if `rising` the root last."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sizes, rising, task = self._sizes, self._rising, self.task
        constant = Constants(m, sizes.sets, self.select)
        t = constant(lambda params: params.t)
        longest = max(each.t for each in sizes.without_trees)

        root = QUARTERS  # in the order of their places
        node = Signal(range(root + 1), init=0 if rising else root)
        at_root, quarter = node[-1], node[:-1]
        first = Signal(range(longest + 1))
        share = ((t >> len(quarter)) + (quarter < t[: len(quarter)]))[: len(task.count)]
        rounds = delayed(m, Mux(at_root, 0, share))
        end = delayed(m, (first + rounds)[: len(first)])
        following = Mux(at_root, 0, quarter + 1)
        with m.If(self.step):
            m.d.sync += [node.eq(following), first.eq(end)]

        m.d.comb += [
            self.wanted.eq(rising | ~self.sparse),
            self.final.eq(node == (root if rising else QUARTERS - 1)),
            task.node.eq(delayed(m, t + node)),
            task.children.eq(first if rising else Mux(at_root, t, first)),  # `first` ends at t
            task.count.eq(rounds | Mux(at_root, QUARTERS, 0)),
            task.number.eq(0 if rising else following),
            task.rounds.eq(end),
            task.waits.eq(node == (root if rising else 0)),
        ]
        return m
