"""The whole link against hosts that break the rules, and what it remembers afterwards."""

import random

import pytest
from cobs import cobs

from meds_hw.framing import FRAME_WORDS, TRAILER, WINDOW_WORDS
from meds_hw.gateware.link.serial import FORGET_CYCLES
from meds_hw.host.frames import Frame, FrameReader, encode
from meds_hw.host.link import LinkTransport
from meds_hw.sim.board import BIT_CYCLES
from tests.parrot import SimulatedLine, answer, command, faults, parrot_board, words

SESSION = 0xABCDEF


def tell(board, line, settle=4000):
    """Send bytes, and give the frames that come back."""
    board.unsent += line
    return FrameReader().feed(board.run(10 * BIT_CYCLES * len(line) + settle))


def payload(frames):
    return b"".join(frame.payload for frame in frames)


def frame(body=b"", **trailer):
    return encode(Frame(body, {"session": SESSION} | trailer))


@pytest.fixture
def board():
    with parrot_board() as board:
        (greeting,) = tell(board, frame(open=1))
        assert greeting.trailer["open"] and greeting.trailer["session"] == SESSION
        yield board


def test_a_board_speaks_only_when_spoken_to(board):
    assert board.run(100_000) == b""


def test_a_frame_beyond_the_window_is_refused_whole(board):
    packet, size = command(words(WINDOW_WORDS + 100), pause=1 << 19), 8 * FRAME_WORDS
    line = b"".join(
        frame(packet[at : at + size], position=(at + size) // 8)
        for at in range(0, len(packet) - size, size)
    )
    status = tell(board, line)[-1].trailer
    assert status["received"] == WINDOW_WORDS // FRAME_WORDS * FRAME_WORDS
    assert (status["consumed"], status["wanted"]) == (1, 1)


def test_a_command_waits_until_the_response_before_it_is_acknowledged(board):
    second = {"position": 2, "last": 1}
    assert payload(tell(board, frame(command(), position=1, last=1))) == answer(b"", 1)
    (refusal,) = tell(board, frame(command(), **second))
    assert (refusal.trailer["received"], refusal.trailer["wanted"]) == (1, 1)
    again = frame(position=1, received=1, attempt=1) + frame(
        command(), **second, received=1, attempt=1
    )
    assert payload(tell(board, again)) == answer(b"", 2)


@pytest.mark.parametrize("wrong", [{"session": 5}, {"session": 0}, {"received": 100}])
def test_a_stranger_ends_the_session_and_learns_nothing(board, wrong):
    tell(board, frame(command(words(2)), position=3, last=1))
    nothing = Frame(b"", dict.fromkeys(TRAILER, 0))
    assert tell(board, frame(position=3, wanted=1, **wrong)) == [nothing]
    assert tell(board, frame(position=3, wanted=1)) == [nothing]


def test_no_command_runs_without_a_session(board):
    tell(board, frame(session=0))
    assert not payload(tell(board, frame(command(), session=0, position=1, last=1)))
    assert LinkTransport(SimulatedLine(board)).exchange([command()]) == answer(b"", 1)


def test_damaged_frames_and_noise_run_nothing(board):
    rng, whole = random.Random(0), frame(command(words(2)), position=3, last=1)
    # Overstating the last run's length is the one change that leaves the frame itself as it was.
    harmless = len(whole) - 2 - len(cobs.decode(whole[:-1]).rpartition(b"\0")[2])
    line = b""
    for at, byte in enumerate(whole[:-1]):
        changes = [bytes([byte ^ 1 << bit]) for bit in range(8) if at != harmless]
        for change in [*changes, b"", bytes([0x55, byte])]:
            line += whole[:at] + change + whole[at + 1 :]
    assert tell(board, line + rng.randbytes(20_000) + b"\0") == []
    assert payload(tell(board, whole)) == answer(words(2), 1)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 40))]
)
def test_fuzzing_never_hangs_the_link(board, seed):
    """Mostly plausible frames, so that they get deep in, with wild fields, lengths and noise."""
    rng, reader, damage = random.Random(seed), FrameReader(), faults(seed, 1e-3)
    status, answers = dict.fromkeys(TRAILER, 0) | {"session": SESSION}, 0
    for _ in range(150):
        count = rng.choice([0, 1, 2, 5, FRAME_WORDS])
        body = b"".join(command(reply=rng.randrange(40)) for _ in range(count))
        trailer = {
            "position": (status["received"] + count) % (2 * WINDOW_WORDS),
            "received": status["position"],
            "attempt": status["wanted"],
            "wanted": status["attempt"],
            "last": rng.random() < 0.5,
            "open": status["session"] != SESSION,
        }
        for name in rng.sample(list(TRAILER), rng.choice([0, 0, 0, 1, 2])):
            trailer[name] = rng.getrandbits(TRAILER[name])
        noise = rng.choice([b""] * 20 + [rng.randbytes(50), b"\xff" * 600, b"\1" * 600])
        board.unsent += noise + damage(frame(body, **trailer))
        while board.unsent:
            for got in reader.feed(board.run(rng.randrange(1, 4000))):
                status, answers = got.trailer, answers + got.trailer["last"]
    assert answers > 3
    transport = LinkTransport(SimulatedLine(board))
    assert transport.exchange([command(words(100))])[:-8] == words(100)


class TestForgetting:
    """Two boards go through the same steps with different data, and end in the same state."""

    @staticmethod
    def differences(steps):
        states = []
        for seed in (1, 2):
            with parrot_board(backend="cxxrtl") as board:
                steps(board, words(60, seed))
                board.run(FORGET_CYCLES)
                states.append(board.model.state())
        link = [name for name in states[0] if name.startswith("link")]
        assert len(link) > 50
        return [name for name in link if states[0][name] != states[1][name]]

    @staticmethod
    def send(board, secret, **delays):
        packet = command(secret, **delays)
        line = (
            frame(open=1) + frame(packet[:240], position=30) + frame(packet[240:480], position=60)
        )
        tell(board, line + frame(packet[480:], position=61, last=1), settle=30_000)

    def test_the_comparison_sees_a_response_that_is_not_yet_acknowledged(self):
        assert any("outbound" in name for name in self.differences(self.send))

    def test_after_an_operation(self):
        def steps(board, secret):
            self.send(board, secret)
            tell(board, frame(position=61, received=61))

        assert self.differences(steps) == []

    def test_after_a_damaged_frame(self):
        def steps(board, secret):
            tell(board, frame(open=1) + frame(secret[:240], position=30)[:-3] + b"\0")

        assert self.differences(steps) == []

    @pytest.mark.parametrize("delays", [{}, {"pause": 1 << 19}], ids=["response", "command"])
    @pytest.mark.parametrize("ending", ["new session", "reset"])
    def test_what_a_dead_host_left(self, ending, delays):
        def steps(board, secret):
            self.send(board, secret, **delays)
            tell(board, frame(secret[:240])[:100], settle=0)
            if ending == "reset":
                board.run(100)
                board.reset()
            else:
                tell(board, b"\0" + frame(session=9, open=1))

        assert self.differences(steps) == []
