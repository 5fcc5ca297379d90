"""The blocks on a bench, and the ways to abstract them. `Bench` adds the properties."""

from contextlib import ExitStack
from unittest.mock import patch

from amaranth import ClockDomain, Elaboratable, Fragment, Module, ResetInserter, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl._ast import SignalSet
from amaranth.lib.wiring import In, Out

from formal import fragments
from formal.inside import Inside


class Design:
    """A module `m` with blocks in it, of which parts and signals can be left to the solver."""

    def __init__(self) -> None:
        self.m = Module()
        self.m.domains.sync = domain = ClockDomain()
        self.script = []
        """Yosys commands to run on the design before it is flattened."""
        self._free = [domain.clk]  # Those that nothing drives become the design's inputs.
        self._roots = []  # The fragment of each block that was added.
        self._blocks = []  # Those blocks, and their parts at any depth.
        self._replaced = []  # The parts and signals that no longer do what they were built to.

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
            fragment = Fragment.get(block if reset is None else ResetInserter(reset)(block), None)
        self.m.submodules[name] = fragment
        self._roots.append(fragment)
        self._blocks += fragments.blocks_in(fragment, Elaboratable)
        self._set_free(block, In)
        if any_state:
            self.script.append(f"setattr -unset init top.{name}/w:* top.{name}.*/w:*")
        return Inside(block)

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

    def rtlil(self) -> str:
        """The design, without source locations, so that it is the same wherever the code is."""
        ports = [port for port in SignalSet(self._free) if len(port)]
        return rtlil.convert(self.m, ports=ports, emit_src=False)

    def _fragments(self) -> list:
        return [fragment for root in self._roots for fragment in fragments.walk(root)]

    def _fragment_of(self, part):
        for fragment in self._fragments():
            if fragments.made_from(fragment, part.block):
                return fragment
        raise ValueError(f"this {type(part.block).__name__} is not on the bench, or is removed")

    def _set_free(self, block, flow) -> None:
        for _, member, value in block.signature.flatten(block):
            if member.flow == flow and isinstance(Value.cast(value), Signal):
                self._free.append(Value.cast(value))
