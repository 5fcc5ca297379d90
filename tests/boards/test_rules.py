import pytest

from meds_hw.boards.rules import LOGIC_LEVELS, check_rules, violations
from tests.boards.cells import cell, dsp, flop, lut, netlist, ram


def chain(first, length):
    return [lut(f"lut{net}", net, net + 1) for net in range(first, first + length)]


def between_registers(block, before, after):
    middle = block("block", [10 + before], [30])
    logic = chain(10, before) + chain(30, after)
    return netlist(flop("in", 3, 10), middle, *logic, flop("out", 30 + after, 3))


@pytest.mark.parametrize("block", [dsp, ram])
def test_registers_must_be_near_on_both_sides(block):
    most = LOGIC_LEVELS
    check_rules(between_registers(block, most, most))
    with pytest.raises(ValueError, match=r"block has \d levels .* register before it"):
        check_rules(between_registers(block, most + 1, 0))
    with pytest.raises(ValueError, match=r"block has \d levels .* register after it"):
        check_rules(between_registers(block, 0, most + 1))


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        (dsp("x", [3], [4], PREG=0), "no register"),
        (dsp("x", [3], [4], {"C": [5]}, PREG=0, MREG=1), "no register"),
        (dsp("x", [3], [4], {"PCIN": [5]}), "cascade"),
        (dsp("x", [3], [4], {"INMODE": [5, "0", "0", "0", "0"]}), "not constant"),
        (ram("x", [3], [4], READ_WIDTH_A=36), "simple dual-port"),
        (ram("x", [3], [4], SRVAL_B=1), "other than zero"),
        (cell("x", "RAM32M", {}, {}, INIT_C=4), "other than zeros"),
        *((cell("x", kind, {}, {}), kind) for kind in ("RAMB36E1", "SRL16E", "RAM32X1S")),
    ],
)
def test_unsafe_modes_are_named(bad, fault):
    (found,) = violations(netlist(bad))
    assert found.startswith("x ") and fault in found
