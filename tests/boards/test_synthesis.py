import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from meds_hw.boards.area import Resources, area_by_block
from meds_hw.boards.netlist import DSP, Netlist
from meds_hw.boards.rework import with_local_copies
from meds_hw.boards.rules import violations
from meds_hw.boards.simulation import as_design
from meds_hw.boards.synthesis import synthesise, synthesise_core
from meds_hw.config import presets
from meds_hw.host import Device, kat
from meds_hw.protocol import Feature
from meds_hw.schemes import all_schemes
from meds_hw.sim import Design, Model, Simulator
from tests.boards.cells import cell, flop, lut
from tests.boards.sampler import Sampler
from tests.tiny import kem


@pytest.fixture(scope="module")
def source():
    return Design.from_component(Sampler())


@pytest.fixture(scope="module")
def netlist(source):
    return synthesise(source)


def outputs(design):
    stimulus = random.Random(1)
    with Model(design) as model:
        seen = []
        for _ in range(8000):
            model["i"] = stimulus.getrandbits(48)
            model.tick()
            seen.append(model["o"])
    return seen


def test_area_is_counted_by_block(netlist):
    blocks = area_by_block(netlist)
    assert {name: area.bram36 for name, area in blocks.items() if area.bram36} == dict.fromkeys(
        ["table", "wide", "odd", "deep"], 0.5
    )
    assert blocks["product"].dsp == 1
    assert blocks["small"].lut >= 4
    assert tuple(map(sum, zip(*blocks.values(), strict=True))) == Resources.of(netlist.cells)
    assert violations(netlist) == []


def test_the_netlist_behaves_as_its_source(source, netlist):
    expected = outputs(source)
    assert len(set(expected)) > 7000
    assert outputs(as_design(netlist)) == expected


@pytest.mark.slow
def test_a_miscompiled_dsp_shows_in_simulation(source, netlist):
    (good,) = (each for each in netlist.of_type(DSP) if each.block == "product")
    bad = replace(good, inputs=good.inputs | {"INMODE": ["0"] * 5})
    cells = [bad if each is good else each for each in netlist.cells]
    assert outputs(as_design(Netlist(netlist.ports, cells))) != outputs(source)


def test_inlining_joins_ports_constants_and_wires_that_pass_through():
    ports = {"i": {"bits": [3, 4]}, "o": {"bits": [5, 4, "1"]}}
    inner = Netlist(ports, [lut("invert", 3, 5)])
    box = cell("box", "box", {"i": [4, 5]}, {"o": [6, 7, 8]})
    outer = Netlist({}, [box, *(flop(f"f{net}", net, net - 3) for net in (6, 7, 8))])
    *flops, invert = outer.inlined("box", inner).cells
    assert (invert.name, invert.inputs["I0"]) == ("core.invert", [4])
    assert [each.inputs["D"] for each in flops] == [invert.outputs["O"], [5], ["1"]]
    assert invert.outputs["O"][0] > 8


def test_synth_reports_blocks_that_add_up_and_a_preset_s_target(run):
    status, out, _ = run("synth --scheme tinykem --json")
    facts = json.loads(out)
    assert (status, facts["scheme"], facts["core"]) == (0, "tinykem", "fast")
    assert len(facts["blocks"]) > 10 and facts["ff"] > 0 < facts["lut"]
    for name in Resources._fields:
        assert sum(block[name] for block in facts["blocks"].values()) == facts[name]
    assert facts["target"] == kem.SCHEME.figures.area_targets["fast"]._asdict()
    assert run("synth --scheme tinykem")[1].splitlines()[-1].split() == [
        "target",
        "4,000",
        "0",
        "0",
    ]


def test_synth_sizes_the_core_that_export_wrote_and_holds_it_to_no_target(run):
    assert run("export --set TinyKem-A --operations encapsulate -o out")[0] == 0
    (core_file,) = Path("out").glob("*.toml")
    small, whole = (
        json.loads(run(f"synth {options} --json")[1])
        for options in (f"--core {core_file}", "--scheme tinykem")
    )
    assert (small["core"], small["target"]) == ("custom", None)
    assert 0 < small["lut"] < whole["lut"]
    assert run(f"synth --core {core_file}")[1].splitlines()[-1].startswith("total")


def each_preset(wanted):
    cores = [(scheme, name) for scheme in all_schemes() for name in scheme.presets]
    cases = [
        pytest.param(presets(scheme)[name], name, id=f"{scheme.name}-{name}")
        for scheme, name in cores
        if wanted(scheme, name)
    ]
    return pytest.mark.parametrize(("config", "name"), cases)


@pytest.mark.slow
@each_preset(lambda scheme, name: name in scheme.figures.area_targets)
def test_a_preset_meets_its_area_targets(config, name):
    area, target = Resources.of(synthesise_core(config).cells), config.scheme.figures.area_targets
    assert area.exceeds(area._replace(**target[name]._asdict())) == []


@pytest.mark.slow
@each_preset(lambda scheme, name: name in ("fast", "compact"))
def test_the_netlist_of_a_board_s_core_reproduces_a_kat_record(config, name):
    def cycles(params):
        operations = config.features & ~Feature.KEYGEN
        return sum(config.scheme.expected_cycles(config, params, each, 0) for each in operations)

    record = kat.nist_records(min(config.sets, key=cycles))[0]
    design = as_design(with_local_copies(synthesise_core(config)))
    backend = "verilator" if shutil.which("verilator") else None  # The better at single bits.
    with Simulator(config, design=design, backend=backend) as simulator:
        assert kat.run_record(Device(simulator), record).passed
