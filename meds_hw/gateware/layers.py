"""Logic whose division into LUTs is part of the design."""

from collections.abc import Sequence

from amaranth import Module, Signal, Value

KEEP_LAYERS = "setattr -mod -set keep_hierarchy 1 *_luts"
"""The Yosys command that keeps the layers apart. It must run before the design is flattened."""


def lut_layer(m: Module, name: str, values: Sequence[Value]) -> list[Signal]:
    """`values`, each bit a function of at most six bits, computed in a module of their own.

    Mapped alone, such a module takes one LUT a bit. Flattened into its surroundings it behaves
    the same, but the mapper often finds a division that takes far more.
    """
    m.submodules[f"{name}_luts"] = layer = Module()
    outputs = [Signal(len(value), name=f"{name}{index}") for index, value in enumerate(values)]
    layer.d.comb += [output.eq(value) for output, value in zip(outputs, values, strict=True)]
    return outputs
