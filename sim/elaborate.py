"""Elaborates a design in a process of its own, and records every source file that this imports.

It is run as a script in a directory that holds `call`, and writes `top.il` and `sources.json`
there. It imports nothing but the standard library until it is recording.
"""

import hashlib
import json
import pickle
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from sysconfig import get_path
from types import CodeType
from typing import Any, NamedTuple

CALL, RTLIL, SOURCES = "call", "top.il", "sources.json"


class ImportedFile(NamedTuple):
    """A file, named so that it can be found in another copy of the project without importing it."""

    package: str
    """The outermost package whose folder holds it, or else the module itself."""
    path: str
    """Within that folder. Empty for a module that is in no package."""
    sha256: str


_sources: list[ImportedFile] = []


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        file = Path(self.path)
        text = file.read_bytes()
        _sources.append(ImportedFile(*_place(fullname, file), hashlib.sha256(text).hexdigest()))
        if file.is_relative_to(get_path("purelib")):
            return super().get_code(fullname)
        # Python's own cache misses an edit that keeps a file's size within the same second.
        return self.source_to_code(text, self.path)


class _RecordingFinder:
    """Leaves the finding to the other finders, and has `_Loader` load their source files."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and type(spec.loader) is SourceFileLoader and not _is_standard(spec.loader.path):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def _is_standard(file: str) -> bool:
    """Installed packages may be below the standard library's folder too."""
    path = Path(file)
    return path.is_relative_to(get_path("stdlib")) and not path.is_relative_to(get_path("purelib"))


def _place(module: str, file: Path) -> tuple[str, str]:
    names = module.split(".")
    for package in (".".join(names[: depth + 1]) for depth in range(len(names))):
        for folder in getattr(sys.modules.get(package), "__path__", ()):
            if file.is_relative_to(folder):
                return package, file.relative_to(folder).as_posix()
    return module, ""


def main() -> None:
    sys.meta_path.insert(0, _RecordingFinder())
    try:
        from meds_hw.rtlil import to_rtlil

        factory, arguments, options = pickle.loads(Path(CALL).read_bytes())
        text = to_rtlil(resolve_name(factory)(*arguments, **options))
        Path(RTLIL).write_text(text, encoding="utf-8")
        Path(SOURCES).write_text(json.dumps(_sources))
    except (OSError, MemoryError) as error:  # The machine's fault, so a traceback would not help.
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
