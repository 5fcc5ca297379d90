"""The sums over the faces of a hypercube of vectors, at two additions a vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.bytewise import ByteSums
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import lowest_bit, select, select_one_hot
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

MIN_WORDS = 6
"""In a shorter vector, a sum would be read again before it has been written."""

ASIDE_WORDS = 8
"""What is kept of a vector that is set aside."""

_WORD = data.ArrayLayout(8, 8)
_BANK_WORDS = 1024
_ADDER_CYCLES = 2


@dataclass(frozen=True)
class Cube:
    """2^`dimensions` vectors of `words` words, whose bytes add mod `prime`, or else by XOR."""

    dimensions: int
    words: int
    prime: int | None = None

    def __post_init__(self) -> None:
        if self.dimensions < 1 or self.words < MIN_WORDS:
            raise ValueError(f"a cube has a dimension, and vectors of {MIN_WORDS} words or more")
        if self.prime is not None and self.prime.bit_length() != _WORD.elem_shape:
            raise ValueError(f"the prime must have eight bits, and {self.prime} has not")


class Hypercube(wiring.Component):
    """Adds up the vectors of `cubes[select]` into the rows of one of two buffers.

    After a `job`, `i` takes the vectors in order, a word per clock. Each ends with a `last` word,
    and words beyond the cube's are ignored. If the job `skips`, vector number `skipped` counts as
    zero. `job.ready` returns when the job's `buffer` is complete.

    With D dimensions, row D is then the total. The vectors whose index has a 0 in bit b add up to
    row b minus the rows between b and D. That is because the sum of the first z vectors goes to
    the row that counts the trailing zeros of z.

    With `sets_aside` the last vector counts as zero too, and its first `ASIDE_WORDS` words are
    kept. The job then takes as many cycles more as a vector has words.

    `read` gives the `byte` at a `position` of a `row`, `latency` cycles later, or zero without
    `en`. With `aside`, and row D, it is that of the vector set aside. It may read any `buffer` but
    that of a running job. No cycle depends on the data.
    """

    select: Signal
    scrub: Any
    job: Any
    i: Any
    read: Any

    def __init__(self, cubes: Sequence[Cube], *, sets_aside: bool = False) -> None:
        primes = {cube.prime for cube in cubes if cube.prime is not None}
        if not cubes or len(primes) > 1:
            raise ValueError("a hypercube is built for at least one cube, and at most one prime")
        self._cubes, self._sets_aside, self._prime = cubes, sets_aside, min(primes, default=None)
        dimensions = max(cube.dimensions for cube in cubes)
        # The last words of a row are the place for a vector that is set aside.
        self._word_bits = ceil_log2(max(cube.words for cube in cubes) + ASIDE_WORDS)
        depth = dimensions + 1 << self._word_bits
        self._running = Ram(_WORD, 1 << self._word_bits, block=True)
        self._buffers = [Ram(_WORD, depth, block=True, bank_depth=_BANK_WORDS) for _ in range(2)]
        self.latency = self._buffers[0].latency + 1
        job = data.StructLayout({"buffer": 1, "skips": 1, "skipped": dimensions})
        read = {
            **dict.fromkeys(("en", "buffer", "aside"), Out(1)),
            "row": Out(range(dimensions + 1)),
            "position": Out(range(_WORD.length << self._word_bits)),
            "byte": In(8),
        }
        super().__init__(
            {
                "select": In(range(len(cubes))),
                "scrub": In(SCRUB),
                "job": In(stream.Signature(job)),
                "i": In(stream.Signature(BEAT, always_ready=True)),
                "read": In(wiring.Signature(read)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.running = running = self._running
        m.submodules.buffer0, m.submodules.buffer1 = buffers = self._buffers
        share_scrub(m, self.scrub, running, *buffers)
        constants = Constants(m, self._cubes, self.select)
        sums = ByteSums(m, self._prime, constants(lambda cube: int(cube.prime is not None)))

        job: Any = Signal(self.job.payload.shape())
        idle = Signal(init=1)
        m.d.comb += self.job.ready.eq(idle)
        with m.If(idle):
            m.d.sync += [job.eq(self.job.payload), idle.eq(~self.job.valid)]

        # steps[n] is the step of n cycles ago. Each memory is read so that its word comes just as
        # the other operand does, at `first` and `second`, and is written a cycle after that.
        steps = [self._walk(m, constants, job)]
        first, second = running.latency, running.latency + _ADDER_CYCLES
        for _ in range(second + 1):
            steps.append(delayed(m, steps[-1]))

        vector = delayed(m, self.i.payload.data, first - 1)
        so_far = Mux(steps[first].starts_sum, 0, running.read.data.as_value())
        total = _added(m, sums, vector, steps[first - 1].mutes, so_far)
        m.d.comb += [
            running.read.addr.eq(steps[0].word),
            running.write.en.eq(steps[first + 1].valid & ~steps[first + 1].aside),
            running.write.addr.eq(steps[first + 1].word),
            running.write.data.eq(total),
        ]

        stored = select(job.buffer, [each.read.data.as_value() for each in buffers])
        row = _added(m, sums, total, Const(0), Mux(steps[second].starts_row, 0, stored))
        reading, writing = steps[second - buffers[0].latency], steps[second + 1]
        outside = self._address(self.read.row, self.read.position[3:], self.read.aside)
        for index, buffer in enumerate(buffers):
            inside = ~idle & (job.buffer == index)
            m.d.comb += [
                buffer.read.addr.eq(Mux(inside, Cat(reading.word, reading.row), outside)),
                buffer.write.en.eq(writing.valid & (job.buffer == index)),
                buffer.write.addr.eq(self._address(writing.row, writing.word, writing.aside)),
                buffer.write.data.eq(row),
            ]
        with m.If(writing.ends_job):
            m.d.sync += idle.eq(1)
        self._pick_byte(m)
        expose(self, running=running, buffers=buffers, steps=steps, held_job=job)
        return m

    def _address(self, row: Value, word: Value, aside: Value) -> Value:
        low = ceil_log2(ASIDE_WORDS)
        return Cat(
            word[:low], word[low:] | (aside & self._sets_aside).replicate(len(word) - low), row
        )

    def _walk(self, m: Module, constants: Constants, job: Any) -> Any:
        """Follow the vectors and their words, and say what to do with the one on `i`."""
        word, full = Signal(self._word_bits), Signal()
        index = Signal.like(job.skipped)
        closing = Signal()  # Zeros stand in for the vector that was set aside.
        at_end, is_last = Signal(), Signal()  # of the words, and of the vectors
        aside = is_last & ~closing & self._sets_aside
        moves = self.i.valid & ~full | closing
        ends = self.i.valid & self.i.payload.last | closing & at_end
        with m.If(ends):
            m.d.sync += [word.eq(0), full.eq(0), at_end.eq(0), closing.eq(aside)]
            with m.If(~aside):
                m.d.sync += index.eq(Mux(is_last, 0, index + 1))
                m.d.sync += is_last.eq(index == constants(lambda cube: (1 << cube.dimensions) - 2))
        with m.Elif(moves):
            filled = at_end | aside & (word == ASIDE_WORDS - 1)
            m.d.sync += [word.eq(word + 1), full.eq(filled)]
            m.d.sync += at_end.eq(word == constants(lambda cube: cube.words - 2))

        flags = ("valid", "mutes", "aside", "starts_sum", "starts_row", "ends_job")
        layout = {"word": len(word), "row": len(self.read.row)} | dict.fromkeys(flags, 1)
        step: Any = Signal(data.StructLayout(layout))
        m.d.comb += [
            step.word.eq(word),
            step.row.eq(select_one_hot(lowest_bit(Cat(~index, 1)), range(len(index) + 1))),
            step.valid.eq(moves),
            step.mutes.eq(closing | job.skips & (index == job.skipped)),
            step.aside.eq(aside),
            step.starts_sum.eq(aside | (index == 0)),
            step.starts_row.eq(~(index[1:] & ~index[:-1]).any()),  # if index + 1 is a power of two
            step.ends_job.eq(ends & is_last & ~aside),
        ]
        expose(self, word=word, full=full, index=index, closing=closing)
        expose(self, at_end=at_end, is_last=is_last)
        return step

    def _pick_byte(self, m: Module) -> None:
        read, latency = self.read, self._buffers[0].latency
        choice = delayed(m, Cat(read.position[:3], read.buffer), latency)
        picked = select(choice, [byte for each in self._buffers for byte in each.read.data])
        m.d.comb += read.byte.eq(delayed(m, Mux(delayed(m, read.en, latency), picked, 0)))


def _added(m: Module, sums: ByteSums, early: Value, mutes: Value, late: Value) -> Value:
    """`early`, unless `mutes`, plus the `late` of a cycle later. The sum is a cycle after that."""
    lanes = []
    for lane in range(_WORD.length):
        a, b = early.word_select(lane, 8), late.word_select(lane, 8)
        operand = delayed(m, Mux(mutes, 0, a))
        carrying = delayed(m, Mux(mutes | ~sums.modular, 0, a))
        lanes.append(sums.reduced(delayed(m, sums.unreduced(operand, carrying, b))))
    total = Signal(_WORD.size)
    m.d.comb += total.eq(Cat(lanes))
    return total
