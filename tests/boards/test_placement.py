"""Placing made-up designs, in the form that nextpnr packs them, on a small die."""

import json
import random
import re
import sys
from collections import defaultdict
from importlib import import_module
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.boards.die import Die
from meds_hw.boards.netlist import DSP, RAM, Netlist
from meds_hw.boards.packed import read_packed
from meds_hw.boards.placement import Placer
from meds_hw.boards.placement.graph import Graph
from meds_hw.boards.placement.spread import spread
from meds_hw.boards.placement.units import units_of
from tests.boards.cells import cell

legalise = import_module("meds_hw.boards.placement.legalise")

COLUMNS = ["CLBLL_L", "CLBLM_R", "DSP_R", "CLBLM_L", "CLBLL_R", "BRAM_L", "CLBLM_R", "CLBLL_L"]
CLOCK = 2
DSP_MODES = {"USE_DPORT": "FALSE", "PREG": 1, "AREG": 1}


def make_die(tmp_path, rows):
    """A row of the clock tree follows every tenth row."""
    grid = {
        f"{kind}_X{column}Y{row}": {
            "type": kind,
            "grid_x": 3 * column,
            "grid_y": 99 - row - row // 10,
        }
        for column, kind in enumerate(COLUMNS)
        for row in range(0, rows, 1 if kind.startswith("CLB") else 5)
    }
    (tmp_path / "tilegrid.json").write_text(json.dumps(grid))
    return Die.read(tmp_path / "tilegrid.json")


@pytest.fixture(scope="module")
def die(tmp_path_factory):
    return make_die(tmp_path_factory.mktemp("die"), 30)


class Builder:
    def __init__(self):
        self.cells, self._nets = [], count(10)

    def add(self, kind, inputs, outputs, name=None, **parameters):
        nets = {pin: [next(self._nets)] for pin in outputs}
        pins = {pin: [net] for pin, net in inputs.items()}
        self.cells.append(cell(name or f"{kind}{len(self.cells)}", kind, pins, nets, **parameters))
        return [net for (net,) in nets.values()]

    def flop(self, d, enable="1"):
        return self.add("FDRE", {"CK": CLOCK, "D": d, "CE": enable, "SR": "0"}, ["Q"])[0]

    def lut(self, *nets):
        return self.add(f"LUT{len(nets)}", {f"A{k + 1}": n for k, n in enumerate(nets)}, ["O6"])[0]

    def chain(self, net, height):
        sums, carry = [], {}
        for _ in range(height):
            inputs = {f"{pin}{k}": self.lut(net) for pin in ("S", "DI") for k in range(4)}
            *outputs, out = self.add("CARRY4", inputs | carry, ["O0", "O1", "O2", "O3", "CO3"])
            sums, carry = sums + outputs, {"CIN": out}
        return sums

    def memory(self, net):
        name, inputs = f"memory{len(self.cells)}", {"CLK": CLOCK, "A1": net, "WE": net}
        return [
            self.add("RAMD32", inputs, [f"O{5 + half}"], f"{name}/DPR{letter}_{half}")[0]
            for letter in range(4)
            for half in range(2)
        ]

    def block(self, kind, net):
        return self.add(kind, {"CLK": CLOCK, "A0": net}, ["P0"], **DSP_MODES)[0]

    @property
    def packed(self):
        return Netlist({}, self.cells)


def jumble(seed, size):
    choose, builder = random.Random(seed), Builder()
    nets = [builder.flop("0") for _ in range(4)]
    for _ in range(size):
        source, kind = choose.choice(nets[-20:]), choose.randrange(12)
        if kind == 0:
            outputs = builder.chain(source, choose.randint(1, 4))
        elif kind == 1:
            outputs = builder.memory(source)
        else:
            outputs = [builder.lut(source, *choose.sample(nets, 2))] * choose.randint(1, 2)
        nets += [builder.flop(net, choose.choice(["1", "1", *nets[:3]])) for net in outputs]
    nets += [builder.flop(builder.block(kind, nets[-1])) for kind in (DSP, RAM, DSP)]
    return builder.packed


def where(bel):
    x, y, half, part = re.fullmatch(r"X(\d+)Y(\d+)/\w+_X(\d)Y\d\.(\w+)", bel).groups()
    return int(x), int(y), int(half), part


@settings(max_examples=4)
@given(st.integers(0, 999), st.integers(1, 120))
def test_a_placement_keeps_the_rules_of_a_slice(die, seed, size):
    packed = jumble(seed, size)
    bels = Placer(packed, die).place(seed).bels
    assert bels.keys() == {each.name for each in packed.cells}
    assert len(set(bels.values())) == len(bels)
    slices = {(each.x, each.y, each.half): each for each in die.slices}
    enables = defaultdict(set)
    for each in packed.cells:
        x, y, half, part = where(bels[each.name])
        feeders = {
            pin: where(bels[packed.drivers[net].name])
            for pin, net in each.data_inputs()
            if net != CLOCK
        }
        if each.type == "FDRE":
            enables[x, y, half].add(each.inputs["CE"][0])
            assert part[1:] == "FF" or feeders["D"] == (x, y, half, f"{part[0]}5LUT")
        elif each.type == "RAMD32":
            letter, upper = map(int, each.name[-3:].split("_"))
            assert slices[x, y, half].can_be_memory and part == f"{'ABCD'[letter]}{5 + upper}LUT"
        elif each.type == "CARRY4":
            assert feeders.get("CIN", (x, y + 1, half, part)) == (x, y + 1, half, part)
            for stage, letter in enumerate("ABCD"):
                assert feeders[f"S{stage}"] == (x, y, half, f"{letter}6LUT")
                assert feeders[f"DI{stage}"] == (x, y, half, f"{letter}5LUT")
        assert each.type in (DSP, RAM) or (x, y, half) in slices
    assert all(len(nets) == 1 for nets in enables.values())


