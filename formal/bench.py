"""A test bench for proofs: blocks, and named properties about them."""

import re
import sys
from contextlib import ExitStack
from unittest.mock import patch

from amaranth import ClockDomain, Elaboratable, Instance, Module, Mux, ResetInserter, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl._ast import AnyConst, SignalSet
from amaranth.lib.wiring import In, Out

from formal import fragments
from formal.by_name import Inside, elaborated
from formal.premises import Premises, premises


def _place_of(condition) -> str:
    """The line that has called the bench or, in the same file, the one that builds `condition`."""
    frame = sys._getframe()
    while frame.f_code.co_filename == __file__ and frame.f_back:
        frame = frame.f_back
    file, line = Value.cast(condition).src_loc or (None, None)
    caller = frame.f_code.co_filename
    return f"{caller}:{line if file == caller else frame.f_lineno}"


class Bench:
    """Add logic to `m`. A property stated under `with m.If(...)` applies only there.
    `past`, `latest`, `since` and `count` follow every cycle, wherever they are called.

    Time starts in the blocks' initial state. An input that the bench does not drive takes any
    value in every cycle.
    """

    def __init__(self) -> None:
        self.m = Module()
        self.m.domains.sync = self._domain = ClockDomain()
        self.m.submodules.always = self._always = Module()  # out of the reach of `m.If`
        self.assertions = {}
        """Where each is stated, as `file:line`, by its name."""
        self.covers = []
        self.script = []
        """Yosys commands to run on the design before it is flattened."""
        self._free, self._names = [self._domain.clk], set()
        self._designs, self._blocks = [], []
        self._assumptions, self._replaced = [], []

    def add(self, block, *, name="dut", reset=None, any_state=False, hollow=()) -> Inside:
        """Add a block, which `reset` resets. With `any_state` its registers start at any value.

        Parts of the classes in `hollow` are left empty. Their outputs are then like inputs.
        """

        def leave_empty(part, platform):
            self._set_free(part, Out)
            self._replaced.append(part)
            return Module()

        with ExitStack() as stack:
            for kind in hollow:
                stack.enter_context(patch.object(kind, "elaborate", leave_empty))
            fragment = elaborated(block if reset is None else ResetInserter(reset)(block))
        self.m.submodules[name] = fragment
        self._designs.append(fragment)
        self._blocks += fragments.blocks_in(fragment, Elaboratable)
        self._set_free(block, In)
        if any_state:
            self.script.append(f"setattr -unset init top.{name}/w:* top.{name}.*/w:*")
        return Inside(fragment, self._free)

    def word(self, memory, address) -> Signal:
        """What an exposed `Memory` holds at `address` in this cycle."""
        return fragments.read_word(self._fragment_of(memory), address)

    def cut(self, probe):
        """Disconnect a signal, and give it. It takes any value unless the bench drives it."""
        signal = Value.cast(probe)
        for fragment in self._fragments():
            if signal in fragments.driven(fragment):
                fragments.disconnect(fragment, signal)
        self._free.append(signal)
        self._replaced.append(signal)
        return probe

    def force(self, register, value, *, when) -> None:
        """Let a block's register take `value` after the cycles in which `when` holds."""
        signal = Value.cast(register)
        for fragment in self._fragments():
            if fragments.has_register(fragment, signal):
                self._replaced.append(signal)
                return fragments.overrule(fragment, register.eq(value), when)
        raise ValueError(f"{signal.name} is not a register of a block on this bench")

    def remove(self, part):
        """Take an exposed part out, and give its component. All that it drove is as if `cut`."""
        removed = self._fragment_of(part)
        for fragment in fragments.walk(removed):
            self._free.extend(fragments.driven(fragment))
        for parent in self._fragments():
            parent.subfragments = [sub for sub in parent.subfragments if sub[0] is not removed]
        self._replaced.append(part.block)
        return part.block

    def any(self, shape, name="any"):
        """A new value in every cycle."""
        signal = Signal(shape, name=name)
        self._free.append(Value.cast(signal))
        return signal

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

    def rtlil(self) -> str:
        """The design, without source locations, so that it is the same wherever the code is."""
        ports = [port for port in SignalSet(self._free) if len(port)]
        return rtlil.convert(self.m, ports=ports, emit_src=False)

    def _fragments(self) -> list:
        return [fragment for design in self._designs for fragment in fragments.walk(design)]

    def _fragment_of(self, part):
        for fragment in self._fragments():
            if fragments.made_from(fragment, part.block):
                return fragment
        raise ValueError(f"this {type(part.block).__name__} is not on the bench, or is removed")

    def _set_free(self, block, flow) -> None:
        for _, member, value in block.signature.flatten(block):
            if member.flow == flow and isinstance(Value.cast(value), Signal):
                self._free.append(Value.cast(value))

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
