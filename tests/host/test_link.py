"""The host's end of the serial link against the gateware's, through its pins, in simulated time."""

import random
from contextlib import suppress

import pytest
from cobs import cobs

from meds_hw.framing import FRAME_WORDS, LINK_VERSION, WINDOW_WORDS
from meds_hw.host import link
from meds_hw.host.errors import TransportError
from meds_hw.host.frames import Frame, FrameReader
from meds_hw.host.link import LinkTransport
from meds_hw.sim.board import BIT_CYCLES
from tests.parrot import (
    BAUD,
    CLOCK_HZ,
    MEMORY_WORDS,
    STUCK_CYCLES,
    SimulatedLine,
    answer,
    command,
    faults,
    from_board,
    parrot_board,
    words,
)


class Killed(BaseException):
    pass


@pytest.fixture
def board():
    with parrot_board() as board:
        yield board


@pytest.fixture
def line(board):
    return SimulatedLine(board)


def repeats(transport, body, runs, **delays):
    return transport.exchange([command(body, **delays)]) == answer(body, runs)


def nothing(data):
    return b""


def test_greeting_gives_the_clock(line):
    assert LinkTransport(line).clock_hz == CLOCK_HZ


def test_lengths_around_a_frame_and_a_window(line):
    transport = LinkTransport(line)
    lengths = [0, 1, *range(FRAME_WORDS - 2, FRAME_WORDS + 2), 2 * FRAME_WORDS - 1]
    for runs, length in enumerate([*lengths, WINDOW_WORDS - 1, WINDOW_WORDS, 2500], 1):
        assert repeats(transport, words(length, runs), runs)


@pytest.mark.parametrize("byte", [0x00, 0x01, 0xFF])
def test_any_bytes_pass(line, byte):
    assert repeats(LinkTransport(line), bytes([byte]) * 800, 1)


def test_chunks_have_any_length_and_are_read_no_further_than_the_window(line):
    packet, ahead = command(words(3000), pause=600_000), []

    def chunks():
        for at in range(0, len(packet), 13):
            if line.board.model.cycles < 600_000:
                ahead.append(at)
            yield from (packet[at : at + 13], b"")

    assert LinkTransport(line).exchange(chunks()) == answer(words(3000), 1)
    assert abs(max(ahead) - 8 * WINDOW_WORDS) < 8 * 2 * FRAME_WORDS


@pytest.mark.parametrize("packet", [b"", bytes(7), bytes(1001)])
def test_a_command_of_broken_words_is_refused_and_not_run(line, packet):
    transport = LinkTransport(line)
    with pytest.raises(ValueError, match="whole words"):
        transport.exchange([packet])
    assert repeats(transport, words(3), 1)


def test_flow_control_sends_nothing_twice_while_the_core_pauses(line):
    assert repeats(LinkTransport(line), words(2000), 1, pause=700_000)
    sent = [Frame.from_bytes(cobs.decode(piece)) for piece in line.written.split(b"\0") if piece]
    assert b"".join(frame.payload for frame in sent) == command(words(2000), pause=700_000)


@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_two_percent_rate_error_loses_no_frame(error):
    with parrot_board(bit_cycles=BIT_CYCLES / (1 + error)) as board:
        line = SimulatedLine(board)
        assert repeats(LinkTransport(line), words(1000), 1)
    sent = [Frame.from_bytes(cobs.decode(piece)) for piece in line.written.split(b"\0") if piece]
    assert not any(frame.trailer["attempt"] or frame.trailer["wanted"] for frame in sent)


@pytest.mark.parametrize("direction", ["to the board", "to the host"])
def test_payload_rate_through_16_ms_of_latency_each_way(board, direction):
    """From the first byte of the command to the last of the response, for a level V key's size."""
    line = SimulatedLine(board, clock_hz=CLOCK_HZ, latency=0.016)
    transport, count = LinkTransport(line), 21_000
    up = direction == "to the board"
    packet = command(words(count), reply=0) if up else command(reply=count)
    start = line.time()
    response = transport.exchange([packet])
    share = 8 * count / (line.time() - start) / (BAUD / 10)
    assert response == answer(b"" if up else bytes(8 * count), 1)
    assert 0.90 <= share < 1


