"""synth, build and explore."""

import csv
import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from meds_hw.boards import flow
from meds_hw.boards.area import Area
from meds_hw.boards.explore import sweep
from meds_hw.boards.explore.blocks import BLOCKS, compare_block
from meds_hw.boards.toolchain import DATABASE_VARIABLE
from meds_hw.cli import main
from meds_hw.figures import PUBLISHED_BLOCKS
from meds_hw.outputs.folder import RECORD

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

NEXTPNR = "echo --device --pre-place"
OPENXC7 = {"nextpnr-xilinx": NEXTPNR, "fasm2frames": "", "xc7frames2bit": ""}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that makes shell scripts the only tools on the path."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv(DATABASE_VARIABLE, raising=False)
    (tmp_path / "bin").mkdir()

    def install(tools, database=True):
        for name, script in tools.items():
            (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "bin" / name).chmod(0o755)
        root = tmp_path / "share/nextpnr/external/prjxray-db/artix7"
        for file in ("xc7a100t/tilegrid.json", "xc7a100tcsg324-1/part.yaml") if database else ():
            (root / file).parent.mkdir(parents=True)
            (root / file).touch()

    return install


needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")


@needs_sh
@pytest.mark.parametrize(
    ("tools", "database", "message"),
    [
        ({}, True, "nextpnr-xilinx is not on the PATH. Install openXC7"),
        ({"nextpnr-himbaechel": NEXTPNR}, True, "fasm2frames is not on the PATH"),
        (OPENXC7 | {"nextpnr-xilinx": "echo --chipdb"}, True, "older than"),
        (OPENXC7 | {"nextpnr-xilinx": "echo --device"}, True, "no way to pin"),
        (OPENXC7 | {"nextpnr-xilinx": f"{NEXTPNR}; [ $1 = --help ]"}, True, "with --chipdb"),
        (OPENXC7, False, f"Set {DATABASE_VARIABLE}"),
        (OPENXC7, True, "openFPGALoader is not on the PATH"),
    ],
)
def test_a_missing_tool_is_named_before_any_work(run, install, tools, database, message):
    install(tools, database)
    status, _, err = run("build --board arty-a7-100 --program")
    assert status == 2 and message in err
    assert not Path("build").exists()


@needs_sh
def test_program_loads_the_bitstream_that_was_built(run, install, monkeypatch):
    install(OPENXC7 | {"openFPGALoader": 'echo "$@" > loaded'})
    routed = flow.Routed(Area(1, 2, 3, 4), 104.2, 0.1, Path("top.bit"))
    monkeypatch.setattr(flow, "build", lambda *_: routed)
    status, out, _ = run("build --board Arty-A7-100 --program")
    assert status == 0 and "allows 104.2 MHz" in out
    assert Path("loaded").read_text().split() == ["-b", "arty_a7_100t", str(Path.cwd() / "top.bit")]


@pytest.mark.parametrize("option", ["--clock-mhz 97.3", "--clock-mhz -5", "--baud 90000000"])
def test_impossible_rates_are_refused(run, option):
    status, _, err = run(f"build --board arty-a7-35 --sources-only {option}")
    assert status == 2 and "error" in err and "Traceback" not in err
    assert not Path("build").exists()


@pytest.mark.slow
def test_sources_for_vivado(run):
    status, out, _ = run("build --board arty-a7-35 --sources-only --clock-mhz 80 --json")
    verilog, xdc, script = (Path(name).read_text() for name in json.loads(out)["files"])
    assert status == 0 and "MMCME2_ADV" in verilog and "synthesised_core" not in verilog
    assert "PACKAGE_PIN E3" in xdc and "-part xc7a35tcsg324-1" in script


@pytest.mark.slow
def test_synth_reports_blocks_that_add_up(run):
    status, out, _ = run("synth --core compact --json")
    facts = json.loads(out)
    assert status == 0 and len(facts["blocks"]) > 10
    for name in Area._fields:
        assert sum(block[name] for block in facts["blocks"].values()) == facts[name] > 0


@pytest.fixture
def quick_measurements(monkeypatch):
    def area(core):
        return Area(1000 * len(core.sets) + 100 * len(core.features), 1, core.parallelism, 0.5)

    def cycles(core, params, seeds):
        return {"keygen": seeds, "sign": 600_000 // core.parallelism, "verify": 3}

    monkeypatch.setattr(sweep, "core_area", area)
    monkeypatch.setattr(sweep, "core_cycles", cycles)


def test_explore_keeps_what_the_user_wrote(run, quick_measurements):
    line, spreadsheet = "explore --set 13220 --only sweep -o .", Path("explore.csv")
    assert run(line)[0] == 0
    Path(RECORD).unlink()
    assert run(f"{line} --seeds 1")[0] == run(line)[0] == 0
    edited = spreadsheet.read_text() + "my notes"
    spreadsheet.write_text(edited)
    for _ in ("with a record", "without one"):
        status, _, err = run(line)
        assert (status, spreadsheet.read_text()) == (2, edited)
        assert "explore.csv" in err and "--force" in err and "Measured" not in err
        Path(RECORD).unlink(missing_ok=True)
        os.utime("explore.svg", (0, spreadsheet.stat().st_mtime - 1))
    assert run(f"{line} --force")[0] == 0
    assert "my notes" not in spreadsheet.read_text()


def test_explore_tabulates_and_plots_what_is_measured(run, quick_measurements):
    line = "explore --set meds13220 --parallelism 2 --only sweep costs -o out --json"
    status, out, err = run(line)
    assert status == 0
    assert "Measured 1 of 3.\nMeasured 2 of 3.\nMeasured 3 of 3.\n" in err
    rows = {
        row["design"]: row
        for row in csv.DictReader(Path("out/explore.csv").read_text().splitlines())
    }
    measured = [name for name in rows if rows[name]["source"] == "measured"]
    assert measured == ["MEDS-13220 only, p = 2", "balanced", "compact"]
    assert (rows["balanced"]["lut"], rows["balanced"]["sign_cycles"]) == ("6300", "300000")
    assert rows["MEDS-13220, balanced"]["sign_cycles"] == "1334000"
    labels = set(ElementTree.parse("out/explore.svg").getroot().itertext())
    assert {"compact", "unified, high performance"} <= labels
    added = {c["feature"]: c["after"]["lut"] - c["before"]["lut"] for c in json.loads(out)["costs"]}
    assert added == {"both primes, all sets": 5000, "signing": 100, "key generation": 100}
    assert "1,300 +5,000" in run("explore --set MEDS-13220 --only costs")[1]


def test_every_published_block_has_a_counterpart():
    assert BLOCKS.keys() == PUBLISHED_BLOCKS.keys()


@pytest.mark.slow
def test_blocks_are_measured_at_their_documented_rates():
    assert compare_block("SHAKE256").cycles == (24,)
    product = compare_block("n×n matrix product, 8 lanes")
    assert product.cycles == tuple(n * (n + 1) // 2 for n in (14, 22, 30))
    assert product.area.dsp == 31
