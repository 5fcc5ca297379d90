"""First builds on machines that are short of something."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from meds_hw.sim import Design
from meds_hw.tools import ToolError, run_tool

resource = pytest.importorskip("resource")


def test_a_failure_names_a_full_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDS_HW_CACHE", str(tmp_path))
    for free, named in [(0, True), (10**10, False)]:
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        with pytest.raises(ToolError) as failure:
            run_tool("Python", [sys.executable, "-c", "exit(1)"])
        assert ("0 MB free. Make room, or set MEDS_HW_CACHE" in str(failure.value)) == named


def test_a_design_that_cannot_be_stored_gives_no_traceback(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDS_HW_CACHE", str(tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    run = subprocess.run

    def limited(*arguments, **options):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))

        options["env"] = options["env"] | {"PYTHONDONTWRITEBYTECODE": "1"}
        return run(*arguments, **options, preexec_fn=limit)

    monkeypatch.setattr(subprocess, "run", limited)
    with pytest.raises(ToolError, match="File too large") as failure:
        Design.from_factory("tests.sim.echo:Echo")
    assert "Traceback" not in str(failure.value)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_first_build_needs_no_home_and_fits_into_4_gigabytes(tmp_path):
    (tmp_path / "home").touch()  # Not even root can write below a file.
    variables = {"HOME": tmp_path / "home", "MEDS_HW_CACHE": tmp_path / "cache"}
    program = "from tests.sim.test_simulator import *; print(echo().exchange([words(7)]).hex())"
    run = subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[1],
        env={"PATH": os.environ["PATH"], "OPENBLAS_NUM_THREADS": "1", **variables},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4_096_000_000,) * 2),
        stdout=subprocess.PIPE,
        check=True,
    )
    assert run.stdout.strip() == b"07000000000000000100000000000000"
