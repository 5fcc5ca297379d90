"""The sponge at full width, with the round function left open: its result is any value.

The properties called "invariant" tie the sponge's registers to the models here, which makes the
proof inductive.
"""

import pytest
from amaranth import Array, Cat, Mux, Signal, Value

from formal.bench import Bench
from formal.planted import planted
from formal.runner import bounded, induction, prove, refute
from formal.sequences import check_sequence
from formal.streams import check_streams, fires
from meds_hw.gateware.keccak.padder import Padder
from meds_hw.gateware.keccak.permutation import Permutation
from meds_hw.gateware.keccak.round import ROUND_CONSTANTS
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.keccak.squeezer import Squeezer

SUFFIX = 0x1F
LAYERS = [f"permutation.{layer}_luts" for layer in ("parity", "theta", "chi")]


def start(lanes, words):
    b, sponge = Bench(), Sponge(8 * lanes, SUFFIX, words)
    dut = b.add(sponge)
    for layer in LAYERS:
        dut.remove(layer)
    return b, dut, sponge


def padding_bench(lanes):
    """Follow one byte, any, of each block, by counting the bytes that are not yet absorbed."""
    b, dut, sponge = start(lanes, min(lanes, 4))
    m, i, blocks, rate = b.m, sponge.i, dut["padder"].o, 8 * lanes
    size = Mux(i.payload.last, i.payload.size, 8)
    b.assume("bytes are well formed", (size <= 8) & (i.payload.data >> (size << 3) == 0))
    place = b.constant(range(rate), "place")
    pending = Signal(range(rate + 17))
    followed = [Signal(8, name="in_this_block"), Signal(8, name="in_the_next")]
    ended = b.since(fires(i) & i.payload.last, sponge.clear)
    done = b.since(fires(blocks) & blocks.last, sponge.clear)

    def byte(word):
        return word.word_select(place[:3], 8)

    def padded(block):
        at = place + rate * block
        return Mux(at < pending, followed[block], Mux(ended & (at == pending), SUFFIX, 0))

    arrived = [
        Mux(fires(i) & (pending >> 3 == (place >> 3) + lanes * block), byte(i.payload.data), old)
        for block, old in enumerate(followed)
    ]
    m.d.sync += [
        pending.eq(pending + Mux(fires(i), size, 0) - Mux(fires(blocks), rate, 0)),
        followed[0].eq(Mux(fires(blocks), arrived[1], arrived[0])),
        followed[1].eq(arrived[1]),
    ]
    with m.If(sponge.clear | fires(blocks) & blocks.last):
        m.d.sync += pending.eq(0)

    closing = Mux(blocks.last & (place == rate - 1), 0x80, 0)
    with m.If(blocks.valid):
        b.check("a block is padded", byte(Array(blocks.lanes)[place >> 3]) == padded(0) | closing)
        b.check("only a short block is the last", blocks.last == (pending < rate))
        b.check("a short block follows the end", ended | (pending >= rate))
    b.check("nothing is taken after the end", ~(ended & i.ready))
    b.check("nothing follows the last block", ~(done & blocks.valid))
    b.check("it is ready unless a block waits", i.ready | ended | blocks.valid)
    padding = ended & ~done & ~blocks.valid
    b.check("the last block comes in time", ~(padding & b.past(padding) & b.past(padding, 2)))
    for length in (0, rate - 8, rate - 1):
        b.cover(f"a last block of {length} bytes", fires(blocks) & (pending == length))
    b.cover("a word waits behind a block", pending == rate + 8)

    padder = dut.part("padder")
    pointer, has_word, word = padder["pointer"], padder["has_word"], padder["word"]
    suffixed = ended & ~padder["suffix_due"]
    written = Signal(range(lanes + 3))
    m.d.comb += written.eq((pending >> 3) + suffixed - has_word)
    b.check("invariant ended", padder["ended"] == ended)
    b.check("invariant whole words", suffixed | (pending[:3] == 0))
    b.check("invariant suffix", ~has_word | (padder["has_suffix"] == suffixed))
    b.check("invariant erase", ~padder["erase"] | (Cat(pending, ended, has_word) == 0))
    with m.If(done):
        b.check("invariant done", suffixed & ~has_word & (pending == 0))
    with m.Elif(blocks.valid):
        closed = Mux(blocks.last, suffixed & ~has_word, written == lanes)
        b.check("invariant full", (pointer == 0) & closed & (pending <= rate + 8))
    with m.Else():
        b.check("invariant pointer", (written < lanes) & (pointer == 1 << written))
        b.check("invariant open", (has_word | ~suffixed) & (pending <= rate))
        held = byte(Array(padder[f"lane{k}"] for k in range(lanes))[place >> 3])
        expected = Mux(place >> 3 < written, padded(0), 0)
        b.check("invariant lane", padder["erase"] | (place >> 3 == written) | (held == expected))
    for block in range(2):
        with m.If(has_word & ((place >> 3) + lanes * block == written)):
            b.check("invariant word", byte(word) == padded(block))
    return b


