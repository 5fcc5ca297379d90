"""The serial link: its byte streams, its windows, and the rules by which it admits a frame."""

import pytest
from amaranth import Cat, Mux, Value
from amaranth.lib import wiring

from formal.bench import Bench
from formal.memories import watch
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_order, check_streams, fires, stream_rules
from meds_hw.framing import WINDOW_WORDS
from meds_hw.gateware.link.cobs import Stuffer, Unstuffer
from meds_hw.gateware.link.frames import TRAILER, Deframer, Framer
from meds_hw.gateware.link.inbound import Inbound
from meds_hw.gateware.link.outbound import Outbound
from meds_hw.gateware.link.uart import CHARACTER_BITS, MIN_BIT_CYCLES, UartReceiver, UartTransmitter
from meds_hw.gateware.link.window import SWEEP_CYCLES_PER_WORD, Window
from meds_hw.gateware.storage.ram import Ram

CLOCK, BAUD = 100, 2
"""Only their ratio matters: 50 cycles to a bit."""
UART_DELAY = CHARACTER_BITS * MIN_BIT_CYCLES + 1
"""Cycles from the transmitter's taking a byte to the receiver's offering it."""
COBS_LIMIT = 254
"""The stuffer takes frames of fewer bytes than this."""
LONGEST_STALL = 11
"""The most cycles for which `Inbound` leaves an arrival waiting. A byte takes longer to come."""


def bytes_bench():
    b = Bench()
    blocks = {
        "receiver": UartReceiver(CLOCK, BAUD),
        "transmitter": UartTransmitter(CLOCK, BAUD),
        "unstuffer": Unstuffer(),
        "stuffer": Stuffer(),
        "deframer": Deframer(),
        "framer": Framer(),
    }
    inside = {name: b.add(block, name=name) for name, block in blocks.items()}
    for name, block in blocks.items():
        # A whole byte at this bit time is too far for a cover. `uart_bench` has that.
        check_streams(b, block, prefix=f"{name}.", unused=["o"] if name == "receiver" else [])

    i, o = blocks["deframer"].i, blocks["deframer"].o
    b.invariants([(o.valid, i.valid & ~i.ready), (i.ready, i.valid)])

    i, o = blocks["stuffer"].i, blocks["stuffer"].o
    b.assume("a frame's end mark has zero for its data", ~(i.payload.end & i.payload.data.any()))
    length = b.count(fires(i), COBS_LIMIT + 1, clear=fires(i) & i.payload.end)
    b.assume(f"a frame has fewer than {COBS_LIMIT} bytes", length < COBS_LIMIT)
    owed = b.since(fires(i) & i.payload.end, fires(o) & (o.payload == 0))
    b.check("zero only ends a frame", ~(o.valid & (o.payload == 0)) | owed)
    distance, ending = inside["stuffer"].distance, inside["stuffer"].ending
    in_frame = (distance != 0) & (distance <= length + 1)
    b.invariants([(1, in_frame), (ending, owed & o.valid & (o.payload != 0))])
    return b


def uart_bench():
    b = Bench()
    sender, receiver = UartTransmitter(MIN_BIT_CYCLES, 1), UartReceiver(MIN_BIT_CYCLES, 1)
    b.add(sender, name="sender")
    b.add(receiver, name="receiver")
    i, o = sender.i, receiver.o
    b.m.d.comb += [receiver.rx.eq(sender.tx), o.ready.eq(1)]
    b.check("each byte arrives once", o.valid == b.past(fires(i), UART_DELAY))
    b.check("unchanged", ~o.valid | (o.payload == b.past(i.payload, UART_DELAY)))
    b.cover("back to back", o.valid & b.past(o.valid, CHARACTER_BITS * MIN_BIT_CYCLES))
    return b


