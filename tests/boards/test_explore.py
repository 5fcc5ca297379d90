"""`meds-hw explore`."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

from meds_hw.boards.explore.plot import plot
from meds_hw.boards.explore.sweep import DesignSpace, sweep
from meds_hw.config import CoreConfig
from meds_hw.core_file import format_core
from meds_hw.figures import Area, PublishedDesign
from meds_hw.outputs.folder import RECORD
from tests.tiny import kem


def spreadsheet(path="build/explore.csv"):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def labels(image):
    return set(ElementTree.fromstring(image).itertext())


def added_luts(out):
    costs = json.loads(out)["costs"]
    return {(c["feature"], c["baseline"]): c["after"]["lut"] - c["before"]["lut"] for c in costs}


def test_explore_keeps_what_the_user_wrote(run, quick_measurements):
    line, file = "explore --set TinySig-A --only sweep -o .", Path("explore.csv")
    assert run(line)[0] == run(f"{line} --seeds 1")[0] == run(line)[0] == 0
    edited = file.read_text() + "my notes"
    file.write_text(edited)
    for _ in ("with a record", "without one"):
        status, _, err = run(line)
        assert (status, file.read_text()) == (2, edited)
        assert "explore.csv" in err and "--force" in err and "Measured" not in err
        Path(RECORD).unlink(missing_ok=True)
    assert run(f"{line} --force")[0] == 0
    assert "my notes" not in file.read_text()


def test_a_kem_is_tabulated_and_plotted_beside_a_published_design(
    run, quick_measurements, monkeypatch
):
    theirs = PublishedDesign(Area(9000, 3, 2), {"decapsulate": {kem.TINY_KEM_A: 700_000}})
    monkeypatch.setitem(kem.SCHEME.figures.published_designs, "theirs", theirs)
    status, out, _ = run("explore --set TinyKem-A --parallelism 1 --json")
    rows = spreadsheet()
    assert status == 0 and list(rows[0]) == list(json.loads(out)["sweep"][0])
    assert [list(row.values()) for row in rows] == [
        "measured|TinyKem-A only, p = 1|TinyKem-A|1|1300|1|1|0.5|3|600000|600000".split("|"),
        "measured|compact|TinyKem-A|1|2300|1|1|0.5|3|600000|600000".split("|"),
        "published|theirs|TinyKem-A||9000||3|2|||700000".split("|"),
    ]
    assert list(rows[0])[-3:] == ["keygen_cycles", "encapsulate_cycles", "decapsulate_cycles"]
    shown = labels(Path("build/explore.svg").read_bytes())
    assert {"p = 1", "compact", "theirs", "thousand cycles to decapsulate"} <= shown
    assert added_luts(out) == {
        ("all sets", "TinyKem-A only"): 2000,
        ("decapsulation", "TinyKem-A, encapsulate only"): 100,
        ("key generation", "TinyKem-A, encapsulate and decapsulate"): 100,
    }
    assert json.loads(out)["blocks"] == []


def test_a_file_s_custom_sets_are_swept_beside_its_own_core(run, quick_measurements):
    sets = [kem.TinyKemSet("mine", 8, 9), kem.TinyKemSet("fast", 80, 9)]
    Path("mine.toml").write_text(format_core(CoreConfig(sets, parallelism=1)))
    status, out, _ = run("explore --core mine.toml --set mine --parallelism 1 2 --json")
    assert status == 0 and added_luts(out)["all sets", "mine only"] == 1000
    designs = [row["design"] for row in spreadsheet()]
    assert designs == ["mine only, p = 1", "mine only, p = 2", "custom"]
    assert run("explore --core mine.toml --only sweep")[0] == 0
    assert [row["set"] for row in spreadsheet()] == ["mine", "mine", "fast", "fast"]


def test_cores_with_one_operation_are_not_set_beside_the_presets(run, quick_measurements):
    status, out, _ = run("explore --set TinySig-A --operations verify --parallelism 2")
    rows = spreadsheet()
    assert status == 0 and [row["design"] for row in rows] == ["TinySig-A only, p = 2", "custom"]
    assert (rows[0]["sign_cycles"], rows[0]["verify_cycles"]) == ("", "300000")
    assert "thousand cycles to verify" in labels(Path("build/explore.svg").read_bytes())
    assert "signing" not in out and "TinySig has no published blocks" in out


def test_a_set_s_name_stays_text_in_the_plot(quick_measurements):
    params = kem.TinyKemSet(r"$\nonsense$ <&>", 8, 9)
    space = DesignSpace(CoreConfig([params]), [params], [2])
    assert params.name in labels(plot(sweep(space, 1, 1), space))


def test_a_parallelism_that_the_scheme_lacks_is_refused_before_any_work(run):
    status, _, err = run("explore --scheme tinykem --parallelism 1 3")
    assert status == 2 and "must be 1 or 2, not 3" in err and not Path("build").exists()


def test_the_sweep_s_figures_are_those_of_synth_and_bench(run):
    """With the real tools, on a core that other tests synthesise too."""
    core = "--set TinyKem-A --operations encapsulate"
    Path("mine.toml").write_text('scheme = "tinykem"\nsets = ["A"]\noperations = ["encapsulate"]')
    status, out, _ = run("explore --core mine.toml --json")
    (point,) = json.loads(out)["sweep"]
    assert status == 0 and json.loads(out)["costs"] == []
    assert point["lut"] == json.loads(run(f"synth {core} --json")[1])["lut"]
    rows = json.loads(run("bench --core mine.toml --seeds 3 --json")[1])["results"]
    assert (rows[0]["operation"], rows[0]["cycles"]) == ("encapsulate", point["encapsulate_cycles"])
