"""From Amaranth to RTLIL, the text that Yosys reads."""

import gc
from typing import Any

from amaranth.back import rtlil  # pyright: ignore[reportAttributeAccessIssue]


def to_rtlil(design: Any, **options: Any) -> str:
    """Like `amaranth.back.rtlil.convert`, but with no source paths, and several times as fast.

    Amaranth makes millions of objects that live to the end, which the garbage collector would
    search again and again.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        return rtlil.convert(design, emit_src=False, **options)
    finally:
        if collecting:
            gc.enable()
