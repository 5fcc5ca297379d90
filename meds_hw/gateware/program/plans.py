"""Jobs that are named by a number, with their many sizes in a table."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, memory

Plan = Mapping[str, int]


def plan_table(
    m: Module, plans: Sequence[Sequence[Plan]], job: Value, index: Value, loads: Value
) -> Any:
    """A register that takes `plans[job][index]` in the cycles with `loads` high.

    It has a field for each key of the plans. Synthesis drops the bits that are the same in all.
    """
    every = [plan for by_set in plans for plan in by_set]
    widths = {
        key: Const(reduce(or_, (int(plan[key]) for plan in every))).shape() for key in every[0]
    }
    layout, sets = data.StructLayout(widths), 1 << len(index)
    rows: list[Any] = [by_set[min(k, len(by_set) - 1)] for by_set in plans for k in range(sets)]
    m.submodules.plans = table = memory.Memory(
        shape=layout, depth=len(rows), init=rows, attrs={"rom_style": "logic"}
    )
    read, plan = table.read_port(domain="comb"), Signal(layout, init=rows[0])
    m.d.comb += read.addr.eq(Cat(index, job))
    with m.If(loads):
        m.d.sync += plan.eq(read.data)
    return plan
