"""What reaches a hasher's sponge is its string, byte for byte, and then the domain byte."""

import pytest
from amaranth import Cat, Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.sequences import check_sequence
from formal.streams import fires, stream_rules
from meds_hw.gateware.codec.pump import PUMPED
from meds_hw.gateware.hqc.hasher import Hasher
from meds_hw.gateware.keccak.modes import SHA3_256, SHA3_512, SHAKE256
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.protocol import WORD_BYTES

METHOD = split_induction(3)


def first_bytes(present, word, size):
    """As items for `check_sequence`."""
    return [(present & (k < size), word.word_select(k, 8)) for k in range(len(word) // 8)]


def zero_from(word, size):
    return Cat(used | (byte == 0) for used, byte in first_bytes(1, word, size)).all()


class Hashing:
    """A hasher with its sponge hollow, and an owner that keeps to its contract."""

    def __init__(self):
        self.b = b = Bench()
        self.dut = dut = b.add(Hasher([SHAKE256, SHA3_512, SHA3_256], range(1, 8)), hollow=[Sponge])
        index, start, i = b.constant(range(7), "set"), dut.start, dut.i
        b.m.d.comb += dut.select.eq(index)
        self.short_bytes, self.settings = index + 1, b.latest(start.payload, start.valid)
        self.clear = b.past(start.valid)
        self.starting = start.valid | self.clear
        self.had_short = b.since(fires(i) & i.payload.short, self.starting)
        self.had_last = b.since(fires(i) & i.payload.last, self.starting)

        stream_rules(b, "i", i, assumed=True, unless=start.valid)
        with b.m.If(i.valid):
            b.assume("words come from two cycles after a start", ~self.starting)
            b.assume("none follows the last", ~self.had_last)
            with b.m.If(i.payload.short):
                b.assume("a short word has zeros above its bytes", self.is_clean(i.payload))
                allowed = self.settings.has_domain & ~self.had_short
                b.assume("only a string with a domain byte has a short word, and only one", allowed)

    def size(self, word):
        return Mux(word.short, self.short_bytes, WORD_BYTES)

    def is_clean(self, word):
        return zero_from(word.data, self.size(word))


def check_ports(h):
    b, dut, sponge = h.b, h.dut, h.dut.sponge
    beat = sponge.i.payload
    stream_rules(b, "the sponge's input", sponge.i, unless=h.clear)
    b.check("a start clears the sponge", dut.start.ready & (sponge.clear == h.clear))
    b.check("and sets its mode", sponge.mode == h.settings.mode)
    same = (dut.o.valid == sponge.o.valid) & (dut.o.payload == sponge.o.payload)
    b.check("the output is the sponge's", same & (dut.o.ready == sponge.o.ready))
    with b.m.If(sponge.i.valid & ~h.clear):
        whole = Mux(beat.last, beat.size <= WORD_BYTES, beat.size == WORD_BYTES)
        b.check("bytes are well formed", whole & zero_from(beat.data, beat.size))


def check_bytes(h):
    b, dut, i, out, live = h.b, h.dut, h.dut.i, h.dut.sponge.i, ~h.clear
    has_domain, domain, beat = h.settings.has_domain, h.settings.domain, out.payload
    done = b.since(fires(out) & beat.last, h.starting)
    closed = done | out.valid & beat.last
    buffer = dut.buffer
    waiting = [(buffer.o.valid, buffer.o.payload), (~buffer.i.ready, PUMPED(buffer.spare))]

    entering = first_bytes(fires(i), i.payload.data, h.size(i.payload))
    entering.append((fires(i) & i.payload.last & has_domain, domain))
    held = first_bytes(live & out.valid, beat.data, beat.size)
    held += first_bytes(live & dut.shifted & ~closed, dut.carry, h.short_bytes)
    for present, word in waiting:
        held += first_bytes(live & present, word.data, h.size(word))
    held.append((live & h.had_last & has_domain & ~closed, domain))
    leaving = first_bytes(live & fires(out), beat.data, beat.size)
    inside = check_sequence(b, "string", entering, held, leaving, clear=h.starting)
    b.check("the last beat ends the string", ~done | h.had_last & (inside == 0) & ~out.valid)
    b.check_within("it ends", h.had_last & ~done & ~out.valid, 2)
    b.cover("a string with a short word ends", done & h.had_short)
    b.cover("a start drops waiting words", dut.start.valid & ~i.ready)

    (first, head), (second, _) = waiting
    shorts = dut.shifted + sum(present & word.short for present, word in waiting)
    lasts = closed + dut.ending + sum(present & word.last for present, word in waiting)
    b.invariants(
        [
            (1, dut.settings == h.settings),
            (h.clear, ~h.had_short & ~h.had_last & ~done & (inside == 0)),
            (live, (shorts == h.had_short) & (lasts == h.had_last)),
            (live & (h.had_short | dut.ending), has_domain),
            (live & (closed | dut.ending), ~first),
            (live & second, first & ~head.last),
            (live & dut.shifted, zero_from(dut.carry, h.short_bytes)),
            *((live & present, h.is_clean(word)) for present, word in waiting),
        ]
    )


def hasher_bench():
    h = Hashing()
    check_ports(h)
    check_bytes(h)
    return h.b


def test_hasher():
    prove(hasher_bench(), METHOD)


FAULTS = {
    "the carry is a byte off": ("word.data[64 - k :]", "word.data[56 - k : 56]", "order_and_data"),
    "the domain byte is not counted": ("[n + 1 for n", "[n for n", "ends_the_string"),
    "waiting words outlive a start": ("(clear)(buffer", "(Signal())(buffer", "invents_nothing"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_hasher_fails(fault):
    old, new, claim = FAULTS[fault]
    refute(hasher_bench, Bug(Hasher, old, new), claim, METHOD)
