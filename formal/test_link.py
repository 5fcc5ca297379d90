"""The serial link: its byte streams, its windows, and the rules by which it admits a frame."""

import pytest
from amaranth import Cat, Mux, Value
from amaranth.lib import wiring

from formal.bench import Bench
from formal.memories import watch
from formal.planted import planted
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

UART_DELAY = CHARACTER_BITS * MIN_BIT_CYCLES + 1


def bytes_bench():
    b = Bench()
    blocks = {
        "receiver": UartReceiver(100, 2),
        "transmitter": UartTransmitter(100, 2),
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
    b.assume("an end has no data", ~(i.payload.end & i.payload.data.any()))
    length = b.count(fires(i), 255, clear=fires(i) & i.payload.end)
    b.assume("frames are short", length < 254)
    owed = b.since(fires(i) & i.payload.end, fires(o) & (o.payload == 0))
    b.check("zero only ends a frame", ~(o.valid & (o.payload == 0)) | owed)
    distance, ending = inside["stuffer"]["distance"], inside["stuffer"]["ending"]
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
    b.add(framer, name="framer").remove("crc")
    b.add(deframer, name="deframer").remove("crc")
    wiring.connect(b.m, framer.o, deframer.i)
    i, o = framer.i, deframer.o
    ends = b.any(2)
    b.m.d.comb += i.payload.data.eq(ends[0] | ends[1] << 63)
    stream_rules(b, "i", i, assumed=True)
    enters, leaves = fires(i) & ~i.payload.last, fires(o) & o.payload.has_word
    given = Cat(o.payload.word[0], o.payload.word[-1])
    check_order(b, "words", enters, ends, leaves, given, capacity=3)
    return b


def in_order(window, first, second):
    """Whether `first` comes no later than `second`, going round from `released`."""
    return (first <= second) ^ (first < window.released) ^ (second < window.released)


def check_window(b, inside, name):
    """A window's positions keep their order, and what makes that inductive."""
    window, turn, fetching = inside.block, inside["turn"], inside["fetching"]
    b.check(f"{name} reads what is committed", in_order(window, window.read, window.committed))
    b.check(f"{name} commits what is written", in_order(window, window.committed, window.written))
    limit = window.released ^ WINDOW_WORDS
    b.check(f"{name} overwrites nothing", in_order(window, window.written, limit))
    b.invariants(
        [
            (1, turn.matches(1, 2, 4) & fetching.matches(0, 1, 3, 7)),
            (window.i.ready, turn[0] & ~window.full),
            (fetching, window.read != window.committed),
        ]
    )


def window_bench():
    """The owner does all that it may, and one position stands for each."""
    b, window = Bench(), Window(WINDOW_WORDS)
    inside, m, i, o = b.add(window, hollow=[Ram]), b.m, window.i, window.o
    with m.If(b.any(1) & ~window.discard):
        m.d.sync += window.committed.eq(window.written)
    release = b.any(len(window.read))
    with m.If(in_order(window, release, window.read) & ~window.rewind):
        m.d.sync += window.released.eq(release)
    b.assume("no move while taking back", ~(window.discard & fires(i) | window.rewind & fires(o)))
    check_window(b, inside, "window")
    b.check_within("words come", (window.read != window.committed) & ~o.valid & ~window.rewind, 3)

    position, ram, place = b.constant(len(window.read)), inside["ram"], inside["place"]
    held = watch(b, ram, position[:-1])
    expected = b.latest(Value.cast(i.payload), fires(i) & (window.written == position))
    watched = window.read == position
    stream_rules(b, "i", i, assumed=True)
    stream_rules(b, "o", o, unless=window.rewind | ~watched)
    b.check(
        "each position gives its word", ~(o.valid & watched) | (Value.cast(o.payload) == expected)
    )
    b.cover("a word comes twice", fires(o) & b.since(window.rewind & (window.read != 0)))

    erasing, inspecting = inside["erasing"], inside["inspecting"]
    gone = in_order(window, window.written, position)
    unused = gone & in_order(window, window.written, position ^ WINDOW_WORDS)
    inspected = inspecting & (place == position[:-1])
    b.check("the sweep zeroes an unused place", ~b.past(inspected & unused, 2) | (held == 0))
    b.check("the sweep goes on", place == (b.past(place) + b.past(erasing))[: len(place)])
    b.check_within("the sweep keeps its pace", ~erasing, SWEEP_CYCLES_PER_WORD - 1)
    b.cover("an unused place is inspected", inspected & unused)
    b.cover("a word waits to be erased", unused & (held != 0))
    b.invariants(
        [
            (~gone, held == expected),
            (ram.scrub.active, erasing & ((place != position[:-1]) | unused)),
        ]
    )
    return b


def session_bench():
    """Any arrivals at all, intact or not."""
    b, inbound, outbound = Bench(), Inbound(WINDOW_WORDS), Outbound(WINDOW_WORDS, greeting=1)
    receiving = b.add(inbound, name="inbound", hollow=[Ram])
    sending = b.add(outbound, name="outbound", hollow=[Ram])
    m, shared, i, o, command = b.m, inbound.shared, inbound.i, outbound.o, inbound.command
    wiring.connect(m, shared, outbound.shared)
    stream_rules(b, "i", i, assumed=True)
    stream_rules(b, "o", o)
    check_window(b, receiving.part("window"), "command window")
    b.check(
        "command valid holds",
        ~b.past(command.valid & ~command.ready & ~shared.clear) | command.valid,
    )
    b.check_within("the UART never waits long", i.valid & ~i.ready, 11)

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
            (~receiving.ongoing("WAIT"), i.valid),
            (1, receiving.ongoing("WAIT", "STORE", "COMPARE", "CHECK", "ACT", "FINISH")),
            (1, sending.ongoing("BETWEEN", "CLEAR", "GREET", "CHOOSE", "WORD", "TRAILER")),
            (receiving.ongoing("STORE"), ~receiving["window"].full & ~shared.answering),
            (shared.answering, receiving["window"].written == shared.received),
            (shared.clear, sending.ongoing("CLEAR") & shared.restart),
            (sending.ongoing("WORD", "TRAILER"), ~o.valid),
            (sending.ongoing("BETWEEN", "CLEAR"), ~(o.valid & ~o.payload.last)),
            (sending.ongoing("BETWEEN", "CLEAR") & in_frame, o.valid & ~shared.clear),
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
    with planted(Inbound, "arrival.end & arrival.intact", "arrival.end"):
        refute(session_bench(), "intact")


@pytest.mark.slow
def test_a_window_that_gives_uncommitted_words_fails():
    with planted(Window, "self.read != self.committed", "self.read != written"):
        refute(window_bench(), "reads_what_is_committed")


@pytest.mark.slow
def test_a_stuffer_that_does_not_wait_fails():
    with planted(Stuffer, "i.ready.eq(~o.valid)", "i.ready.eq(1)"):
        refute(bytes_bench(), "stuffer_o_payload_is_stable")
