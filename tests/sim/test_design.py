"""A design is elaborated again exactly when something that it imports has changed."""

import json
import os
import shutil

import pytest

from meds_hw.config import presets
from meds_hw.sim import Design
from meds_hw.sim.elaborate import SOURCES
from meds_hw.tools import ToolError
from tests.tiny import kem

BLOCK = """
from amaranth import Module
from amaranth.lib.wiring import Component, In

class Block(Component):
    def __init__(self, width):
        from shelf.inner.names import PORT
        super().__init__({PORT: In(width)})

    def elaborate(self, platform):
        return Module()
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDS_HW_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / "shelf" / "inner").mkdir(parents=True)
    (folder / "block.py").write_text(BLOCK)
    edit(folder, "names", "PORT = 'one'")
    monkeypatch.syspath_prepend(folder)
    return folder


def edit(project, module, text):
    """With the same time as before, so that only the contents tell."""
    file = project / "shelf" / "inner" / f"{module}.py"
    file.write_text(text)
    os.utime(file, (0, 0))


def port(width=3):
    text = Design.from_factory("block:Block", width).files["top.il"]
    (line,) = (line for line in text.splitlines() if " input " in line)
    return line.split()[2] + line.split()[-1]


def elaborations(cache):
    return len(list(cache.glob("design-*")))


def test_arguments_and_imported_files_count_and_nothing_else(project, cache):
    assert (port(), port(4)) == (r"3\one", r"4\one")
    edit(project, "unused", "PORT = 'two'")
    assert (port(), elaborations(cache)) == (r"3\one", 2)
    edit(project, "names", "PORT = 'two'")
    assert (port(), port(), elaborations(cache)) == (r"3\two", r"3\two", 3)
    edit(project, "names", "PORT = 'one'")
    assert (port(), elaborations(cache)) == (r"3\one", 3)


def test_an_import_that_an_edit_adds_is_watched_too(project, cache):
    port()
    edit(project, "names", "from shelf.inner.more import PORT")
    for name in ("two", "six", "two"):
        edit(project, "more", f"PORT = {name!r}")
        assert port() == rf"3\{name}"
    assert elaborations(cache) == 3
    (project / "shelf" / "inner" / "more.py").unlink()
    with pytest.raises(ToolError, match="No module named"):
        port()


def test_a_file_that_is_edited_during_elaboration_is_not_trusted(project):
    edit(project, "names", "PORT = 'one'; open(__file__, 'w').write('PORT = \"two\"')")
    assert (port(), port()) == (r"3\one", r"3\two")


def test_another_copy_of_the_project_is_judged_by_its_own_files(project, cache, monkeypatch):
    port()
    copy = shutil.copytree(project, project.with_name("copy"))
    monkeypatch.syspath_prepend(copy)
    assert (port(), elaborations(cache)) == (r"3\one", 1)
    edit(copy, "names", "PORT = 'two'")
    assert port() == r"3\two"


def test_a_core_depends_on_its_engine_and_not_on_the_host_the_link_or_another_scheme(cache):
    Design.from_factory(kem.SCHEME.core, presets(kem.SCHEME)["compact"])
    (listing,) = cache.glob(f"design-*/{SOURCES}")
    files = [f"{package}/{path}" for package, path, _ in json.loads(listing.read_text())]
    needed = {"tests/tiny/kem/engine.py", "meds_hw/gateware/shell/core.py", "amaranth/hdl/_ast.py"}
    assert needed <= set(files)
    foreign = ("/host/", "/link/", "meds_hw.sim", "/gateware/meds/", "/tiny/signature/")
    assert [file for file in files if any(part in file for part in foreign)] == []
