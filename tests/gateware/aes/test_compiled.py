"""The cipher in the compiled simulator: what synthesis makes of it, and what a scrub leaves."""

import random

import pytest

from meds_hw.boards.area import Resources
from meds_hw.boards.rules import violations
from meds_hw.boards.simulation import as_design
from meds_hw.boards.synthesis import synthesise
from meds_hw.gateware.aes import CounterStream
from meds_hw.sim import Design, Model
from tests.gateware.aes.reference import key_stream
from tests.gateware.byte_strings import words

pytestmark = pytest.mark.slow

FLUSH_CYCLES = 64


@pytest.fixture(scope="module")
def source():
    return Design.from_component(CounterStream(1))


def run(model, start, cycles, rng):
    """The bytes that leave in so many cycles, with stalls."""
    model["o__ready"], model["start__valid"] = 0, 1
    for word in words(start):
        model["start__payload"] = word
        model.tick()
    model["start__valid"] = model["start__payload"] = 0
    found = b""
    for _ in range(cycles):
        model["o__ready"] = ready = rng.randrange(2)
        model.tick()
        if ready and model["o__valid"]:
            found += model["o__payload"].to_bytes(16, "little")
    model["o__ready"] = 0
    return found


def scrub(model):
    model["rst"] = model["scrub__active"] = 1
    for address in range(FLUSH_CYCLES):
        model["scrub__address"] = address
        model.tick()
    model["rst"] = model["scrub__active"] = model["scrub__address"] = 0
    model.tick(4)
    return model.state()


def test_a_scrub_leaves_one_state_whenever_it_comes(source):
    rng = random.Random(0)
    with Model(source, backend="cxxrtl") as model:
        clean = scrub(model)
        for cycles in (0, 20, 38, 50, *range(200, 210)):
            run(model, rng.randbytes(32), cycles, rng)
            assert model.state() != clean
            assert scrub(model) == clean


def test_the_netlist_keeps_its_tables_in_block_ram_and_encrypts(source):
    netlist, rng = synthesise(source), random.Random(0)
    assert violations(netlist) == []
    assert Resources.of(netlist.cells).bram36 == 32
    with Model(as_design(netlist)) as model:
        for _ in range(3):
            found = run(model, start := rng.randbytes(32), 3000, rng)
            assert len(found) > 16 * 1000 and found == key_stream(start, len(found) // 16)


def test_every_number_is_right_and_then_the_stream_repeats(source):
    rng = random.Random(1)
    with Model(source, backend="cxxrtl") as model:
        found = run(model, start := rng.randbytes(32), 135_000, rng)
    whole = key_stream(start, 1 << 16)
    assert len(found) > len(whole) and (2 * whole).startswith(found)
