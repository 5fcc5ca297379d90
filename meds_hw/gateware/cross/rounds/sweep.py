"""Brings the vectors of a pass's rounds to the blocks that work on them."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.cross.rounds.payloads import PASS, masks_layout, round_layout, work_layout
from meds_hw.gateware.cross.rounds.store import RecallSignature
from meds_hw.gateware.cross.rounds.walk import ChallengesSignature, RoundWalk
from meds_hw.gateware.cross.shape import CrossShape
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.gateware.streams import choose


class RoundSweep(wiring.Component):
    """For each `job`, gives the groups of that pass's rounds as `work`, one per clock.

    A round comes from the `store` if the pass recalls it, and otherwise from `fresh`. It pauses
    while a block that the pass needs has no room. `job.ready` says that all has been given.
    """

    select: Signal
    challenges: Any
    job: Any
    fresh: Any
    store: Any
    work: Any
    committer_room: Signal
    responder_room: Signal
    scrub: Any

    def __init__(self, shape: CrossShape) -> None:
        self._shape = shape
        super().__init__(
            {
                "select": In(range(len(shape.sets))),
                "challenges": In(ChallengesSignature(shape)),
                "job": In(stream.Signature(PASS)),
                "fresh": In(stream.Signature(masks_layout(shape))),
                "store": Out(RecallSignature(shape)),
                "work": Out(work_layout(shape)),
                "committer_room": In(1),
                "responder_room": In(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.walk = walk = RoundWalk(self._shape)
        # The store is asked for a round while those before it are still being given.
        queued = data.StructLayout({"round": round_layout(self._shape), "recalled": 1})
        m.submodules.rounds = rounds = Fifo(queued, 2)
        share_scrub(m, self.scrub, walk, rounds)
        wiring.connect(m, wiring.flipped(self.challenges), walk.challenges)
        purpose, entry = walk.purpose, self.store.entry
        recalled = purpose.recalls & walk.o.payload.kept
        m.d.sync += self.job.ready.eq(walk.job.ready & rounds.empty & ~self.job.valid)
        m.d.comb += [
            walk.select.eq(self.select),
            walk.job.valid.eq(self.job.valid & self.job.ready),
            walk.job.payload.eq(self.job.payload),
            walk.o.ready.eq(rounds.i.ready & entry.ready),
            rounds.i.valid.eq(walk.o.valid & entry.ready),
            rounds.i.payload.eq(Cat(walk.o.payload, recalled)),
            entry.valid.eq(walk.o.valid & rounds.i.ready & recalled),
            entry.payload.eq(walk.entry),
        ]

        room, commits = Signal(), purpose.multiplies | purpose.gives_v
        m.d.sync += room.eq(
            (self.committer_room | ~commits) & (self.responder_room | ~purpose.answers)
        )
        masks = stream.Signature(masks_layout(self._shape)).create(path=("masks",))
        choose(m, rounds.o.payload.recalled, self.store.masks, self.fresh, masks)
        m.d.sync += self.work.valid.eq(masks.valid & masks.ready)
        m.d.comb += [
            masks.ready.eq(rounds.o.valid & room),
            rounds.o.ready.eq(masks.valid & masks.payload.last & room),
        ]
        m.d.sync += [
            self.work.masks.eq(masks.payload),
            self.work.round.eq(rounds.o.payload.round),
            self.work.purpose.eq(purpose),
        ]
        return m
