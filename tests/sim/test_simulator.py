import struct
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meds_hw.config import PRESETS, presets
from meds_hw.host import Device, kat
from meds_hw.host.link import LinkTransport
from meds_hw.sim import Design, Hang, Simulator, Trace
from meds_hw.sim.board import SimulatedBoard
from meds_hw.sim.model import SLICE
from tests.parrot import SimulatedLine
from tests.sim.echo import CONFIG
from tests.tiny import kem


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def echo(backend="cxxrtl", **options):
    design = Design.from_factory("tests.sim.echo:Echo")
    return Simulator(CONFIG, backend=backend, design=design, **options)


@pytest.fixture
def sim(backend):
    with echo(backend) as simulator:
        yield simulator


def test_chunks_of_any_size_go_at_a_word_per_cycle(sim):
    @given(st.lists(st.integers(0, 80)).map(sorted))
    def check(cuts):
        data, start = words(*range(10)), sim.cycles
        chunks = (data[a:b] for a, b in zip([0, *cuts], [*cuts, 80], strict=True))
        assert sim.exchange(chunks) == words(45, 10)
        assert sim.cycles - start == 12

    check()


def test_stalls_are_seeded_and_keep_the_stream_rules(sim):
    def trace(seed):
        sim.stall(seed, 0.5, 0.9)
        with sim.recording() as cycles:
            assert sim.exchange([words(*range(3000))]) == words(sum(range(3000)), 3000)
        return cycles

    trace(0)  # Fills the memory, which `activity` shows.
    first = trace(1)
    assert first == trace(1) != trace(2)
    assert sum(bool(cycle & Trace.COMMAND_VALID) for cycle in first) == 3000
    assert 5500 < len(first) < 6500
    assert sim.busy["xof"] == 4 * 3000
    assert sim.busy["rank"] == 0


def test_queued_packets_are_answered_in_order(sim):
    sim.send(words(1, 2), last=False)
    assert sim.run(50) is None
    sim.send(words(3))
    sim.send(words(4))
    assert [sim.run(50), sim.run(50), sim.run(50)] == [words(6, 3), words(4, 1), None]


@pytest.mark.parametrize("pin", ["abort", "wipe", "reset"])
def test_a_pulse_drops_the_command_and_the_partial_response(sim, pin):
    for cycles in (2, 5):
        sim.send(words(1, 2, 3, 4))
        assert sim.run(cycles) is None
        sim.pulse(pin)
        assert sim.wait_idle() == 0
        assert sim.exchange([words(7)]) == words(7, 1)


def test_entropy_is_given_word_by_word(sim):
    sim.feed_entropy(words(100, 200))
    assert sim.exchange([words(1)]) == words(1, 1)
    sim.feed_entropy(words(300))
    assert [sim.exchange([words(1)])[:8] for _ in range(4)] == list(map(words, (101, 201, 301, 1)))


def test_a_hang_is_reported_and_survived(sim):
    sim.patience = 10_000
    with pytest.raises(Hang):
        sim.exchange([words(2**64 - 1)])
    assert sim.exchange([words(7)]) == words(7, 1)


@pytest.mark.parametrize("size", [0, 7, 17])
def test_a_command_must_be_whole_words(sim, size):
    with pytest.raises(ValueError, match="whole words"):
        sim.exchange([b"\1" * size])
    assert sim.exchange([words(7)]) == words(7, 1)


def test_an_interrupt_gets_through_within_a_slice(sim):
    def interrupt(cycles):
        sim.progress = None
        raise KeyboardInterrupt

    sim.progress, start = interrupt, sim.cycles
    with pytest.raises(KeyboardInterrupt):
        sim.exchange([words(1) * 100_000])
    assert sim.cycles - start <= SLICE + 1
    assert sim.exchange([words(7)]) == words(7, 1)


def test_a_long_command_streams_in_constant_memory(sim):
    tracemalloc.start()
    response = sim.exchange(words(1) * 4096 for _ in range(512))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert response == words(2**21, 2**21)
    assert peak < 500_000


def test_the_state_shows_registers_and_memories():
    sim = echo()
    sim.send(words(5, 6), last=False)
    sim.run(2)
    state = sim.state()
    assert state["count"] == words(2)
    assert state["history"] == words(5, 6, *[0] * 14)


def test_a_closed_simulator_refuses_to_run(sim):
    sim.close()
    with pytest.raises(ValueError, match="closed"):
        sim.run(1)


def test_a_warm_start_neither_imports_amaranth_nor_runs_a_tool():
    echo().close()
    program = f"""
import subprocess, sys
from meds_hw.sim import Design, Simulator
subprocess.run = None
sys.path[:] = {sys.path!r}
Simulator(backend="cxxrtl", design=Design.from_factory("tests.sim.echo:Echo"))
assert "amaranth" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_closing_under_a_running_thread_is_an_error_there(backend):
    running = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        for _ in range(10):
            running.clear()
            with echo(backend, progress=lambda cycles: running.set()) as sim:
                result = pool.submit(sim.run, 2**60)
                running.wait()
            with pytest.raises(ValueError, match="closed"):
                result.result()


def test_a_core_can_be_named():
    design = Design.from_factory("tests.sim.echo:Echo")
    assert Simulator("Compact", design=design).config == PRESETS["compact"]
    with pytest.raises(ValueError, match="choose from fast, balanced, compact"):
        Simulator("tiny")


def test_a_name_may_be_that_of_another_schemes_preset():
    simulator = Simulator("fast", scheme="TinyKem")
    assert simulator.config == presets(kem.SCHEME)["fast"]
    assert simulator.description.startswith("the fast TinyKem core, simulated")
    with pytest.raises(ValueError, match=r"choose from fast, compact$"):
        SimulatedBoard("balanced", scheme=kem.SCHEME)
    with pytest.raises(ValueError, match="one of TinyKem, not of TinySig"):
        Simulator(simulator.config, scheme="tinysig")


def test_a_board_of_another_scheme_answers_over_its_uart():
    with Device(LinkTransport(SimulatedLine(SimulatedBoard(scheme="tinykem")))) as device:
        assert kat.run_record(device, kat.nist_records(kem.TINY_KEM_B)[0]).passed
