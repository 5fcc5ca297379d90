from itertools import product

from meds_hw.boards.rework import with_local_copies, with_shared_xors, without_cascades
from meds_hw.boards.rules import violations
from tests.boards.cells import cell, dsp, flop, lut, netlist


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


def evaluate(design, net, values):
    if (cell := design.drivers.get(net)) is None:
        return values >> net & 1
    row = sum(
        evaluate(design, cell.inputs[f"I{k}"][0], values) << k for k in range(len(cell.inputs))
    )
    return cell.number("INIT") >> row & 1


def test_a_row_of_keccak_is_factored_into_theta_and_chi():
    def chi(row):
        a, b, c = ((row >> k ^ row >> k + 3) & 1 for k in range(3))
        return a ^ (1 - b) & c

    table = sum(chi(row) << row for row in range(64))
    nets = [[(x + k) % 5 + half for half in (0, 5) for k in range(3)] for x in range(5)]
    pins = [{f"I{k}": [net] for k, net in enumerate(inputs)} for inputs in nets]
    before = netlist(
        *(cell(f"chi{x}", "LUT6", pins[x], {"O": [10 + x]}, INIT=table) for x in range(5))
    )
    after = with_shared_xors(before)
    assert [each.type for each in after.cells] == ["LUT3"] * 5 + ["LUT2"] * 5
    for values, net in product(range(1 << 10), range(10, 15)):
        assert evaluate(after, net, values) == evaluate(before, net, values)
