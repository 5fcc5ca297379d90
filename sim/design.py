"""What the simulator is built from: a design as Yosys reads it."""

import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from meds_hw.cache import cached, digest
from meds_hw.tools import ToolError, run_tool

_GATEWARE = (
    "meds_hw.params",
    "meds_hw.config",
    "meds_hw.protocol",
    "meds_hw.framing",
    "meds_hw.registers",
    "meds_hw.rtlil",
    "meds_hw.gateware",
    __name__,
)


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

        It is elaborated only if the gateware's sources, the factory's module or the `repr` of the
        arguments are new. That happens in a process of its own, so the result is that of the files
        on disk, whatever this process has imported or patched.
        """
        modules = (*_GATEWARE, factory.partition(":")[0])
        sources = _digest_sources(modules)

        def elaborate(entry: Path) -> None:
            (entry / "call").write_bytes(pickle.dumps((factory, arguments, options)))
            path = os.pathsep.join(map(os.path.abspath, sys.path))
            command = [sys.executable, "-c", f"import {__name__} as design; design._elaborate()"]
            run_tool("Amaranth", command, entry, environment=os.environ | {"PYTHONPATH": path})
            if _digest_sources(modules) != sources:
                raise _SourcesChanged

        ingredients = [factory, repr((arguments, options)), sources, version("amaranth")]
        try:
            entry = cached("design", ingredients, elaborate)
        except _SourcesChanged:
            return Design.from_factory(factory, *arguments, **options)
        return Design.from_rtlil((entry / "top.il").read_text(encoding="utf-8"))

    @property
    def digest(self) -> str:
        return digest([self.read, self.top, *self.files, *self.files.values()])


class _SourcesChanged(Exception):
    """A file was edited during elaboration, so the result may belong to neither version."""


def _digest_sources(modules: tuple[str, ...]) -> str:
    files: list[Path] = []
    for module in modules:
        spec = find_spec(module)
        if spec is None or spec.origin is None:
            raise ToolError(f"cannot find the source of {module}")
        origin = Path(spec.origin)
        files += sorted(origin.parent.rglob("*.py")) if origin.stem == "__init__" else [origin]
    return digest(file.read_bytes() for file in files)


def _elaborate() -> None:
    try:
        factory, arguments, options = pickle.loads(Path("call").read_bytes())
        design = Design.from_component(resolve_name(factory)(*arguments, **options))
        Path("top.il").write_text(design.files["top.il"], encoding="utf-8")
    except (OSError, MemoryError) as error:  # The machine's fault, so a traceback would not help.
        sys.exit(f"{type(error).__name__}: {error}")
