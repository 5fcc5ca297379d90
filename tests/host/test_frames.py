"""The host's frame codec, and seeded fuzzing of its decoder."""

import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from meds_hw.framing import FRAME_BYTES, FRAME_WORDS, TRAILER
from meds_hw.host.frames import Decoder, Frame, encode, stuff, unstuff
from tests.parrot import faults, from_board

word = st.sampled_from([bytes(8), b"\xff" * 8]) | st.binary(min_size=8, max_size=8)
frames = st.builds(
    Frame,
    st.lists(word, max_size=FRAME_WORDS).map(b"".join),
    st.fixed_dictionaries({name: st.integers(0, 2**bits - 1) for name, bits in TRAILER.items()}),
)


def test_stuffing_is_cobs():
    assert stuff(b"") == b"\1"
    assert stuff(b"\0\0") == b"\1\1\1"
    assert stuff(b"\x11\x22\0\x33") == b"\3\x11\x22\2\x33"
    assert stuff(b"\x11\0\0\0") == b"\2\x11\1\1\1"
    assert FRAME_BYTES < 254 and sum(TRAILER.values()) == 64


@given(frames)
def test_a_frame_costs_two_bytes_more_whatever_it_holds(frame):
    line = encode(frame)
    assert len(line) == len(frame.to_bytes()) + 2 and line.index(0) == len(line) - 1
    assert Frame.from_bytes(unstuff(line[:-1])) == frame


@given(st.lists(frames, max_size=4), st.integers(1, 300))
def test_frames_come_out_however_the_bytes_are_cut(sent, size):
    line, decoder = b"".join(map(from_board, sent)), Decoder()
    pieces = [line[at : at + size] for at in range(0, len(line), size)]
    assert [frame for piece in pieces for frame in decoder.feed(piece)] == sent


@given(st.lists(st.binary(max_size=600), max_size=4), frames)
def test_noise_is_no_frame_and_does_not_hide_the_next(noise, frame):
    decoder = Decoder()
    assert not any(decoder.feed(piece) for piece in noise)
    assert decoder.feed(b"\0" + from_board(frame)) == [frame]


@given(st.lists(frames, min_size=1, max_size=4), st.integers(0, 2**32))
def test_a_damaged_frame_is_never_given(sent, seed):
    line = faults(seed, 0.02)(b"".join(map(from_board, sent)))
    assert all(frame in sent for frame in Decoder().feed(line))


def test_every_flipped_bit_of_a_frame_is_caught():
    line = from_board(Frame(bytes(range(240)), {"session": 1}))
    for bit in range(8 * len(line)):
        flipped = (int.from_bytes(line, "little") ^ 1 << bit).to_bytes(len(line), "little")
        assert Decoder().feed(flipped + b"\0") == []


def test_endless_noise_takes_no_memory():
    decoder, noise = Decoder(), b"\1" * 10_000
    tracemalloc.start()
    for _ in range(200):
        decoder.feed(noise)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * len(noise)