@pytest.mark.parametrize("kind", ["drop", "add", "change"])
@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_faults_of_each_kind_in_each_direction(board, direction, kind):
    damage = faults(1, 1e-3, [kind])
    transport = LinkTransport(SimulatedLine(board, latency=0.016, **{direction: damage}))
    for runs in (1, 2):
        assert repeats(transport, words(500, runs), runs)
    assert damage.count >= 5


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))]
)
def test_every_command_runs_once_and_undamaged_under_faults_both_ways(board, seed):
    rng = random.Random(seed)
    up, down = faults(2 * seed, 2e-3), faults(2 * seed + 1, 2e-3)
    line = SimulatedLine(board, latency=rng.choice([0, 0.016, 0.1]), to_board=up, to_host=down)
    transport = LinkTransport(line)
    lengths = [rng.choice([0, 1, 29, 30, 100]) for _ in range(20)] + [1200]
    for runs, length in enumerate(rng.sample(lengths, len(lengths)), 1):
        delays = {"pause": rng.choice([0, 50_000]), "think": rng.choice([0, 30_000])}
        assert repeats(transport, words(length, runs), runs, **delays)
    assert min(up.count, down.count) > 20


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_losing_any_one_byte_of_a_short_conversation(board, direction):
    """That includes the session's opening, and each packet's last frame and acknowledgement."""
    runs, passed, lost = 0, 0, 0

    def lose_one(data):
        nonlocal passed
        at, passed = lost - passed, passed + len(data)
        return data[:at] + data[at + 1 :] if at >= 0 else data

    line = SimulatedLine(board, clock_hz=100_000, **{direction: lose_one})
    while lost <= passed:
        passed = 0
        with LinkTransport(line) as transport:
            assert repeats(transport, words(1), runs + 1) and repeats(transport, b"", runs + 2)
        runs, lost = runs + 2, lost + 1
    assert lost > 80


def test_a_frame_that_arrives_twice_is_run_once(line):
    transport = LinkTransport(line)
    line.to_board = lambda data: 2 * data if len(data) > 20 and not line.board.unsent else data
    for runs in (1, 2, 3):
        assert repeats(transport, words(2), runs)


def test_a_message_that_holds_frames_is_only_a_message(line):
    """Someone may well sign a recording of this very link."""
    transport = LinkTransport(line)
    assert repeats(transport, words(1), 1)
    recording = bytes(line.written * 80)
    line.to_board = faults(3, 2e-3)
    assert repeats(transport, recording, 2)
    assert line.to_board.count >= 5


def test_a_failing_source_leaves_its_command_unfinished(line):
    def chunks():
        yield command(words(10 * FRAME_WORDS - 1))
        raise OSError("unreadable")

    transport = LinkTransport(line)
    with pytest.raises(OSError, match="unreadable"):
        transport.exchange(chunks())
    line.idle(200_000)
    assert "busy" in line.board.leds
    assert repeats(transport, words(3), 1)


@pytest.mark.parametrize("cycles", [3_000, 150_000, 520_000, 600_000, 700_000, 1_000_000])
def test_a_new_host_gets_nothing_of_a_killed_one(board, cycles):
    """It dies while it sends, while the core thinks, and while the response comes."""
    line = SimulatedLine(board, latency=0.016)
    victim, read = LinkTransport(line), line.read
    end = board.model.cycles + cycles

    def read_or_die():
        if board.model.cycles > end:
            raise Killed
        return read()

    line.read = read_or_die
    with pytest.raises(Killed):
        victim.exchange([command(words(1500, 1), think=100_000)])
    line.read = read
    line.write(b"\x30half a frame")
    response = LinkTransport(line).exchange([command(words(40, 2))])
    assert response in (answer(words(40, 2), 1), answer(words(40, 2), 2))


def test_even_a_host_that_draws_the_same_session_number(line, monkeypatch):
    monkeypatch.setattr(link.secrets, "randbelow", lambda limit: 7)
    LinkTransport(line)
    line.write(link._Session(8).frame(command(words(5, 1)), last=True, position=6))
    line.idle(20_000)
    assert repeats(LinkTransport(line), words(5, 2), 2)


