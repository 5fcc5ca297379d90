"""Choosing and running nextpnr, against stand-ins for each build that users have."""

import json
import os
import subprocess
import sys

import pytest

from meds_hw.boards import watchdog
from meds_hw.boards.board import BOARDS
from meds_hw.boards.nextpnr import CHIPDB_VARIABLE, Nextpnr
from meds_hw.boards.toolchain import Toolchain
from meds_hw.boards.watchdog import Progress, Unroutable
from meds_hw.tools import ToolError
from tests.boards.installs import small_netlist

BOARD = BOARDS["arty-a7-100"]
PINNED = {
    "ram0": "X94Y98/RAMB18_X0Y0.RAMB18E1",
    "ram1": "X94Y98/RAMB18_X0Y1.RAMB18E1",
    "dsp": "X88Y98/DSP48_X0Y1.DSP48E1",
    "lut": "X33Y98/SLICE_X1Y0.B6LUT",
}
MADE_IN_PACKING = {
    "carry$LUT1": "X33Y98/SLICE_X0Y0.A6LUT",
    "carry$PACKED_CARRY4$": "X33Y98/SLICE_X0Y0.CARRY4",
}
each_build = pytest.mark.parametrize("build", ["yosyshq", "1.0.0", "later"])


def route(tools, directory):
    nextpnr = Nextpnr.find(BOARD)
    pinned = PINNED | (MADE_IN_PACKING if nextpnr.pins_packed_cells else {})
    nextpnr.place_and_route(small_netlist(), pinned, 1, tools.tilegrid, directory)
    cells = json.loads((directory / "routed.json").read_text())["modules"]["top"]["cells"]
    return {
        name: cell["attributes"]["NEXTPNR_BEL"] for name, cell in cells.items() if name in PINNED
    }


@pytest.mark.parametrize(
    ("build", "options"),
    [
        ("yosyshq", set()),
        ("1.0.0", {"hold-fix"}),
        ("later", {"hold-fix", "replicate", "preplaced"}),
    ],
)
def test_each_build_pins_the_cells_and_reports_by_the_same_names(install, tmp_path, build, options):
    tools = install(build)
    assert route(tools, tmp_path) == PINNED
    assert tools.runs[0].keys() == {"seed", "pid", "xdc", "fasm"} | options


@each_build
def test_a_pinned_cell_that_is_gone_is_an_error(install, tmp_path, build):
    with pytest.raises(ToolError, match=r"1 of [46] pinned cells.*lut belongs on X33Y98.*is gone"):
        route(install(build, dropped=["lut"]), tmp_path)


def test_a_pinned_cell_that_moved_is_an_error(install, tmp_path):
    with pytest.raises(ToolError, match=r"lut belongs on .*B6LUT, but is on X33Y98/SLICE_X0Y0"):
        route(install(moved={"lut": "X33Y98/SLICE_X0Y0.B6LUT"}), tmp_path)


def test_the_stand_in_refuses_preplaced_with_a_cell_left_out(install, tmp_path):
    tools = install("later")
    with pytest.raises(ToolError, match="tiles closed to other cells"):
        Nextpnr.find(BOARD).place_and_route(small_netlist(), PINNED, 1, tools.tilegrid, tmp_path)


def test_the_stand_in_refuses_yosyshq_s_name_for_a_lower_ram(install, tmp_path, monkeypatch):
    monkeypatch.setattr("meds_hw.boards.bels.for_openxc7", lambda bel: bel)
    with pytest.raises(ToolError, match="no bel X94Y98/RAMB18_X0Y0") as failure:
        route(install("1.0.0"), tmp_path)
    assert not isinstance(failure.value, Unroutable), "no other seed would do better"


def test_success_without_results_is_not_taken_for_an_earlier_run_s(install, tmp_path):
    route(tools := install(), tmp_path)
    tools.nextpnr("nextpnr-xilinx", "later", seeds={1: "writes nothing"})
    with pytest.raises(ToolError, match=r"wrote no top\.fasm"):
        route(tools, tmp_path)


def test_openxc7_is_found_behind_others_with_its_own_assemblers(install):
    install("oss-cad-suite", "nextpnr-himbaechel")
    install("0.9")
    install("yosyshq", "nextpnr-himbaechel")
    wanted = install("1.0.0")
    tools = Toolchain.find(BOARD)
    assert {tools.nextpnr.path.parent, tools.fasm2frames.parent} == {wanted.bin}
    assert tools.tilegrid == wanted.tilegrid


