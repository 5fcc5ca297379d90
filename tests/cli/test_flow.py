"""synth and explore."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from meds_hw.boards.area import Resources
from meds_hw.boards.explore import sweep
from meds_hw.boards.explore.blocks import BLOCKS, compare_block
from meds_hw.cli import main
from meds_hw.outputs.folder import RECORD
from meds_hw.schemes.meds.figures import PUBLISHED_BLOCKS

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.slow
def test_synth_reports_blocks_that_add_up(run):
    status, out, _ = run("synth --core compact --json")
    facts = json.loads(out)
    assert status == 0 and len(facts["blocks"]) > 10
    for name in Resources._fields:
        assert sum(block[name] for block in facts["blocks"].values()) == facts[name] > 0


@pytest.fixture
def quick_measurements(monkeypatch):
    def area(core):
        return Resources(1000 * len(core.sets) + 100 * len(core.features), 1, core.parallelism, 0.5)

    def cycles(core, params, seeds):
        return {"keygen": seeds, "sign": 600_000 // core.parallelism, "verify": 3}

    monkeypatch.setattr(sweep, "core_area", area)
    monkeypatch.setattr(sweep, "core_cycles", cycles)


def test_explore_keeps_what_the_user_wrote(run, quick_measurements):
    line, spreadsheet = "explore --set 13220 --only sweep -o .", Path("explore.csv")
    assert run(line)[0] == run(f"{line} --seeds 1")[0] == run(line)[0] == 0
    edited = spreadsheet.read_text() + "my notes"
    spreadsheet.write_text(edited)
    for _ in ("with a record", "without one"):
        status, _, err = run(line)
        assert (status, spreadsheet.read_text()) == (2, edited)
        assert "explore.csv" in err and "--force" in err and "Measured" not in err
        Path(RECORD).unlink(missing_ok=True)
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
