"""The host's frame codec, and seeded fuzzing of its reader."""

import tracemalloc

from cobs import cobs
from hypothesis import given
from hypothesis import strategies as st

from meds_hw.framing import FRAME_BYTES, FRAME_WORDS, TRAILER
from meds_hw.host.frames import Frame, FrameReader, encode
from tests.parrot import faults, from_board

word = st.sampled_from([bytes(8), b"\xff" * 8]) | st.binary(min_size=8, max_size=8)
frames = st.builds(
    Frame,
    st.lists(word, max_size=FRAME_WORDS).map(b"".join),
    st.fixed_dictionaries({name: st.integers(0, 2**bits - 1) for name, bits in TRAILER.items()}),
)


def test_a_frame_is_one_block_of_cobs_and_its_trailer_one_word():
    assert FRAME_BYTES < 254 and sum(TRAILER.values()) == 64


@given(frames)
def test_a_frame_costs_two_bytes_more_whatever_it_holds(frame):
    line = encode(frame)
    assert len(line) == len(frame.to_bytes()) + 2 and line.index(0) == len(line) - 1
    assert Frame.from_bytes(cobs.decode(line[:-1])) == frame


@given(st.lists(frames, max_size=4), st.integers(1, 300))
def test_frames_come_out_however_the_bytes_are_cut(sent, size):
    line, reader = b"".join(map(from_board, sent)), FrameReader()
    pieces = [line[at : at + size] for at in range(0, len(line), size)]
    assert [frame for piece in pieces for frame in reader.feed(piece)] == sent


@given(st.lists(st.binary(max_size=600), max_size=4), frames)
def test_noise_is_no_frame_and_does_not_hide_the_next(noise, frame):
    reader = FrameReader()
    assert not any(reader.feed(piece) for piece in noise)
    assert reader.feed(b"\0" + from_board(frame)) == [frame]


@given(st.lists(frames, min_size=1, max_size=4), st.integers(0, 2**32))
def test_a_damaged_frame_is_never_given(sent, seed):
    line = faults(seed, 0.02)(b"".join(map(from_board, sent)))
    assert all(frame in sent for frame in FrameReader().feed(line))


def test_every_flipped_bit_of_a_frame_is_caught():
    line = from_board(Frame(bytes(range(240)), {"session": 1}))
    for bit in range(8 * len(line)):
        flipped = (int.from_bytes(line, "little") ^ 1 << bit).to_bytes(len(line), "little")
        assert FrameReader().feed(flipped + b"\0") == []


def test_endless_noise_takes_no_memory():
    reader, noise = FrameReader(), b"\1" * 10_000
    tracemalloc.start()
    for _ in range(200):
        reader.feed(noise)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * len(noise)
