"""The walk over the seed tree."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.program.constants import Constants
from meds_hw.protocol import words
from meds_hw.schemes.meds.sets import ParameterSet


class Walk(enum.Enum, shape=2):
    GROW = 0
    """From the root to every leaf."""
    REVEAL = 1
    """From the root to the challenged leaves, giving up the path on the way."""
    RECOVER = 2
    """From the path to the leaves that are not challenged."""


class Step(enum.Enum, shape=3):
    EXPAND = 0
    """Derive this node's two children."""
    RELEASE = 1
    """This node's seed is the path's next."""
    RECOVER = 2
    """The path's next seed is this node's."""
    LEAF = 3
    """The next leaf. If `challenge` is zero or the walk is REVEAL, its seed is known."""
    END = 4


class SeedTree(wiring.Component):
    """Walks the tree depth first, and says in `step`s what to do with which seed.

    The owner keeps the seeds, two for each level: a node's is at (`level`, `side`), its children's
    are on the next level, and `offset` is the place in the path, in words. `address` is the node's
    as MEDS hashes it, and `leaf` is the first leaf below it.

    `start` is ready when no walk is under way. `node` asks what `Challenge` knows of a node, and
    is answered after `latency` cycles. GROW ignores the answers.
    """

    select: Signal
    start: Any
    step: Any
    node: Any

    def __init__(self, sets: Sequence[ParameterSet], latency: int) -> None:
        self._sets, self._latency = sets, latency
        self._height = height = max(params.tree_height for params in sets)
        challenge = range(max(params.s for params in sets))
        step = {
            "kind": Step,
            "level": range(height + 1),
            "side": 1,
            "address": height,
            "leaf": height + 1,
            "challenge": challenge,
            "offset": range(max(words(params.path_bytes) for params in sets) + 1),
        }
        super().__init__(
            {
                "select": In(range(len(sets))),
                "start": In(stream.Signature(Walk)),
                "step": Out(stream.Signature(data.StructLayout(step))),
                "node": Out(wiring.Signature({"addr": Out(height + 1), "data": In(challenge)})),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        constant = Constants(m, self._sets, self.select)
        rounds = constant(lambda params: params.t)
        width = constant(lambda params: 1 << params.tree_height)
        seed_words = constant(lambda params: words(params.tree_seed_bytes))

        step = self.step.payload
        walk = Signal(Walk)
        node = Signal(self._height + 1)  # the root is 1, and the children of k are 2k and 2k + 1
        span = Signal(self._height + 1)  # how many leaves a full tree has below the node
        known = Signal()  # the seeds here are known, and no leaf here is challenged
        top = Signal.like(step.level)  # the level of the node from which on that is so
        age = Signal(range(self._latency + 1))
        m.d.comb += [self.node.addr.eq(node), step.side.eq(node[0]), step.address.eq(node - 1)]

        def offer(kind: Step) -> None:
            m.d.sync += step.kind.eq(kind)
            m.next = "offer"

        def descend() -> None:
            m.d.sync += [node.eq(node << 1), span.eq(span >> 1), step.level.eq(step.level + 1)]
            m.next = "ask"

        with m.FSM():
            with m.State("idle"):
                m.d.comb += self.start.ready.eq(1)
                m.d.sync += [walk.eq(self.start.payload), known.eq(self.start.payload == Walk.GROW)]
                m.d.sync += [node.eq(1), span.eq(width), top.eq(0)]
                m.d.sync += [step.level.eq(0), step.leaf.eq(0), step.offset.eq(0)]
                with m.If(self.start.valid):
                    m.next = "ask"

            with m.State("ask"):
                m.d.sync += [age.eq(age + 1), step.challenge.eq(self.node.data)]
                with m.If(known):
                    m.d.sync += step.challenge.eq(0)
                with m.If(known | (age == self._latency)):
                    m.d.sync += age.eq(0)
                    m.next = "decide"

            with m.State("decide"):
                with m.If(~known & (step.challenge == 0)):
                    with m.If(walk == Walk.REVEAL):
                        offer(Step.RELEASE)
                    with m.Else():
                        offer(Step.RECOVER)
                with m.Elif(span[0]):
                    offer(Step.LEAF)
                with m.Elif(known | (walk == Walk.REVEAL)):
                    offer(Step.EXPAND)
                with m.Else():
                    descend()

            with m.State("offer"):
                m.d.comb += self.step.valid.eq(1)
                with m.If(self.step.ready):
                    m.next = "move"

            with m.State("move"):
                with m.If((step.kind == Step.RELEASE) | (step.kind == Step.RECOVER)):
                    m.d.sync += step.offset.eq(step.offset + seed_words)
                with m.Switch(step.kind):
                    with m.Case(Step.EXPAND):
                        descend()
                    with m.Case(Step.RECOVER):
                        m.d.sync += [known.eq(1), top.eq(step.level)]
                        m.next = "decide"
                    with m.Case(Step.RELEASE, Step.LEAF):
                        m.d.sync += step.leaf.eq(step.leaf + span)
                        m.next = "check"
                    with m.Default():
                        m.next = "idle"

            with m.State("check"):
                m.next = "climb"
                with m.If(step.leaf >= rounds):
                    offer(Step.END)

            with m.State("climb"):
                with m.If(step.level == top):
                    m.d.sync += known.eq(0)
                with m.If(node[0]):
                    m.d.sync += [node.eq(node >> 1), span.eq(span << 1)]
                    m.d.sync += step.level.eq(step.level - 1)
                with m.Else():
                    m.d.sync += node[0].eq(1)
                    m.next = "ask"
        return m