def test_a_seed_gives_one_placement_and_another_seed_another(die):
    placer = Placer(jumble(1, 30), die)
    assert placer.place(1) == placer.place(1) != placer.place(2)


def test_a_pipeline_of_dsps_is_laid_out_in_order(die):
    builder = Builder()
    net = builder.flop("0")
    for _ in range(12):
        net = builder.flop(builder.block(DSP, net))
    sites = Placer(builder.packed, die).place(1).sites
    rows = [sites[each.name].place[1] for each in builder.packed.of_type(DSP)]
    assert rows in (sorted(rows), sorted(rows, reverse=True))


def test_a_slow_path_is_kept_short_among_wires_that_pull_it_apart(die, monkeypatch):
    """In turn, its LUTs take three inputs from a DSP at the die's foot and from one at its head."""
    builder = Builder()
    ends = [builder.add(DSP, {}, [f"P{k}" for k in range(24)], **DSP_MODES) for _ in range(2)]
    net = builder.flop("0")
    for stage in range(8):
        net = builder.lut(net, *ends[stage % 2][3 * stage :][:3])
    builder.flop(net)
    units = units_of(builder.packed)
    graph = Graph(builder.packed, units)
    sites = sorted((site for site in die.sites if site.type == DSP), key=lambda site: site.place)

    def period():
        places = spread(units, graph, die, {0: sites[0], 1: sites[-1]}, np.random.default_rng(1))
        return graph.estimate(places).period

    timed = period()
    monkeypatch.setattr(sys.modules[spread.__module__], "_TIMING_WEIGHT", 0)
    assert timed < 0.7 * period()


def test_before_packing_only_cells_that_nothing_ties_can_be_pinned(die):
    builder = Builder()
    net = builder.flop(builder.lut(builder.flop(builder.block(RAM, "0"))))
    free = [each.name for each in builder.cells]
    fork = builder.lut(net)
    for output in [fork, fork, *builder.chain(net, 1), *builder.memory(net)]:
        builder.flop(output, enable=output if output % 2 else "1")
    assert sorted(Placer(builder.packed, die).cells_that_packing_leaves_alone()) == sorted(free)


def test_a_design_that_does_not_fit_is_refused(tmp_path):
    builder, small = Builder(), make_die(tmp_path, 5)
    net = builder.flop("0")
    for _ in range(5 * 12 * 4):
        net = builder.flop(net)
    with pytest.raises(ValueError, match="too few slices"):
        Placer(builder.packed, small).place(1)
    for _ in range(4):
        builder.block(DSP, net)
    with pytest.raises(ValueError, match="needs 2 more DSP48E1"):
        Placer(builder.packed, small).place(1)


def test_packed_cells_keep_their_types_and_lose_their_constant_nets():
    def packed(kind, original, **pins):
        ways = {pin: "output" if pin in ("Y", "Q") else "input" for pin in pins}
        attributes = {"X_ORIG_TYPE": original} if original else {}
        body = {"parameters": {}, "attributes": attributes, "port_directions": ways}
        return {"type": kind, "connections": pins, **body}

    cells = {
        "one": packed("PSEUDO_VCC", None, Y=[7]),
        "f": packed("SLICE_FFX", "FDSE", CE=[7], D=[8], SR=[], Q=[9]),
    }
    _, flop = read_packed(json.dumps({"modules": {"top": {"cells": cells}}})).cells
    assert (flop.type, flop.inputs, flop.outputs) == ("FDSE", {"CE": ["1"], "D": [8]}, {"Q": [9]})


def crowded_flip_flops(die, enables):
    """Nine in ten of the die's flip-flops, whose enables are strewn along chains."""
    builder, rng = Builder(), random.Random(1)
    slow = builder.flop("0")
    for _ in range(30):  # One slow path leaves all others time to spare.
        slow = builder.lut(slow)
    controls, net = [builder.flop(slow) for _ in range(enables)], slow
    for _ in range(len(die.slices) * 4 * 9 // 10 - enables):
        net = builder.flop(net, rng.choice(controls))
    return builder.packed


def test_flip_flops_go_further_to_share_a_slice_if_the_slices_run_out(die, monkeypatch):
    packed = crowded_flip_flops(die, enables=90)
    assert len(set(Placer(packed, die).place(1).bels.values())) == len(packed.cells)
    monkeypatch.setattr(legalise, "_DETOURS_TO_SHARE", legalise._DETOURS_TO_SHARE[:1])
    with pytest.raises(ValueError, match="too few slices"):
        Placer(packed, die).place(1)