def test_time_outs_follow_progress_on_a_very_slow_board(board):
    """At 5,000 cycles a second a frame takes 2 s, and this exchange eighty time-outs."""
    line = SimulatedLine(board, clock_hz=5_000)
    assert repeats(LinkTransport(line), words(1200), 1, pause=900_000, think=900_000)
    assert line.time() > 80 * link.TIMEOUT
    assert not board.unsent[100:], "polls piled up"


def test_a_slow_board_may_first_work_through_a_dead_hosts_window(board):
    line = SimulatedLine(board, clock_hz=5_000)

    def chunks():
        yield command(words(1000))
        raise Killed

    with pytest.raises(Killed):
        LinkTransport(line).exchange(chunks())
    assert repeats(LinkTransport(line), words(2), 1)
    assert line.time() > 10 * link.TIMEOUT


def test_a_source_may_take_longer_than_the_time_out(board):
    line = SimulatedLine(board, clock_hz=20_000)

    def chunks():
        yield command(words(100), reply=200)
        line.idle(int(20_000 * 3 * link.TIMEOUT))
        yield words(100)

    assert LinkTransport(line).exchange(chunks()) == answer(2 * words(100), 1)


@pytest.mark.parametrize(
    ("direction", "damage", "message"),
    [
        ("to_board", nothing, "no answer on the test line for 5 s"),
        ("to_host", nothing, "no answer on the test line for 5 s"),
        ("to_host", lambda data: b"$GPGGA,\0", "sends only noise"),
        ("to_board", lambda data: data.replace(b"x", b"y"), "damaged the same data 50 times"),
        ("to_host", lambda data: data.replace(b"x", b"y"), "damaged the same data 50 times"),
    ],
)
def test_a_broken_line_is_an_error_and_the_next_command_works(
    board, monkeypatch, direction, damage, message
):
    monkeypatch.setattr(link.secrets, "randbelow", lambda limit: 7)
    line = SimulatedLine(board, clock_hz=50_000)
    transport = LinkTransport(line)
    setattr(line, direction, damage)
    with pytest.raises(TransportError, match=message):
        transport.exchange([command(b"x" * 8)])
    setattr(line, direction, bytes)
    assert repeats(transport, words(3), 1 if direction == "to_board" else 2)


@pytest.mark.parametrize("delay", ["pause", "think"])
def test_a_stuck_core_is_an_error_and_the_next_command_works(line, delay):
    transport = LinkTransport(line)
    with pytest.raises(TransportError, match="made no progress"):
        transport.exchange([command(words(1), **{delay: 3 * STUCK_CYCLES})])
    assert repeats(transport, words(3), 1 if delay == "pause" else 2)


def test_a_reset_board_is_an_error_and_the_next_command_works(line):
    def chunks():
        yield command(words(MEMORY_WORDS // 2))
        line.board.reset()
        yield words(1)

    transport = LinkTransport(line)
    with pytest.raises(TransportError, match="was reset"):
        transport.exchange(chunks())
    assert repeats(transport, words(3), 1)


def test_another_link_version_is_named(line, monkeypatch):
    monkeypatch.setattr(link, "LINK_VERSION", LINK_VERSION + 1)
    with pytest.raises(TransportError, match=f"speaks link version {LINK_VERSION} and"):
        LinkTransport(line)


def test_a_closed_transport_stays_closed(line):
    with LinkTransport(line) as transport:
        transport.close()
    with pytest.raises(TransportError, match="has been closed"):
        transport.exchange([command()])


@pytest.mark.parametrize("seed", range(4))
def test_host_survives_intact_frames_with_wild_trailers(board, seed):
    """No real board sends these. Whatever they say, an exchange ends, with no crash."""
    rng, reader = random.Random(seed), FrameReader()

    def falsify(data):
        frames = reader.feed(data)
        for frame in frames:
            name = rng.choice(["position", "received", "consumed", "last", "attempt", "wanted"])
            frame.trailer[name] ^= rng.random() < 0.2
        return b"".join(map(from_board, frames))

    line = SimulatedLine(board, clock_hz=100_000)
    transport = LinkTransport(line)
    line.to_host = falsify
    for _ in range(10):
        with suppress(TransportError):
            transport.exchange([command(words(70))])
    line.to_host = bytes
    transport.abort()
    assert transport.exchange([command(words(70))])[:-8] == words(70)