def frames_bench():
    """A word's first and last bits stand for all of them."""
    b, framer, deframer = Bench(), Framer(), Deframer()
    b.remove(b.add(framer, name="framer").crc)
    b.remove(b.add(deframer, name="deframer").crc)
    wiring.connect(b.m, framer.o, deframer.i)
    i, o = framer.i, deframer.o
    ends = b.any(2)
    b.m.d.comb += i.payload.data.eq(ends[0] | ends[1] << len(i.payload.data) - 1)
    stream_rules(b, "i", i, assumed=True)
    enters, leaves = fires(i) & ~i.payload.last, fires(o) & o.payload.has_word
    given = Cat(o.payload.word[0], o.payload.word[-1])
    check_order(b, "words", enters, ends, leaves, given, capacity=3)
    return b


def in_order(window, first, second):
    """Whether `first` comes no later than `second`, going round from `released`."""
    return (first <= second) ^ (first < window.released) ^ (second < window.released)


def check_window(b, window, name):
    """A window's positions keep their order, and what makes that inductive."""
    turn, fetching = window.turn, window.fetching
    b.check(f"{name} reads what is committed", in_order(window, window.read, window.committed))
    b.check(f"{name} commits what is written", in_order(window, window.committed, window.written))
    limit = window.released ^ WINDOW_WORDS
    b.check(f"{name} overwrites nothing", in_order(window, window.written, limit))
    b.invariants(
        [
            # `turn` is one-hot, and `fetching` fills with ones from below.
            (1, turn.matches(0b001, 0b010, 0b100) & fetching.matches(0b000, 0b001, 0b011, 0b111)),
            (window.i.ready, turn[0] & ~window.full),
            (fetching, window.read != window.committed),
        ]
    )


def window_bench():
    """The owner does all that it may, and one position stands for each."""
    b = Bench()
    window = b.add(Window(WINDOW_WORDS), hollow=[Ram])
    m, i, o = b.m, window.i, window.o
    with m.If(b.any(1) & ~window.discard):
        m.d.sync += window.committed.eq(window.written)
    release = b.any(len(window.read))
    with m.If(in_order(window, release, window.read) & ~window.rewind):
        m.d.sync += window.released.eq(release)
    clash = window.discard & fires(i) | window.rewind & fires(o)
    b.assume("no word passes in the cycle of a discard or a rewind", ~clash)
    check_window(b, window, "window")
    waiting = (window.read != window.committed) & ~o.valid & ~window.rewind
    b.check_within("words come", waiting, window.ram.latency)

    position = b.constant(len(window.read))
    held = watch(b, window.ram, position[:-1])
    expected = b.latest(Value.cast(i.payload), fires(i) & (window.written == position))
    watched = window.read == position
    stream_rules(b, "i", i, assumed=True)
    stream_rules(b, "o", o, unless=window.rewind | ~watched)
    b.check(
        "each position gives its word", ~(o.valid & watched) | (Value.cast(o.payload) == expected)
    )
    b.cover("a word comes twice", fires(o) & b.since(window.rewind & (window.read != 0)))
    gone = in_order(window, window.written, position)
    b.invariants([(~gone, held == expected)])
    check_sweep(b, window, position, held)
    return b


def check_sweep(b, window, position, held):
    """The place of `position`, which holds `held`, is zeroed while it is unused, and only then."""
    place, erasing = window.place, window.erasing
    gone = in_order(window, window.written, position)
    unused = gone & in_order(window, window.written, position ^ WINDOW_WORDS)
    inspected = window.inspecting & (place == position[:-1])
    b.check("the sweep zeroes an unused place", ~b.past(inspected & unused, 2) | (held == 0))
    b.check("the sweep goes on", place == (b.past(place) + b.past(erasing))[: len(place)])
    b.check_within("the sweep keeps its pace", ~erasing, SWEEP_CYCLES_PER_WORD - 1)
    b.cover("an unused place is inspected", inspected & unused)
    b.cover("a word waits to be erased", unused & (held != 0))
    b.invariants([(window.ram.scrub.active, erasing & ((place != position[:-1]) | unused))])


