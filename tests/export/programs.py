"""Other people's tools, which a test does without by skipping."""

import os
import re
import shutil
import sys

import pytest

from meds_hw.tools import run_tool

_RUNS = {"lint": "verilator", "sim": "verilator", "sim_icarus": "iverilog"}


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def top_of(directory):
    (description,) = directory.glob("*.core")
    return description.stem


def fusesoc(directory, target, scratch):
    tool(_RUNS[target])
    command = [sys.executable, "-m", "fusesoc.main", "--cores-root", directory]
    homes = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(scratch))
    command += ["run", "--target", target, top_of(directory)]
    return run_tool("FuseSoC", command, scratch, environment=os.environ | homes)


def check_lint(directory, scratch):
    assert "lint_off" not in (directory / f"{top_of(directory)}.v").read_text()
    assert "%Warning" not in fusesoc(directory, "lint", scratch)


def check_testbench(directory, target, scratch, *, signs):
    """Its last command verifies a wrong message, or decapsulates a wrong ciphertext."""
    log, last = fusesoc(directory, target, scratch), "02" if signs else "01"
    assert re.findall(r"^status (\w+)|^PASS", log, re.MULTILINE) == ["01", "01", "01", last, ""]
