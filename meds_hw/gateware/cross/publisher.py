"""Turns packed vectors into the words of a response."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.gather import Gatherer
from meds_hw.gateware.codec.joiner import Joiner
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.gateware.streams import link


class Publisher(wiring.Component):
    """Joins the `sources` that each `job` chooses, as a `Gatherer` does, into the words of `o`.

    Jobs wait in a queue, so no cycle is lost to whoever gives them.
    """

    job: Any
    o: Any
    scrub: Any

    def __init__(self, piece_bytes: int) -> None:
        self._gatherer = Gatherer(("y", "syndrome", "v"), piece_bytes)
        self._joiner, self.sources = Joiner(piece_bytes), self._gatherer.sources
        job = self._gatherer.signature.members["job"]
        super().__init__({"job": job, "o": Out(stream.Signature(64)), "scrub": In(SCRUB)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.gatherer, m.submodules.joiner = self._gatherer, self._joiner
        m.submodules.jobs = jobs = Fifo(self.job.payload.shape(), 2)
        share_scrub(m, self.scrub, jobs)
        link(m, self.job, jobs.i)
        link(m, jobs.o, self._gatherer.job)
        link(m, self._gatherer.o, self._joiner.i)
        link(m, self._joiner.o, self.o)
        return m
