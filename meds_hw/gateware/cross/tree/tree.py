"""The tree's parts, joined."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from meds_hw.gateware.cross.tree.finder import CoverFinder
from meds_hw.gateware.cross.tree.layout import TreeSizes
from meds_hw.gateware.cross.tree.lister import CoverLister
from meds_hw.gateware.cross.tree.walker import TreeWalker
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.schemes.cross.sets import CrossSet


class Tree(wiring.Component):
    """Says which nodes to hash and which to publish, once after a scrub. It hashes nothing itself.

    `bits` takes b, with 1 for a hidden round. `sparse` is high to verify and low to sign.

    `down` and `up` offer inner nodes after a pulse on `start`, and with `sparse` once b is known
    too. `down` has those whose seed is to be expanded: all, or with `sparse` those whose seed the
    path gives or leads to. `up` has those whose digest is to be computed: all, or with `sparse`
    those that the proof does not stand for. Each beat has the place of the `node`, that of the
    first of its `count` `children`, and:

    - `number`, on `down`: the node's official number, which is the tag of its XOF.
    - `rounds`: on `down`, the rounds below this have their seeds, if they get any, once this beat
      and all before it are done. On `up`, the beat needs no digest of a round from this one on.
    - `waits`: all earlier beats must be done first. A beat without it needs only what was done
      before the last beat with it began.

    A beat on `listing` asks for the path (0) or the proof (1). `cover` then gives its S slots in
    the signature's order, each a node's `place` or `blank`. No output waits for another.
    """

    select: Signal
    sparse: Signal
    start: Signal
    bits: Any
    down: Any
    up: Any
    down_done: Signal
    up_done: Signal
    listing: Any
    cover: Any
    scrub: Any

    def __init__(self, sets: Sequence[CrossSet]) -> None:
        self._sizes = sizes = TreeSizes(sets)
        super().__init__(
            {
                "select": In(range(len(sets))),
                "sparse": In(1),
                "start": In(1),
                "bits": In(stream.Signature(1)),
                "down": Out(stream.Signature(sizes.task)),
                "up": Out(stream.Signature(sizes.task)),
                "down_done": Out(1),
                "up_done": Out(1),
                "listing": In(stream.Signature(1)),
                "cover": Out(stream.Signature(sizes.slot)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.finder = finder = CoverFinder(self._sizes)
        m.submodules.lister = lister = CoverLister(self._sizes)
        m.submodules.down = down = TreeWalker(self._sizes, rising=False)
        m.submodules.up = up = TreeWalker(self._sizes, rising=True)
        share_scrub(m, self.scrub, lister, down, up)
        m.d.comb += [part.select.eq(self.select) for part in (finder, lister, down, up)]

        connect(m, flipped(self.bits), finder.bits)
        connect(m, flipped(self.listing), lister.listing)
        connect(m, lister.cover, flipped(self.cover))
        m.d.comb += [lister.found.eq(finder.found), lister.complete.eq(finder.done)]

        started, enable = Signal(), Signal()
        m.d.sync += [
            started.eq(started | self.start),
            enable.eq(started & (finder.done | ~self.sparse)),
        ]
        for walker, port, done in (down, self.down, self.down_done), (up, self.up, self.up_done):
            connect(m, walker.o, flipped(port))
            m.d.comb += [
                walker.sparse.eq(self.sparse),
                walker.visit.eq(finder.visit),
                walker.enable.eq(enable),
                done.eq(walker.done),
            ]
        return m
