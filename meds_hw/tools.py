"""Running the external tools: Yosys and the C compiler from PyPI, and whatever is on the path."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from meds_hw import run_yosys
from meds_hw.cache import CACHE_VARIABLE, cache_directory, locked

YOSYS = (sys.executable, "-P", run_yosys.__file__)
ZIG = (sys.executable, "-m", "ziglang")
_LOG_LINES = 30
_LITTLE_SPACE = 300_000_000
"""What a first build needs, in bytes. Most of it is Yosys's machine code."""


class ToolError(RuntimeError):
    """A tool is missing or failed. The message ends with the last lines that it printed."""


def tool_environment() -> dict[str, str]:
    """This process's variables, with Yosys's and Zig's caches inside ours unless they are set."""
    root = cache_directory()
    caches = {"YOWASP_CACHE_DIR": str(root / "yosys"), "ZIG_GLOBAL_CACHE_DIR": str(root / "zig")}
    # Under `ulimit -v`, glibc's reservation for each thread would use the address space up.
    lean = {"MALLOC_ARENA_MAX": "2"} if run_yosys.address_space_limit() else {}
    return caches | lean | dict(os.environ)


def run_tool(
    name: str,
    command: Sequence[str | Path],
    directory: Path | None = None,
    *,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Run `command` in `directory`, and return all that it printed."""
    try:
        result = subprocess.run(
            command,
            cwd=directory,
            env=tool_environment() if environment is None else environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise ToolError(f"cannot run {name}: {error.strerror}") from error
    if result.returncode:
        log = "\n".join([*result.stdout.splitlines()[-_LOG_LINES:], *_shortages(directory)])
        raise ToolError(f"{name} failed with exit status {result.returncode}:\n{log}")
    return result.stdout


def _shortages(directory: Path | None) -> Iterator[str]:
    """What this machine is short of, since tools seldom say so clearly."""
    root = cache_directory()
    places = {root: f"Make room, or set {CACHE_VARIABLE} to move the cache."}
    if directory and not directory.is_relative_to(root):
        places[directory] = "Make room there."
    for place, advice in places.items():
        if place.is_dir() and (free := shutil.disk_usage(place).free) < _LITTLE_SPACE:
            yield f"The disk that holds {place} has only {free // 10**6} MB free. {advice}"
    if limit := run_yosys.address_space_limit():
        yield f"If memory ran out: `ulimit -v` allows each process only {limit // 10**6:,} MB."


@cache
def prepare_yosys() -> None:
    """Let Yosys compile itself to machine code, which its first run on a machine does.

    It writes that code in place, so two first runs at once could crash each other.
    """
    with locked("yosys"):
        run_tool("Yosys", [*YOSYS, "-V"])


def yosys(script: str, directory: Path) -> str:
    """Run a Yosys script in `directory`, and return its warnings.

    Yosys runs as WebAssembly with a /tmp of its own, so name files relative to `directory`.
    """
    prepare_yosys()
    (directory / "script.ys").write_text(script, encoding="utf-8")
    warnings = run_tool("Yosys", [*YOSYS, "-q", "script.ys"], directory)
    if not shutil.disk_usage(directory).free:  # Yosys cuts its files short without a word.
        raise ToolError(f"Yosys has filled the disk that holds {directory}")
    return warnings