def test_each_unusable_nextpnr_is_named_with_its_reason(install):
    install("oss-cad-suite", "nextpnr-himbaechel")
    install("0.9")
    install("yosyshq", python=False)
    install(has_chipdb=False)
    reasons = "without Xilinx.*older than.*without Python.*Unable to read chipdb.*--chipdb.*Install"
    with pytest.raises(ToolError, match=reasons):
        Nextpnr.find(BOARD)


def test_under_nix_the_wrapper_is_passed_over_and_the_chipdb_is_found(install, monkeypatch):
    nix = install("1.0.0", "nextpnr-himbaechel", has_chipdb=False)
    nix.script("nextpnr-xilinx", f"echo > '{nix.root}/wrapper ran'")
    (chipdb := nix.root / "chipdb-xc7a50t.bin").touch()
    monkeypatch.setenv(CHIPDB_VARIABLE, str(nix.root))
    found = Nextpnr.find(BOARDS["arty-a7-35"])
    assert found.device == ("--device", "xc7a35tcsg324-1", "--chipdb", chipdb)
    assert not (nix.root / "wrapper ran").exists()


def test_an_early_tarball_s_chipdb_is_found_unless_another_is_named(install, tmp_path):
    (folder := install("1.0.0", has_chipdb=False).root / "chipdb").mkdir()
    for file in (bundled := folder / "chipdb-xc7a100t.bin", own := tmp_path / "own.bin"):
        file.touch()
    assert Nextpnr.find(BOARD).device[-1] == bundled
    assert Nextpnr.find(BOARD, own).device[-1] == own
    with pytest.raises(ToolError, match="no chip database"):
        Nextpnr.find(BOARD, tmp_path / "absent.bin")


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("router spins", "no further than 7 contested wires in 200 passes"),
        ("placer spins", "not settled after 5,000 steps"),
        ("placer hangs", "the placer made no progress"),
        ("crashes", "exit status 125:(.|\n)*Unable to find legal placement"),
    ],
)
def test_a_run_that_gets_nowhere_is_ended(install, tmp_path, monkeypatch, behaviour, message):
    if behaviour == "placer hangs":
        wait = Progress.wait  # Once the placer has begun, each poll counts as an hour.
        monkeypatch.setattr(Progress, "wait", lambda p, _: wait(p, 3600 * bool(p.placer_steps)))
    with pytest.raises(Unroutable, match=message):
        route(tools := install(seeds={1: behaviour}), tmp_path)
    with pytest.raises(ProcessLookupError):
        os.kill(tools.runs[0]["pid"], 0)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_nextpnr_does_not_outlive_a_build_that_is_killed(tmp_path):
    """The stand-in kills its parent, and holds a FIFO open for as long as it runs itself."""
    os.mkfifo(tmp_path / "alive")
    script = "exec 3> alive; kill -9 $PPID; for _ in $(seq 500); do echo; sleep 0.1; done; echo >&3"
    program = (
        "import pathlib, meds_hw.boards.watchdog as watchdog;"
        f"watchdog.run_watched(['sh', '-c', {script!r}], pathlib.Path('log'))"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as build:
        assert (tmp_path / "alive").read_bytes() == b""
    assert build.returncode == -9


def routing(progress, overused):
    for count in overused:
        progress.read(f"Info:     iter=1 wires=9 overused={count} overuse={count} archfail=NA")


def test_a_router_that_improves_in_fits_or_starts_again_for_hold_goes_on():
    progress = Progress()
    for _ in range(2):
        progress.read("Info: Running router2...")
        for best in (900, 40, 3, 1):
            routing(progress, [best] + [best + 5] * (watchdog.ROUTER_PASSES - 1))
            progress.wait(watchdog.PATIENCE_SECONDS)
    with pytest.raises(Unroutable, match="no further than 1 "):
        routing(progress, [1])


def test_a_slow_machine_gets_more_patience_but_chatter_is_no_progress():
    progress = Progress()
    for _ in range(4):
        progress.wait(watchdog.PATIENCE_SECONDS)
        progress.read("Info:   at iteration #5: temp = 0.000000")
    progress.read("Info: Running router2...")
    progress.wait(4 * watchdog.PATIENCE_SECONDS)
    progress.read("Info:           search: 3 arcs")
    with pytest.raises(Unroutable, match="the router made no progress for 120 minutes"):
        progress.wait(1)
