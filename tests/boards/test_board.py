import csv
from collections import defaultdict
from fractions import Fraction

import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

from meds_hw.boards.area import Resources
from meds_hw.boards.board import BOARDS, default_clock_hz
from meds_hw.boards.clocking import RESET_CYCLES, PowerOnReset, choose_dividers
from meds_hw.boards.flow import synthesise_board
from meds_hw.boards.rules import violations
from meds_hw.boards.top import Target, constraints
from meds_hw.config import presets
from meds_hw.framing import DEFAULT_BAUD
from meds_hw.schemes import all_schemes
from tests.tiny import kem

TINY = presets(kem.SCHEME)

each_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


@pytest.mark.parametrize(
    ("name", "part", "balls"),
    [  # As in Digilent's master XDC files: clock, reset, receive, transmit, LEDs.
        ("arty-a7-35", "xc7a35tcsg324-1", "E3 D9 A9 D10 H5 J5 T9 T10"),
        ("arty-a7-100", "xc7a100tcsg324-1", "E3 D9 A9 D10 H5 J5 T9 T10"),
        ("nexys-a7-100", "xc7a100tcsg324-1", "E3 C12 C4 D4 H17 K15 J13 N14"),
        ("nexys-video", "xc7a200tsbg484-1", "R4 G4 V18 AA19 T14 T15 T16 U16"),
    ],
)
def test_pins_are_the_published_ones(name, part, balls):
    pins = BOARDS[name].pins()
    assert BOARDS[name].part == part
    assert [pin.ball for pin in pins.values()] == balls.split()
    # The Arty's BTN0 is high when pressed, and the others' CPU RESET is low.
    inverted = [] if name.startswith("arty") else ["button"]
    assert [port for port, pin in pins.items() if pin.inverted] == inverted
    assert "create_clock -period 10.000 [get_ports oscillator]" in constraints(BOARDS[name])


def test_each_board_has_a_clock_that_it_can_make_for_each_core():
    for name, board in BOARDS.items():
        for config in (each for scheme in all_schemes() for each in presets(scheme).values()):
            clock_hz = default_clock_hz(name, config)
            assert Target(board, config, clock_hz, DEFAULT_BAUD).clock_hz <= board.oscillator_hz


@each_board
def test_the_usual_baud_rates_are_taken(board):
    for baud in (9600, 115_200, 460_800, 921_600, 1_000_000, 1_500_000, 3_000_000):
        assert Target(board, TINY[board.core], 100_000_000, baud).baud == baud


@each_board
def test_pins_suit_the_package(board, openxc7):
    with (openxc7.database / board.part / "package_pins.csv").open() as file:
        package = {row["pin"]: row for row in csv.DictReader(file)}
    standards = defaultdict(set)
    for pin in board.pins().values():
        assert package[pin.ball]["pin_function"].startswith("IO_")
        standards[package[pin.ball]["bank"]].add(pin.standard)
    assert all(len(used) == 1 for used in standards.values()), "a bank has one voltage"
    function = package[board.pins()["oscillator"].ball]["pin_function"]
    assert "MRCC" in function and function.split("_")[1].endswith("P")


@pytest.mark.slow
@each_board
@pytest.mark.parametrize("scheme", all_schemes(), ids=lambda scheme: scheme.name)
def test_the_design_fits_and_keeps_the_rules(board, scheme):
    config = presets(scheme).get(board.core) or presets(scheme)["fast"]
    netlist = synthesise_board(Target(board, config, 100_000_000, DEFAULT_BAUD))
    assert Resources.of(netlist.cells).exceeds(Resources(*board.device.capacity)) == []
    assert violations(netlist) == []


@pytest.mark.parametrize("mhz", [10, 25, 48, 62.5, 75, 85, 95, 110, 125, 150])
def test_dividers_give_the_exact_clock_within_the_limits(mhz):
    before, multiply, after = choose_dividers(100_000_000, int(mhz * 1e6))
    assert Fraction(100 * multiply, before * after) == mhz
    assert 600 <= 100 * multiply / before <= 1200 and 100 / before >= 10


@pytest.mark.parametrize(
    ("mhz", "message"), [(0, "from 10 to 150"), (151, "from 10 to 150"), (97.3, r"try 9\d.* or ")]
)
def test_an_impossible_clock_is_refused(mhz, message):
    with pytest.raises(ValueError, match=message):
        choose_dividers(100_000_000, round(mhz * 1e6))


def test_reset_is_one_clean_pulse_at_power_on_and_for_a_bouncing_button():
    m = Module()
    m.domains.sync = sync = ClockDomain()
    m.submodules.dut = dut = PowerOnReset()
    button = [0] * 300 + [1, 0, 0, 1, 1, 0] * 20 + [0] * 300
    seen = []

    async def bench(ctx):
        for level in button:
            seen.append(ctx.get(sync.rst))
            ctx.set(dut.request, level)
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    first, second = (len(run) for run in "".join(map(str, seen)).split("0") if run)
    assert (seen[0], seen[-1]) == (1, 0)
    assert first >= RESET_CYCLES and second >= RESET_CYCLES + 115
