"""What the algebra's tasks are written with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.program.sequencer import Program
from meds_hw.gateware.sdith.algebra.datapath import JobRunner
from meds_hw.gateware.sdith.algebra.geometry import Geometry
from meds_hw.gateware.sdith.algebra.jobs import Columns
from meds_hw.schemes.sdith.conventions import PRIME_ORDER
from meds_hw.schemes.sdith.sets import MAX_DEPTH, SdithSet


class Script:
    """A `Program` that gives jobs to a `JobRunner`, and the counters of its loops.

    `number` counts rounds or halves, and `block` counts anything else. Both are zero outside their
    loops. Values that follow them may lag a cycle, which the jump at a loop's end makes up for.
    """

    def __init__(self, m: Module, geometry: Geometry, select: Value, datapath: JobRunner) -> None:
        self.m, self.geometry, self.datapath, self.program = m, geometry, datapath, Program()
        sets = geometry.sets
        self.number = Signal(range(max(2, *map(geometry.rounds, sets))))
        longest = max(max(params.n, params.m - params.k) for params in sets)
        self.block = Signal(range(max(MAX_DEPTH, geometry.blocks(longest))))
        self._continues = {id(each): each.any() for each in (self.number, self.block)}

        self.of_set = Constants(m, sets, select)
        m.submodules.numbered = numbered = Module()
        cases = [(params, number) for params in sets for number in range(1 << len(self.number))]
        self._of_case = Constants(numbered, cases, Cat(self.number, select))
        self.minus_one = self.of_set(lambda params: PRIME_ORDER - 1 if params.is_prime else 1)
        self.is_last_half = self.of_half(lambda params, half: half == params.d - 1)

    def of_half(self, quantity: Callable[[SdithSet, int], int]) -> Value:
        """Its value for the set and the half, in a loop over halves."""
        return self._of_case(lambda case: int(quantity(case[0], case[1] % case[0].d)))

    def of_round(self, quantity: Callable[[SdithSet, int, int], int]) -> Value:
        """Its value for the set, the half and the group, in a loop over rounds."""

        def of_case(case: tuple[SdithSet, int]) -> int:
            params, number = case
            half, group = divmod(number, self.geometry.groups(params))
            return int(quantity(params, half % params.d, group))

        return self._of_case(of_case)

    def is_last_block(self, count: Callable[[SdithSet], int]) -> Value:
        return delayed(self.m, self.block == self.of_set(lambda params: count(params) - 1))

    @contextmanager
    def each(self, counter: Signal, is_last: Value) -> Iterator[None]:
        again = self.program.here()
        yield
        self.program.do(counter.eq(Mux(is_last, 0, counter + 1)))
        self.program.jump(again, when=self._continues[id(counter)])

    def run(self, count: Any = 1, **fields: Any) -> None:
        """Give a job. Naming the register `b`, `c` or `d` is enough to have it used."""
        flags = {"b": "reads_b", "c": "reads_c", "d": "writes"}
        implied = {flag: 1 for name, flag in flags.items() if name in fields}
        self.program.issue(self.datapath.job, count=count, **implied | fields)

    def line_up(self, count: Any, scalar: Any = 1, **fields: Any) -> None:
        """Add `count` bytes of each row, times `scalar`, to its first sums."""
        self.run(count, columns=Columns.UNITS, scalar=scalar, **fields)

    def seek(self, offset: Any, count: Any = 0) -> None:
        """Write party words from `offset` on, and take `count` of them from the port."""
        self.program.issue(self.datapath.parties.job, offset=offset, count=count)