def session_bench():
    """Any arrivals at all, intact or not."""
    b, inbound, outbound = Bench(), Inbound(WINDOW_WORDS), Outbound(WINDOW_WORDS, greeting=1)
    receiving = b.add(inbound, name="inbound", hollow=[Ram])
    sending = b.add(outbound, name="outbound", hollow=[Ram])
    m, shared, i, o, command = b.m, inbound.shared, inbound.i, outbound.o, inbound.command
    wiring.connect(m, shared, outbound.shared)
    stream_rules(b, "i", i, assumed=True)
    stream_rules(b, "o", o)
    check_window(b, receiving.window, "command window")
    b.check(
        "command valid holds",
        ~b.past(command.valid & ~command.ready & ~shared.clear) | command.valid,
    )
    b.check_within("the UART never waits long", i.valid & ~i.ready, LONGEST_STALL)

    arrival, trailer = i.payload, i.payload.trailer
    trusted = i.valid & arrival.end & arrival.intact
    ours = trusted & (trailer.session == shared.session) & (trailer.session != 0) & ~trailer.open
    with m.If(~b.past(shared.clear) & (shared.received != b.past(shared.received))):
        b.check("only intact frames of the session count", b.past(ours))
        b.check("only frames in order count", shared.received == trailer.position)
        b.check("one command at a time", ~b.past(shared.answering))
    b.check("only an intact frame aborts", ~shared.restart | b.past(shared.restart | trusted))

    in_frame = b.since(o.valid & ~o.payload.last, o.valid & o.payload.last)
    b.check("no frame spans two sessions", ~(shared.clear & in_frame))
    b.invariants(
        [
            (~receiving.fsm.ongoing("WAIT"), i.valid),
            (1, receiving.fsm.legal & sending.fsm.legal),
            (receiving.fsm.ongoing("STORE"), ~receiving.window.full & ~shared.answering),
            (shared.answering, receiving.window.written == shared.received),
            (shared.clear, sending.fsm.ongoing("CLEAR") & shared.restart),
            (sending.fsm.ongoing("WORD", "TRAILER"), ~o.valid),
            (sending.fsm.ongoing("BETWEEN", "CLEAR"), ~(o.valid & ~o.payload.last)),
            (sending.fsm.ongoing("BETWEEN", "CLEAR") & in_frame, o.valid & ~shared.clear),
        ]
    )
    b.cover("a command passes", fires(command) & command.payload.last)
    sent = TRAILER(Mux(o.valid & o.payload.last, o.payload.data, 0))
    b.cover("a response is sent again", sent.last & sent.attempt)
    b.cover("a response is acknowledged", shared.answered & shared.answering)
    return b


def test_byte_streams():
    prove(bytes_bench(), bit_induction(2))


def test_window():
    prove(window_bench(), bit_induction(5))


def test_session():
    prove(session_bench(), bit_induction(13))


@pytest.mark.slow
def test_uart_delivers():
    prove(uart_bench(), bit_induction(2 * UART_DELAY + 8))


@pytest.mark.slow
def test_frames_deliver():
    prove(frames_bench())


def test_a_link_that_ignores_the_crc_fails():
    bug = Bug(Inbound, "arrival.end & arrival.intact", "arrival.end")
    refute(session_bench, bug, "intact", bit_induction(13))


def test_a_window_that_gives_uncommitted_words_fails():
    bug = Bug(Window, "self.read != self.committed", "self.read != written")
    refute(window_bench, bug, "reads_what_is_committed", bit_induction(5))


def test_a_stuffer_that_does_not_wait_fails():
    bug = Bug(Stuffer, "i.ready.eq(~o.valid)", "i.ready.eq(1)")
    refute(bytes_bench, bug, "stuffer_o_payload_is_stable", bit_induction(2))
