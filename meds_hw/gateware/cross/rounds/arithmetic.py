"""What the committer and the responder both do to a group: raise g to it, and pack it."""

from collections.abc import Callable, Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from meds_hw.gateware.codec.slices import GROUP
from meds_hw.gateware.cross.shape import CrossShape
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select
from meds_hw.schemes.cross.sets import CrossSet


def power(m: Module, shape: CrossShape, problem: Value, exponent: Value) -> Signal:
    """g to that power, a cycle later. The tables are in logic, so no address depends on it.

    No power exceeds p − 4, so a product with an entry that a signer has not reduced still stays
    below p·(p − 1), as the field's units need.
    """
    tables = [
        select(exponent, [pow(each.g, x, each.p) for x in range(1 << each.z_bits)])
        for each in shape.problems
    ]
    return delayed(m, select(problem, tables))


def pack(
    m: Module,
    shape: CrossShape,
    constant: Constants,
    group: Any,
    pieces: Any,
    bits: Callable[[CrossSet], int],
    length: Callable[[CrossSet], int],
) -> None:
    """Give each group of the stream `group` as a piece, for vectors of `length` entries of `bits`.

    The padding bits of a vector's last byte are those of the lanes past its end.
    """

    def last_size(params: CrossSet) -> int:
        return -(-((length(params) - 1) % GROUP + 1) * bits(params) // 8)

    entries: Sequence[Value] = list(group.payload.entries)
    packed = [Cat(entry[: bits(each)] for entry in entries) for each in shape.problems]
    m.d.comb += [
        pieces.valid.eq(group.valid),
        pieces.payload.data.eq(select(constant(shape.problem_index), packed)),
        pieces.payload.size.eq(Mux(group.payload.last, constant(last_size), constant(bits))),
        group.ready.eq(pieces.ready),
    ]
