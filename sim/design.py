"""What the simulator is built from: a design as Yosys reads it."""

import hashlib
import json
import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from meds_hw.cache import cached, digest
from meds_hw.sim import elaborate
from meds_hw.sim.elaborate import CALL, RTLIL, SOURCES, ImportedFile
from meds_hw.tools import run_tool


@dataclass(frozen=True)
class Design:
    """A design with one clock, the rising edge of its input `clk`.

    CXXRTL applies an asynchronous reset at the next edge, and ignores prints and assertions.
    """

    files: Mapping[str, str]
    """The text of each source file, by name."""
    read: str
    """The Yosys commands that read those files and any cell models."""
    top: str = "top"

    @staticmethod
    def from_rtlil(text: str) -> "Design":
        return Design({"top.il": text}, "read_rtlil top.il")

    @staticmethod
    def from_component(component: Any) -> "Design":
        """Elaborate an Amaranth component. Its ports are named like `command__valid`."""
        from meds_hw.rtlil import to_rtlil

        return Design.from_rtlil(to_rtlil(component))

    @staticmethod
    def from_factory(factory: str, *arguments: Any, **options: Any) -> "Design":
        """The component that `factory`, given as `module:name`, makes from the arguments.

        It is elaborated only if the `repr` of the arguments is new, or a source file that it
        imported last time has changed. That happens in a process of its own, so the result is that
        of the files on disk, whatever this process has imported or patched.
        """
        entry = _elaborated(factory, arguments, options)
        return Design.from_rtlil((entry / RTLIL).read_text(encoding="utf-8"))

    @property
    def digest(self) -> str:
        return digest([self.read, self.top, *self.files, *self.files.values()])


def _elaborated(factory: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Path:
    """The cache's entry for this call and the present sources.

    Which sources matter is known only from an entry. So the first is found by the call alone, and
    one whose sources have changed leads to the next, which is found by what they are now.
    """
    is_new = False

    def make(entry: Path) -> None:
        nonlocal is_new
        (entry / CALL).write_bytes(pickle.dumps((factory, arguments, options)))
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        command = [sys.executable, "-P", elaborate.__file__]
        run_tool("Amaranth", command, entry, environment=os.environ | {"PYTHONPATH": path})
        is_new = True

    script = Path(elaborate.__file__).read_bytes()
    ingredients = [factory, repr((arguments, options)), sys.version, script]
    while True:
        entry = cached("design", ingredients, make)
        recorded = [ImportedFile(*source) for source in json.loads((entry / SOURCES).read_bytes())]
        present = _present_digests(recorded)
        if is_new or present == [source.sha256 for source in recorded]:
            return entry
        ingredients += present


def _present_digests(sources: list[ImportedFile]) -> list[str]:
    """Empty for a file that has gone."""
    places = {package: _locations(package) for package in {each.package for each in sources}}

    def present(source: ImportedFile) -> str:
        files = (Path(place, source.path) for place in places[source.package])
        file = next(filter(Path.is_file, files), None)
        return hashlib.sha256(file.read_bytes()).hexdigest() if file else ""

    return list(map(present, sources))


def _locations(package: str) -> list[str]:
    """A package's folders or a module's file, found without importing it."""
    try:
        spec = find_spec(package)
    except ImportError:
        return []
    return list(spec.submodule_search_locations or [spec.origin or ""]) if spec else []
