"""The sponge pads every string once, at every length and in every mode."""

from functools import partial

import pytest
from amaranth import Array, Cat, Const, Mux, Signal

from formal import sponges
from formal.bench import Bench
from formal.planted import Bug
from formal.runner import induction, prove, refute
from formal.streams import fires
from meds_hw.gateware.keccak.padder import Padder
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.select import select

METHOD = induction(2)


class Padding:
    """Follows one byte, any, of each block, by counting the bytes that are not yet absorbed."""

    def __init__(self, b, dut, form):
        self.b, self.dut, self.form = b, dut, form
        m, i, blocks = b.m, dut.i, dut.padder.o
        closes = fires(blocks) & blocks.last
        self.restart = dut.clear | closes if form.jobs else dut.clear
        self.started = b.since(fires(i), self.restart)
        self.ended = b.since(fires(i) & i.payload.last, self.restart)
        self.done = b.since(closes, self.restart)
        self.admitted, mode = self._choice()
        self.lanes = select(mode, [mode.lanes for mode in form.modes])
        self.suffix = select(mode, [mode.suffix for mode in form.modes])
        self.rate = self.lanes << 3

        size = Mux(i.payload.last, i.payload.size, 8)
        b.assume("bytes are well formed", (size <= 8) & (i.payload.data >> (size << 3) == 0))
        widest = 8 * len(blocks.lanes)
        self.place = b.constant(range(widest), "place")
        self.pending = pending = Signal(range(widest + 17))
        self.followed = [Signal(8, name="in_this_block"), Signal(8, name="in_the_next")]
        arrived = [
            Mux(fires(i) & (pending >> 3 == self.word(block)), self.byte(i.payload.data), old)
            for block, old in enumerate(self.followed)
        ]
        m.d.sync += [
            pending.eq(pending + Mux(fires(i), size, 0) - Mux(fires(blocks), self.rate, 0)),
            self.followed[0].eq(Mux(fires(blocks), arrived[1], arrived[0])),
            self.followed[1].eq(arrived[1]),
        ]
        with m.If(dut.clear | closes):
            m.d.sync += pending.eq(0)

    def _choice(self):
        """Whether a string may come in, and the mode that it was given."""
        b, dut, padder = self.b, self.dut, self.dut.padder
        admitted, mode = Const(1), Const(0)
        if self.form.jobs:
            admitted = b.since(fires(dut.job), self.restart)
            mode = b.latest(dut.job.payload.mode, fires(dut.job))
            b.check(
                "a job has one string", (dut.job.ready == ~admitted) & (admitted | ~dut.i.ready)
            )
            b.check("invariant job", ~admitted | (dut.tracker.filling_mode == mode))
            b.check("invariant admitted", admitted | ~self.started)
            b.cover("a second job is padded", fires(padder.o) & b.since(self.restart & ~dut.clear))
        elif len(self.form.modes) > 1:
            mode = b.latest(dut.mode, fires(dut.i) & ~self.started)
        if len(self.form.modes) > 1:
            b.check("invariant started", padder.started == self.started)
            b.check("invariant mode", ~self.started | (padder.held_mode == mode))
        return admitted, mode

    def byte(self, word):
        return word.word_select(self.place[:3], 8)

    def word(self, block):
        """Which of the pending words has the followed byte of this block or the next."""
        return (self.place >> 3) + self.lanes * block

    def padded(self, block):
        """The followed byte, but for the closing bit."""
        at = self.place + self.rate * block
        suffix = Mux(self.ended & (at == self.pending), self.suffix, 0)
        return Mux(self.place < self.rate, Mux(at < self.pending, self.followed[block], suffix), 0)

    def check_blocks(self):
        b, i, blocks = self.b, self.dut.i, self.dut.padder.o
        pending, rate, ended, done = self.pending, self.rate, self.ended, self.done
        closing = Mux(blocks.last & (self.place == rate - 1), 0x80, 0)
        with b.m.If(blocks.valid):
            given = self.byte(Array(blocks.lanes)[self.place >> 3])
            b.check("a block is padded", given == self.padded(0) | closing)
            b.check("only a short block is the last", blocks.last == (pending < rate))
            b.check("a short block follows the end", ended | (pending >= rate))
        b.check("nothing is taken after the end", ~(ended & i.ready))
        b.check("nothing follows the last block", ~(done & blocks.valid))
        b.check("it is ready unless a block waits", i.ready | ended | blocks.valid | ~self.admitted)
        padding = ended & ~done & ~blocks.valid
        b.check("the last block comes in time", ~(padding & b.past(padding) & b.past(padding, 2)))
        for bytes_ in sorted({mode.rate_bytes for mode in self.form.modes}):
            for length in (0, bytes_ - 8, bytes_ - 1):
                leaves = fires(blocks) & (rate == bytes_) & (pending == length)
                b.cover(f"a last block of {length} bytes in {bytes_}", leaves)
        b.cover("a word waits behind a block", pending == rate + 8)

    def check_invariants(self):
        b, m, padder, blocks = self.b, self.b.m, self.dut.padder, self.dut.padder.o
        pending, rate, ended, place = self.pending, self.rate, self.ended, self.place
        pointer, has_word = padder.pointer, padder.has_word
        suffixed = ended & ~padder.suffix_due
        written = Signal(range(len(pointer) + 3))
        m.d.comb += written.eq((pending >> 3) + suffixed - has_word)
        b.check("invariant ended", padder.ended == ended)
        b.check("invariant whole words", suffixed | (pending[:3] == 0))
        b.check("invariant suffix", ~has_word | (padder.has_suffix == suffixed))
        b.check("invariant erase", ~padder.erase | ~self.started)
        b.check(
            "invariant fresh", self.started | (Cat(pending, ended, has_word, blocks.valid) == 0)
        )
        with m.If(self.done):
            b.check("invariant done", suffixed & ~has_word & (pending == 0))
        with m.Elif(blocks.valid):
            closed = Mux(blocks.last, suffixed & ~has_word, written == self.lanes)
            b.check("invariant full", (pointer == 0) & closed & (pending <= rate + 8))
        with m.Else():
            b.check("invariant pointer", (written < self.lanes) & (pointer == 1 << written))
            b.check("invariant open", (has_word | ~suffixed) & (pending <= rate))
            held = self.byte(Array(padder.lanes)[place >> 3])
            expected = Mux(place >> 3 < written, self.padded(0), 0)
            b.check("invariant lane", padder.erase | (place >> 3 == written) | (held == expected))
        for block in range(2):
            with m.If(has_word & (place < rate) & (self.word(block) == written)):
                b.check("invariant word", self.byte(padder.word) == self.padded(block))


