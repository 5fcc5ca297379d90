"""Netlists written by hand."""

from meds_hw.boards.netlist import DSP, RAM, Cell, Netlist


def cell(name, kind, inputs, outputs, **parameters):
    values = {k: v if isinstance(v, str) else f"{v:b}" for k, v in parameters.items()}
    return Cell(name, kind, values, inputs, outputs, name.rpartition(".")[0])


def flop(name, d, q):
    return cell(name, "FDRE", {"C": [2], "D": [d], "CE": ["1"], "R": ["0"]}, {"Q": [q]})


def lut(name, i, o):
    return cell(name, "LUT1", {"I0": [i]}, {"O": [o]}, INIT=1)


def dsp(name, a, p, pins=None, **parameters):
    modes = {"INMODE": list("00100"), "ALUMODE": list("0000"), "OPMODE": list("1010000")}
    parameters = {"USE_DPORT": "FALSE", "PREG": 1} | parameters
    return cell(name, DSP, {"CLK": [2], "A": a, **modes, **(pins or {})}, {"P": p}, **parameters)


def ram(name, address, data, **parameters):
    return cell(name, RAM, {"ADDRARDADDR": address}, {"DOADO": data}, **parameters)


def netlist(*cells):
    return Netlist({}, list(cells))