def check_rounds(b, dut, sponge):
    """Each block goes in once, 24 rounds follow it, and 24 more each block that is read."""
    m, clear, inside = b.m, sponge.clear, dut.part("permutation")
    i, o, busy = inside.block.i, inside.block.o, sponge.busy
    absorbing = b.past(fires(i) & ~clear)
    started = b.since(absorbing, clear)
    final = b.since(absorbing & b.past(i.last), clear)
    rounds = Signal(range(24))
    completes = busy & started & (rounds == 23)
    with m.If(clear | absorbing | completes):
        m.d.sync += rounds.eq(0)
    with m.Elif(busy):
        m.d.sync += rounds.eq(rounds + 1)
    showing = b.since(completes & final, fires(o) | clear)
    resuming = b.past(fires(o) & ~clear)

    waiting = ~started | ~final & (rounds == 23)
    b.check("it permutes exactly when due", busy == Mux(waiting, absorbing, ~showing & ~resuming))
    b.check("a block goes in only between permutations", ~absorbing | waiting)
    b.check("it shows only a finished state", o.valid == showing)
    b.check("it takes a block in time", i.ready == ~absorbing & ~final & (waiting | (rounds == 22)))

    constant = Mux(started, Value.cast(Array(ROUND_CONSTANTS)[rounds]), 0)
    for k, (addend, lane) in enumerate(zip(inside["addend"], i.lanes, strict=True)):
        expected = Mux(absorbing, b.past(lane), 0) ^ (0 if k else constant)
        b.check("a round adds its constant and any block", ~busy | (addend == expected))
    state, erase = Cat(inside["state"]), inside["erase"]
    b.check("it starts from zero", started | erase | (state == 0))
    b.check("it holds between rounds", b.past(busy | erase) | (state == b.past(state)))
    b.cover("a second block goes in", absorbing & started)
    b.cover("it is cleared in mid-permutation", b.past(clear & (rounds == 5)) & fires(sponge.i))

    upcoming = Mux(absorbing | completes, 0, Mux(started, rounds + busy, 24))
    b.check("invariant round", (inside["upcoming"] == upcoming) & (rounds < 24))
    b.check("invariant fresh", started | ~final & (rounds == 0))
    b.check("invariant erase", ~erase | ~started & ~absorbing)
    b.check("invariant squeezing", inside["squeezing"] == final | absorbing & b.past(i.last))
    b.check("invariant finished", inside["finished"] == showing | completes & final)
    b.check(
        "invariant shown", ~(showing | resuming) | final & (rounds == 0) & ~(showing & resuming)
    )


