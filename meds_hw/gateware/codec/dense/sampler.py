"""The sampler as a whole."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.dense.layouts import LANES, Layouts
from meds_hw.gateware.codec.dense.planner import Planner
from meds_hw.gateware.codec.dense.reader import BatchReader
from meds_hw.gateware.codec.dense.rows import RowCutter
from meds_hw.gateware.codec.dense.sieve import Sieve
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.gateware.streams import link

_MAX_MODULUS = 512
"""Eight candidates of 9 bits are the most that always lie in two words."""


class DenseSampler(wiring.Component):
    """Cuts the bytes of `i` into candidates, with or without rejection, and gives them as vectors.

    A modulus q, from 2 to 512, has candidates of `(q - 1).bit_length()` bits, which run across the
    borders of bytes, least significant bit first. Each `job` picks one of `moduli` by its index.

    A job owns the next `bytes` bytes of `i`, used or not, and zero bits follow them if it needs
    more. The next job starts on the next byte or, after one that `aligns`, on the next word. A word
    is taken only when a job owns a byte of it.

    A job gives `rows` vectors of `length` entries, both at least 1, in groups of eight that carry
    its `tag`. Each row starts a new group, and the candidates run on from row to row. The lanes
    past a row's end, in its `last` group, are its surplus.

    - If it `rejects`, candidates of q or more are dropped, and the surplus is zero.
    - If not, it unpacks: `rows` is 1, `bytes` is the packed size or 0, and every candidate is kept.
      The surplus holds the last byte's padding bits. `too_large` pulses if an entry is q or more,
      and `padded` if the surplus is not zero. A pulse comes with the job's tag on `fault_tag`, and
      no later than the group at fault is on offer.

    Each clock handles eight candidates, within the limits of a word in and a group out, and a job
    takes at most one cycle more. Once a job of one row has its entries, it soon skips the rest of
    its bytes, eight per clock. Kept candidates travel in eights, and a group is on offer five
    cycles after the word that completes the eight with its last entry, or after the job's end.
    Timing depends on which candidates were dropped, and never on the values of the others.

    `idle` says that every job that was taken has passed all its bytes, and `o` is empty.
    """

    i: Any
    job: Any
    o: Any
    too_large: Signal
    padded: Signal
    fault_tag: Any
    idle: Signal
    scrub: Any

    def __init__(
        self, moduli: Sequence[int], *, max_bytes: int, max_length: int, max_rows: int, tag: Any
    ) -> None:
        if not moduli or not all(2 <= modulus <= _MAX_MODULUS for modulus in moduli):
            raise ValueError(f"a sampler needs moduli from 2 to {_MAX_MODULUS}, not {moduli}")
        if min(max_bytes, max_length, max_rows) < 1:
            raise ValueError("max_bytes, max_length and max_rows must each be at least 1")
        self._layouts = layouts = Layouts(tuple(moduli), max_bytes, max_length, max_rows, tag)
        self.width = layouts.width
        """The bits of an entry on `o`."""
        super().__init__(
            {
                "i": In(stream.Signature(8 * LANES)),
                "job": In(stream.Signature(layouts.job)),
                "o": Out(stream.Signature(layouts.group)),
                "too_large": Out(1),
                "padded": Out(1),
                "fault_tag": Out(tag),
                "idle": Out(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.planner = planner = Planner(self._layouts)
        m.submodules.reader = reader = BatchReader(self._layouts)
        m.submodules.sieve = sieve = Sieve(self._layouts)
        m.submodules.shapes = shapes = Fifo(self._layouts.shape)
        m.submodules.cutter = cutter = RowCutter(self._layouts)
        share_scrub(m, self.scrub, shapes)
        expose(self, planner=planner, reader=reader, sieve=sieve, shapes=shapes, cutter=cutter)

        link(m, self.i, reader.i)
        link(m, planner.o, reader.step)
        link(m, reader.o, sieve.i)
        link(m, sieve.o, cutter.i)
        link(m, shapes.o, cutter.job)
        link(m, cutter.o, self.o)
        link(m, self.job, planner.job, shapes.i.ready)
        job, shape = self.job.payload, shapes.i.payload
        m.d.comb += [
            planner.tally.eq(sieve.tally),
            shapes.i.valid.eq(self.job.valid & planner.job.ready),
            shape.top.eq(job.length - 1),
            shape.rows.eq(job.rows),
            shape.rejects.eq(job.rejects),
            shape.tag.eq(job.tag),
            self.too_large.eq(cutter.faults.too_large),
            self.padded.eq(cutter.faults.padded),
            self.fault_tag.eq(cutter.fault_tag),
            self.idle.eq(shapes.empty & cutter.idle),
        ]
        return m
