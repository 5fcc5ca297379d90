"""Which names an export can have. Yosys and the C compiler know which are taken."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from meds_hw.export import verilog
from meds_hw.tools import ZIG, ToolError, run_tool

DEFAULT = "meds"
_MAX_LENGTH = 48

_LIBRARY = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign
    stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar
    wchar wctype fcntl pthread semaphore sys/mman unistd
""".split()
"""The headers of standard C, and those of POSIX that a program near a device is likely to use."""

_ICARUS_KEYWORDS = ("bool", "wone", "wreal")
"""Beyond the standards, in the simulator of the `sim_icarus` target."""


def _unusable(top: str, reason: str) -> ValueError:
    return ValueError(f"{top[:_MAX_LENGTH]!r} cannot name the top module: {reason}")


def check_verilog(top: str) -> None:
    # A double underscore is kept for the inner modules, so that no two exports have one in common.
    if len(top) > _MAX_LENGTH or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", top):
        raise _unusable(
            top,
            f"use up to {_MAX_LENGTH} letters and digits, starting with a letter, with single"
            " underscores between them",
        )
    if top in _ICARUS_KEYWORDS or verilog.is_keyword(top):
        raise _unusable(top, "it is a keyword to Verilog's tools")


def check_c(top: str, sources: Mapping[str, str]) -> None:
    """Compile the C files together with the C library's headers, as a user's program would."""
    if top == DEFAULT:  # The tests compile this one, so a plain export needs no compiler.
        return
    with TemporaryDirectory(prefix="meds-hw-") as scratch:
        directory = Path(scratch)
        for folder in ("ip", "path"):
            (directory / folder).mkdir()
        for name, text in sources.items():
            (directory / "ip" / name).write_text(text, encoding="utf-8")
        # What the export's folder hides once it is on the include path, if case is ignored there.
        hidden = f"{top.lower()}.h"
        (directory / "path" / hidden).write_text(f"#error its header would hide <{hidden}>\n")
        program = [f"#include <{header}.h>\n" for header in _LIBRARY]
        program += [f'#include "ip/{name}"\n' for name in sources]
        (directory / "program.c").write_text("".join(program))
        # The target is fixed so that every machine accepts the same names.
        options = "-target x86_64-linux-gnu -std=gnu11 -Werror -Ipath -c program.c -o program.o"
        try:
            run_tool("Zig", [*ZIG, "cc", *options.split(), "-ferror-limit=1"], directory)
        except ToolError as error:
            if not (clash := re.search(r"\.[ch]:\d+:\d+: error: (.*)", str(error))):
                raise
            raise _unusable(top, f"in C it clashes with a name in use ({clash[1]})") from None