def check_squeezing(b, dut, sponge, words):
    """The lanes of each finished state leave in order; with `words`, the first of the first."""
    inside, o = dut.part("squeezer"), sponge.o
    states, index, spent = inside.block.i, inside["index"], inside["spent"]
    output = inside.part("output")
    picked, stalled = output.block.i, ~output["empty"]
    b.check("invariant spare", o.valid | ~stalled)
    if words is None:
        enters, present = fires(states), ~spent
    else:
        seen = b.since(states.valid, sponge.clear)
        enters, present = states.valid & ~seen, seen & ~spent
        b.check("a fixed output never permutes again", ~states.ready & (states.valid | ~seen))
        b.check("invariant unseen", seen | (Cat(index, spent, picked.valid, o.valid) == 0))
    lanes = inside["lanes"]
    held = [(o.valid, o.payload), (stalled, output["spare"]), (picked.valid, picked.payload)]
    held += [(present & (index <= k), lane) for k, lane in enumerate(lanes)]
    entering = [(enters, lane) for lane in states.lanes[:words]]
    count = check_sequence(b, "words", entering, held, [(fires(o), o.payload)], clear=sponge.clear)
    waiting = (count != 0) & ~o.valid & ~sponge.clear
    b.check("no word is left inside", ~(b.past(waiting, 2) & b.past(waiting)) | o.valid)
    b.check("invariant index", (index < len(lanes)) & (~spent | (index == 0)))


def output_bench(lanes, words):
    b, dut, sponge = start(lanes, words)
    check_streams(b, sponge, unless=sponge.clear)
    check_rounds(b, dut, sponge)
    check_squeezing(b, dut, sponge, words)
    return b


def erasure_bench():
    """From any state, with nothing on its input: a cycle of `clear`, or four of reset."""
    b, sponge = Bench(), Sponge()
    cycle, by_reset = b.count(1, 4), b.constant(1, "by_reset")
    dut = b.add(sponge, reset=by_reset & (cycle < 4), any_state=True)
    b.m.d.comb += sponge.clear.eq(~by_reset & (cycle == 0))
    b.m.d.comb += Cat(sponge.i.valid, sponge.i.payload).eq(0)
    for layer in LAYERS:
        dut.remove(layer)
    registers = Cat(
        *(dut[name] for name in ("padder.word", "permutation.addend", "permutation.state")),
        *(dut[f"padder.lane{k}"] for k in range(17)),
        *(dut[name] for name in ("squeezer.lanes", "squeezer.picks", "squeezer.output.spare")),
        sponge.o.payload,
    )
    b.check("no data is left", (cycle < 4) | (registers == 0))
    b.cover("there was data", (cycle == 4) & b.past(registers.all(), 4))
    return b


def test_clear_and_reset_erase_all_data():
    prove(erasure_bench(), bounded(7), cover_depth=7)


@pytest.mark.slow
def test_a_block_that_survives_clear_fails():
    with planted(Padder, "erase | taken", "taken"):
        refute(erasure_bench(), "no_data_is_left")


@pytest.mark.parametrize("lanes", [17, pytest.param(21, marks=pytest.mark.slow)])
def test_it_pads_at_every_length(lanes):
    prove(padding_bench(lanes), induction(2), cover_depth=60)


@pytest.mark.parametrize("words", [4, None], ids=["hash", "xof"])
def test_it_permutes_when_due_and_gives_every_word(words):
    prove(output_bench(17, words), induction(2), cover_depth=60)


def test_misplaced_padding_fails():
    with planted(Padder, "self.o.last << LANE - 1", "self.o.last << LANE - 2"):
        refute(padding_bench(2), "padded")


def test_a_round_that_waits_for_no_block_fails():
    with planted(Permutation, "self.busy.eq(issue)", "self.busy.eq(~finished)"):
        refute(output_bench(2, None), "exactly_when_due")


@pytest.mark.slow
def test_a_lost_word_fails():
    with planted(Squeezer, "index == len(lanes) - 1", "index == 0"):
        refute(output_bench(2, None), "words")
