import json

import pytest

from meds_hw.boards.timing import Timing
from tests.boards.cells import dsp, netlist

# a -> l -> d (a DSP) -> b, and a -> b's enable. The LUT ignores A2, which its own output feeds.
SDF = r"""(DELAYFILE (TIMESCALE 1ps)
  (CELL (CELLTYPE "top") (INSTANCE ) (DELAY (ABSOLUTE
        (INTERCONNECT g/O a\$1/CK (1000:1000:1000) (1000:1000:1000))
        (INTERCONNECT g/O b/CK (1500:1500:1500) (1500:1500:1500))
        (INTERCONNECT g/O d/CLK (1100:1100:1100) (1100:1100:1100))
        (INTERCONNECT a\$1/Q l/A1 (500:550:600) (500:550:600))
        (INTERCONNECT a\$1/Q b/CE (150:160:170) (150:160:170))
        (INTERCONNECT l/O6 l/A2 (100:100:100) (100:100:100))
        (INTERCONNECT l/O6 d/A3 (2000:2000:2000) (2000:2000:2000))
        (INTERCONNECT d/P7 b/D (3000:3000:3000) (3000:3000:3000)))))
  (CELL (CELLTYPE "SLICE_FFX") (INSTANCE a\$1) (DELAY (ABSOLUTE
        (IOPATH CK Q (300:325:350) (300:325:350)))))
  (CELL (CELLTYPE "SLICE_LUTX") (INSTANCE l) (DELAY (ABSOLUTE
        (IOPATH A2 O6 (100:112:125) (100:112:125))
        (IOPATH A1 O6 (100:112:125) (100:112:125)))))
  (CELL (CELLTYPE "SLICE_FFX") (INSTANCE b) (TIMINGCHECK
      (SETUPHOLD (posedge D) (posedge CK) (100:100:100) (200:200:200))
      (SETUPHOLD (negedge D) (posedge CK) (100:100:100) (200:200:200))
      (SETUPHOLD (posedge CE) (posedge CK) (90:95:100) (0:0:0)))))
"""


@pytest.fixture
def timed(tmp_path):
    sdf, routed = tmp_path / "top.sdf", tmp_path / "routed.json"
    sdf.write_text(SDF)
    cells = {"l": {"attributes": {"X_ORIG_TYPE": "LUT1", "X_ORIG_PORT_A1": "I0"}}}
    routed.write_text(json.dumps({"modules": {"top": {"cells": cells}}}))
    return lambda **modes: Timing.read(sdf, routed, netlist(dsp("d", [], [], **modes)))


def by_end(paths):
    return {"/".join(path.pins[-1]): path.time for path in paths}


def test_setup_counts_skew_and_the_paths_at_a_dsp(timed):
    paths = timed(AREG=1).dsp_setup_paths()
    assert by_end(paths) == {
        "d/A3": 350 + 600 + 125 + 2000 + 362 - 100,
        "b/D": 434 + 3000 + 100 - 400,
    }
    assert str(paths[0]) == "from a$1/CK to d/A3"


def test_a_dsp_without_an_input_register_needs_longer(timed):
    modes = [{"AREG": 1}, {"MREG": 1}, {}, {"USE_DPORT": "TRUE"}]
    times = [by_end(timed(**mode).dsp_setup_paths())["d/A3"] for mode in modes]
    assert times == sorted(set(times))


def test_skew_can_break_hold(timed):
    worst = timed(AREG=1).hold_paths()[0]
    assert (worst.time, worst.pins[-1]) == (300 + 150 - 500, ("b", "CE"))
