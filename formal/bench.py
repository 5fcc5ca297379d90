"""A test bench for proofs: blocks, and named properties about them."""

import re
import sys

from amaranth import Instance, Module, Mux, Signal, Value
from amaranth.hdl._ast import AnyConst

from formal import fragments
from formal.design import Design
from formal.premises import Premises, premises


def _place_of(condition) -> str:
    """The line that has called the bench or, in the same file, the one that builds `condition`."""
    frame = sys._getframe()
    while frame.f_code.co_filename == __file__ and frame.f_back:
        frame = frame.f_back
    file, line = Value.cast(condition).src_loc or (None, None)
    caller = frame.f_code.co_filename
    return f"{caller}:{line if file == caller else frame.f_lineno}"


class Bench(Design):
    """Add logic to `m`. A property stated under `with m.If(...)` applies only there.
    `past`, `latest`, `since` and `count` follow every cycle, wherever they are called.

    Time starts in the blocks' initial state. An input that the bench does not drive takes any
    value in every cycle.
    """

    def __init__(self) -> None:
        super().__init__()
        self.m.submodules.always = self._always = Module()  # out of the reach of `m.If`
        self.assertions = {}
        """Where each is stated, as `file:line`, by its name."""
        self.covers = []
        self._assumptions, self._names = [], set()

    def constant(self, shape, name="constant"):
        """One value for all time: the proof holds for each. A `range` is kept to."""
        signal = Signal(shape, name=name)
        self._always.d.comb += Value.cast(signal).eq(AnyConst(len(Value.cast(signal))))
        if isinstance(shape, range) and len(shape) < 1 << len(signal):
            self.assume(f"{name} is from {shape[0]} to {shape[-1]}", signal.matches(*shape))
        return signal

    def past(self, value, cycles=1):
        """`value` so many cycles ago, and zero before time began."""
        for _ in range(cycles):
            register = Signal(Value.cast(value).shape(), name="past")
            self._always.d.sync += register.eq(value)
            value = register
        return value

    def history(self, value, cycles: int) -> list:
        """`value` now, and as it was in each of so many earlier cycles."""
        values = [value]
        for _ in range(cycles):
            values.append(self.past(values[-1]))
        return values

    def latest(self, value, when):
        """`value` as it was in the last earlier cycle with `when` high, or zero."""
        register = Signal(value.shape(), name="latest")
        with self._always.If(when):
            self._always.d.sync += Value.cast(register).eq(value)
        return register

    def since(self, start, end=0) -> Signal:
        """High from the cycle after `start` up to and including that of `end`, which wins a tie."""
        flag = Signal(name="since")
        self._always.d.sync += flag.eq((flag | start) & (Value.cast(end) == 0))
        return flag

    def count(self, step, limit: int, *, clear=0, name="count") -> Signal:
        """The earlier cycles with `step` high since the last with `clear`. It stops at `limit`."""
        count = Signal(range(limit + 1), name=name)
        self._always.d.sync += count.eq(
            Mux(clear, 0, count + (Value.cast(step).bool() & (count < limit)))
        )
        return count

    def check(self, name: str, condition) -> None:
        """Assert that `condition` holds in every cycle."""
        self._check(name, condition, _place_of(condition))

    def _check(self, name: str, condition, place: str) -> None:
        name = self._unique(name)
        self.assertions[name] = place
        flag = self._flag(name, condition, default=1)
        self._cell("assert", name, flag)
        # For the step of `split_induction`, which assumes that it held in all earlier cycles.
        self._cell("premise", f"given_{name}", self.past(flag))

    def invariants(self, facts) -> None:
        """Assert, for each (when, fact), what makes the other assertions inductive."""
        for index, (when, fact) in enumerate(facts):
            self._check(f"invariant {index}", (Value.cast(when) == 0) | fact, _place_of(fact))

    def assume(self, name: str, condition) -> None:
        """Consider only runs in which `condition` always holds.

        The manual lists `name`, so let it be a whole statement that reads well alone.
        """
        self.relies_on(name)
        name = self._unique(name)
        self._cell("assume", name, self._flag(name, condition, default=1))

    def relies_on(self, statement: str) -> None:
        """List an assumption that the bench makes by driving signals, as a part's model does."""
        self._assumptions.append(statement)

    def hint(self, condition) -> None:
        """Narrow the search for covers and planted bugs. A proof's assertions get no such help."""
        name = self._unique("hint")
        self._cell("hint", name, self._flag(name, condition, default=1))

    def cover(self, name: str, condition) -> None:
        """Require a run in which `condition` comes true."""
        name = self._unique(name)
        self.covers.append(name)
        flag = self._flag(name, condition, default=0)
        self._cell("cover", name, flag)
        self._cell("never", f"reach_{name}", ~flag)

    def check_within(self, name: str, waiting, cycles: int, *, counting=1) -> None:
        """Assert progress: `waiting` lasts no more than `cycles` cycles with `counting` high."""
        self.check(name, self._lasted(waiting, cycles, counting) <= cycles)

    def assume_within(self, name: str, waiting, cycles: int) -> None:
        """Assume fairness: `waiting` is high for no more than `cycles` cycles on end."""
        overdue = waiting & (self._lasted(waiting, cycles, 1) >= cycles)
        self.assume(f"{name} (within {cycles} cycles)", ~overdue)

    def premises(self) -> Premises:
        """All that the bench assumes, ties or replaces."""
        constants = fragments.constants(self.m)
        return premises(self._blocks, self._assumptions, constants, self._replaced)

    def _lasted(self, waiting, cycles, counting) -> Signal:
        return self.count(counting, cycles + 1, clear=Value.cast(waiting) == 0, name="lasted")

    def _unique(self, name: str) -> str:
        stem = name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        while name in self._names:
            name = f"{stem}_{len(self._names)}"
        self._names.add(name)
        return name

    def _flag(self, name: str, condition, *, default: int) -> Signal:
        condition = Value.cast(condition)
        if len(condition) != 1:
            raise ValueError(f"{name} is {len(condition)} bits wide; is a comparison missing?")
        flag = Signal(init=default, name=f"{name}__is")
        self.m.d.comb += flag.eq(condition)
        return flag

    def _cell(self, kind: str, name: str, flag) -> None:
        # Amaranth's own `Assert` has no name to report. The .sby script makes these cells real.
        self.m.submodules[name] = Instance(kind, i_A=flag, i_EN=1, a_keep=1)