def padding_bench(form):
    b = Bench()
    padding = Padding(b, form.add_to(b), form)
    padding.check_blocks()
    padding.check_invariants()
    return b


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(sponges.HASH, id="hash"),
        pytest.param(sponges.SMALL_JOBS, id="small-jobs"),
        pytest.param(sponges.MODES, id="modes", marks=pytest.mark.slow),
        pytest.param(sponges.JOBS, id="jobs", marks=pytest.mark.slow),
    ],
)
def test_it_pads_at_every_length(form):
    prove(padding_bench(form), METHOD, cover_depth=60)


def test_misplaced_padding_fails():
    bug = Bug(Padder, "self.o.last) << LANE - 1", "self.o.last) << LANE - 2")
    refute(partial(padding_bench, sponges.SMALL_JOBS), bug, "padded", METHOD)


@pytest.mark.slow
def test_a_mode_that_changes_within_a_string_fails():
    bug = Bug(Padder, "Mux(started, self.held_mode, self.mode)", "self.mode")
    refute(partial(padding_bench, sponges.SMALL_MODES), bug, "padded", METHOD)


@pytest.mark.slow
def test_a_string_without_a_job_fails():
    bug = Bug(Sponge, "padder.i.ready & tracker.filling", "padder.i.ready")
    refute(partial(padding_bench, sponges.SMALL_JOBS), bug, "one_string", METHOD)
