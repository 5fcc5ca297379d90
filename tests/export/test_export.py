import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from meds_hw import registers
from meds_hw.cli import main
from meds_hw.cli.export import BUSES
from meds_hw.config import CoreConfig
from meds_hw.export import export
from meds_hw.gateware import peripheral
from meds_hw.params import TOY
from meds_hw.tools import ToolError, run_tool
from tests.sim import echo

ROOT = Path(__file__).parents[2]


@pytest.fixture
def echo_core(monkeypatch):
    monkeypatch.setattr(peripheral, "Core", lambda config: echo.Echo())


def contents(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def fusesoc(directory, target, scratch):
    command = [sys.executable, "-m", "fusesoc.main", "--cores-root", directory]
    homes = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(scratch))
    command += ["run", "--target", target, "meds"]
    return run_tool("FuseSoC", command, scratch, environment=os.environ | homes)


def test_the_export_passes_lint_through_fusesoc(exported, tool, tmp_path):
    tool("verilator")
    assert "lint_off" not in (exported("axi-lite") / "meds.v").read_text()
    assert "%Warning" not in fusesoc(exported("axi-lite"), "lint", tmp_path)


def test_the_files_are_ascii_and_name_no_path(exported):
    for name, text in contents(exported("axi-lite")).items():
        assert text.isascii(), name
        assert not re.search(r"\.py\b|\.cc\b|/tmp|" + re.escape(str(ROOT)), text), name


def test_exports_share_a_design(exported_echo, tool, tmp_path):
    tops = dict(zip(("a", "a_ip", "a_ip_core"), BUSES, strict=True))
    directories = {top: exported_echo(bus, top) for top, bus in tops.items()}
    names = [name for directory in directories.values() for name in contents(directory)]
    assert len(set(names)) == len(names)
    sources = [path for directory in directories.values() for path in directory.glob("*.v")]
    run_tool("Icarus", [tool("iverilog"), "-g2005", "-o", "design", *sources], tmp_path)


@pytest.mark.parametrize("bus", BUSES)
def test_the_testbench_fails_on_a_wrong_core(exported_echo, tool, tmp_path, bus):
    tool("iverilog")
    with pytest.raises(ToolError, match="FAIL: step 5 gave"):
        fusesoc(exported_echo(bus), "sim_icarus", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("bus", BUSES)
def test_the_testbench_passes_through_fusesoc(exported, tool, tmp_path, bus):
    tool("verilator")
    log = fusesoc(exported(bus), "sim", tmp_path)
    assert re.findall(r"^status (\w+)|^PASS", log, re.MULTILINE) == ["01", "01", "01", "02", ""]


@pytest.mark.slow
def test_another_process_in_another_place_writes_the_same_bytes(exported, tmp_path):
    shutil.copytree(ROOT / "meds_hw", tmp_path / "meds_hw")
    line = "-m meds_hw export -o again --entropy --parallelism 2 --sets TOY,toy"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    run_tool("export", [sys.executable, *line.split()], tmp_path, environment=environment)
    assert contents(tmp_path / "again") == contents(exported("axi-lite"))


@pytest.mark.parametrize(
    "top",
    [
        "",
        "1a",
        "a b",
        "a__b",
        "a_",
        "../a",
        "a\n",
        "é",
        "a" * 49,
        "module",
        "logic",
        "bool",
        "stdint",
        "irq",
        "crypto",
        "String",
        "stdio",
        "features",
        "atomic",
    ],
)
def test_unusable_names_are_refused(echo_core, top):
    with pytest.raises(ValueError, match="cannot name the top module"):
        export(echo.CONFIG, top=top)


def test_a_sets_name_stays_a_name(echo_core):
    config = CoreConfig((replace(TOY, name='x */ "\n#error'),))
    for text in export(config).values():
        assert "\n#error\n" not in text and "x */" not in text


def test_the_command_overwrites_changed_files_only_when_forced(echo_core, tmp_path, capsys):
    line = ["export", "-o", str(tmp_path / "new" / "ip"), "--set", "toy", "--operations", "Verify"]
    assert (main(line), main(line)) == (0, 0)
    directory = tmp_path / "new" / "ip"
    written = contents(directory)
    assert "crypto_sign_open" in written["meds_nist.c"] and "keypair" not in written["meds_nist.c"]

    (directory / "meds.c").write_text("mine")
    (directory / "meds.v").unlink()
    assert main(line) == 2
    assert "--force" in capsys.readouterr().err
    assert set(contents(directory)) == set(written) - {"meds.v"}
    assert (directory / "meds.c").read_text() == "mine"
    assert main([*line, "--force"]) == 0
    assert contents(directory) == written


def test_the_command_offers_every_bus():
    assert set(BUSES) == set(peripheral.BRIDGES)


def test_the_guide_has_the_registers_as_they_are_defined():
    assert registers.markdown() in (ROOT / "docs" / "integration.md").read_text()
