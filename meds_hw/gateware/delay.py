"""Pipeline registers."""

from typing import Any

from amaranth import Module, Signal


def delayed(m: Module, value: Any, cycles: int = 1) -> Any:
    """`value` after `cycles` registers that have no reset and no enable."""
    for _ in range(cycles):
        register = Signal(value.shape(), reset_less=True, name="delayed")
        m.d.sync += register.eq(value)
        value = register
    return value
