from collections import Counter

from meds_hw.boards.netlist import RAM
from meds_hw.boards.rework import with_local_copies, without_cascades
from meds_hw.boards.rules import violations
from tests.boards.cells import dsp, flop, lut, netlist, ram


def test_a_cascade_goes_through_the_c_port():
    lower = dsp("lower", [3], [4, 5])
    lower.outputs["PCOUT"] = [6, 7]
    upper = dsp("upper", [3], [8], {"PCIN": [6, 7], "OPMODE": list("1010100")}, CREG=1)
    before = netlist(lower, upper)
    after = without_cascades(before)
    assert violations(before) and not violations(after)
    moved = after.cells[1]
    assert (moved.inputs["C"], moved.number("CREG")) == ([4, 5], 0)
    assert moved.inputs["OPMODE"] == list("1010110")


def fanned_out(source):
    """`source` drives net 4, from which a register and a gate lead to the loads of three blocks."""
    sizes = {"a": 30, "b": 30, "few": 2}
    names = [f"{block}.load{k}" for block, size in sizes.items() for k in range(size)]
    loads = [flop(name, 6, 100 + k) for k, name in enumerate(names)]
    return with_local_copies(netlist(source, flop("delay", 4, 5), lut("gate", 5, 6), *loads))


def lineage(design, name):
    """The type and block of each cell on the way from a load back to the source."""
    (cell,) = (each for each in design.cells if each.name == name)
    found = []
    while cell := design.drivers.get(next(cell.data_inputs())[1]):
        found.append((cell.type, cell.block))
    return found


def test_blocks_with_many_loads_get_their_own_gate_and_register():
    design = fanned_out(flop("source", 3, 4))
    for load, block in [("a.load0", "a"), ("b.load29", "b"), ("few.load1", "")]:
        assert lineage(design, load) == [("LUT1", block), ("FDRE", block), ("FDRE", "")]
    assert len({cell.name for cell in design.cells}) == len(design.cells)


def test_a_register_behind_logic_stays_single():
    design = fanned_out(lut("source", 3, 4))
    assert lineage(design, "a.load0") == [("LUT1", "a"), ("FDRE", ""), ("LUT1", "")]


def test_a_large_memory_s_address_is_registered_for_every_few_rams():
    rams = [ram(f"bank{k}", [4, 5], [10 + k]) for k in range(30)]
    design = with_local_copies(netlist(flop("low", 3, 4), flop("high", 6, 5), *rams))
    addresses = Counter(tuple(each.inputs["ADDRARDADDR"]) for each in design.of_type(RAM))
    assert sorted(addresses.values()) == [6, 12, 12]
    assert {tuple(design.drivers[net].inputs["D"][0] for net in nets) for nets in addresses} == {
        (3, 6)
    }
