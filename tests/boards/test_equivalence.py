from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meds_hw.boards import rework
from meds_hw.boards.equivalence import NotEquivalent, check_equivalent
from meds_hw.boards.netlist import Netlist
from tests.boards.cells import cell, dsp, flop, lut


def with_ports(cells, inputs, outputs):
    ports = {"i": {"direction": "input", "bits": inputs}}
    return Netlist(ports | {"o": {"direction": "output", "bits": outputs}}, cells)


def ring():
    """Two registers and two gates in a loop, all of which the output depends on."""
    mix = cell("mix", "LUT2", {"I0": [3], "I1": [7]}, {"O": [4]}, INIT=6)
    return with_ports([mix, flop("a", 4, 5), lut("not", 5, 6), flop("b", 6, 7)], [2, 3], [7])


def changed(design, old, *new):
    return Netlist(design.ports, [each for each in design.cells if each is not old] + [*new])


def test_a_copy_of_a_register_in_a_loop_changes_nothing():
    design = ring()
    mix = design.cells[0]
    moved = replace(mix, inputs={"I0": [3], "I1": [8]})
    check_equivalent(design, changed(design, mix, moved, flop("copy", 6, 8)))
    with pytest.raises(NotEquivalent, match=r"O\[0\] of mix|Q\[0\] of a|is not like"):
        check_equivalent(design, changed(design, mix, moved, flop("early copy", 5, 8)))


@given(st.data())
def test_any_other_net_on_any_pin_is_found(data):
    design = ring()
    victim = data.draw(st.sampled_from(design.cells))
    pin = data.draw(st.sampled_from(sorted(victim.inputs)))
    others = [net for net in ["0", "1", *range(2, 9)] if [net] != victim.inputs[pin]]
    inputs = victim.inputs | {pin: [data.draw(st.sampled_from(others))]}
    with pytest.raises(NotEquivalent):
        check_equivalent(design, changed(design, victim, replace(victim, inputs=inputs)))


@pytest.mark.parametrize(
    "change", [{"parameters": {"INIT": "1"}}, {"type": "FDSE"}, {"outputs": {"Q": [6]}}]
)
def test_another_kind_of_cell_or_a_second_driver_is_found(change):
    design = ring()
    with pytest.raises(NotEquivalent):
        check_equivalent(
            design, changed(design, design.cells[1], replace(design.cells[1], **change))
        )


def cascade(mode):
    lower = dsp("lower", [3], [4, 5])
    lower.outputs["PCOUT"] = [6, 7]
    upper = dsp("upper", [3], [8], {"PCIN": [6, 7], "C": [3, 3], "OPMODE": list(mode)}, CREG=1)
    return with_ports([lower, upper], [2, 3], [8])


def test_a_cascade_may_go_through_c_only_if_c_is_free_and_has_no_register():
    design = cascade("1010100")
    reworked = rework.without_cascades(design)
    upper = reworked.cells[1]
    late = replace(upper, parameters=upper.parameters | {"CREG": "1"})
    with pytest.raises(NotEquivalent, match="upper in the reworked netlist is not like upper"):
        check_equivalent(design, changed(reworked, upper, late))
    with pytest.raises(NotEquivalent):
        rework.without_cascades(cascade("0011100"))


def test_a_faulty_rework_stops_the_flow(monkeypatch):
    def swapped(design, *_):
        return changed(design, design.cells[0], replace(design.cells[0], parameters={}))

    monkeypatch.setattr(rework, "_copied", swapped)
    with pytest.raises(NotEquivalent):
        rework.with_local_copies(ring())
