"""Look-ups by name, for the proofs that do not use probes yet. See inside.py instead."""

import sys
from contextlib import suppress
from itertools import count

from amaranth import Const, Fragment, Signal, Value
from amaranth.hdl._ast import Assign, SignalSet, Switch, _StatementList
from amaranth.hdl._mem import MemoryInstance
from amaranth.lib import wiring

from formal import inside as probed


def elaborated(block) -> Fragment:
    """Elaborate, and leave on each component the local variables of its methods."""

    def keep_locals(frame, event, _):
        if event == "return" and frame.f_globals.get("__name__", "").startswith("meds_hw."):
            owner = frame.f_locals.get("self")
            if isinstance(owner, wiring.Component):
                vars(owner).setdefault("_locals", {}).update(frame.f_locals)

    previous = sys.getprofile()
    sys.setprofile(keep_locals)
    try:
        return Fragment.get(block, None)
    finally:
        sys.setprofile(previous)


def _driven(fragment) -> SignalSet:
    signals = SignalSet()
    for statements in fragment.statements.values():
        signals |= statements._lhs_signals()
    if isinstance(fragment, MemoryInstance):
        for port in fragment._read_ports:
            signals |= port._data._lhs_signals()
    return signals


def _without(statements, signal) -> _StatementList:
    kept = _StatementList()
    for statement in statements:
        if isinstance(statement, Switch):
            cases = [(keys, _without(body, signal), at) for keys, body, at in statement.cases]
            kept.append(Switch(statement.test, cases, src_loc=statement.src_loc))
        elif not isinstance(statement, Assign) or signal not in statement._lhs_signals():
            kept.append(statement)
        elif len(statement._lhs_signals()) > 1:
            raise ValueError(f"{signal.name} is assigned together with other signals")
    return kept


class Inside:
    """A block's signals by name: `inside["state"]`, or `inside["queue.head"]` in a submodule."""

    def __init__(self, fragment: Fragment, free: list) -> None:
        self._fragment, self._free = fragment, free

    def __getattribute__(self, name: str):
        """Probes come first, then the methods here, then ports."""
        if name.startswith("_") or name == "block":
            return super().__getattribute__(name)
        if hasattr(Inside, name) and not hasattr(getattr(self.block, "probes", None), name):
            return super().__getattribute__(name)
        found = getattr(probed.Inside(self.block), name)
        if isinstance(found, probed.Inside):
            for fragment, _, _ in self._fragment.subfragments:
                if (part := Inside(fragment, self._free)).block is found.block:
                    return part
        return found

    def part(self, path: str) -> "Inside":
        """The inside of a submodule."""
        fragment = self._fragment
        for name in filter(None, path.split(".")):
            fragment = fragment.find_subfragment(name)
        return Inside(fragment, self._free)

    def parts(self, prefix=""):
        """Every submodule at any depth, as (path, inside)."""
        for index, (fragment, name, _) in enumerate(self._fragment.subfragments):
            path, part = f"{prefix}{name or index}", Inside(fragment, self._free)
            yield path, part
            yield from part.parts(f"{path}.")

    @property
    def block(self):
        """The component that this was elaborated from, or None."""
        origins = self._fragment.origins or ()
        return next((origin for origin in origins if isinstance(origin, wiring.Component)), None)

    def __getitem__(self, path: str):
        """A local variable of the block's `elaborate`, or else a signal that it drives."""
        parent, _, name = path.rpartition(".")
        variables = getattr(self.part(parent).block, "_locals", {})
        if name in variables:
            return variables[name]
        signals = _driven(self.part(parent)._fragment)
        found = [signal for signal in signals if signal.name == name]
        if len(found) != 1:
            names = ", ".join(sorted({signal.name for signal in signals} | set(variables)))
            raise KeyError(f"{len(found)} signals are called {path!r}; there are: {names}")
        return found[0]

    def states(self, fsm="fsm") -> dict[str, int]:
        """The states of the module's `m.FSM()`, and their codes."""
        state, encoding = self[f"{fsm}_state"], {}
        with suppress(KeyError):
            for code in count():
                encoding[state.decoder(code).rpartition("/")[0]] = code
        return encoding

    def ongoing(self, *states: str, fsm="fsm") -> Value:
        """Whether the machine is in one of these states."""
        return self[f"{fsm}_state"].matches(*(self.states(fsm)[name] for name in states))

    def word(self, path: str, address) -> Signal:
        """What the `Memory` submodule at `path` holds at `address` in this cycle."""
        memory = self.part(path)._fragment
        data = Signal(memory._data.shape, name="word")
        bits = Value.cast(address) | Const(0, (memory._data.depth - 1).bit_length())
        address = bits[: (memory._data.depth - 1).bit_length()]
        memory.read_port(domain="comb", addr=address, data=data, en=Const(1), transparent_for=())
        return data

    def cut(self, target):
        """Disconnect a signal, or a name. It takes any value unless the bench drives it."""
        found = self[target] if isinstance(target, str) else target
        signal = Value.cast(found)
        for inside in [self, *(inside for _, inside in self.parts())]:
            if signal in _driven(inside._fragment):
                statements = inside._fragment.statements
                statements.update({key: _without(body, signal) for key, body in statements.items()})
        self._free.append(signal)
        return found

    def force(self, name: str, value, *, when) -> None:
        """Let a register take `value` after the cycles in which `when` holds."""
        statements = self.part(name.rpartition(".")[0])._fragment.statements
        statements["sync"].append(Switch(when, [(1, [self[name].eq(value)], None)]))

    def remove(self, path: str):
        """Empty a submodule, and give its component. All that it drove is then as if `cut`."""
        part = self.part(path)
        for inside in [part, *(inside for _, inside in part.parts())]:
            self._free.extend(_driven(inside._fragment))
        parent = self.part(path.rpartition(".")[0])._fragment
        parent.subfragments = [sub for sub in parent.subfragments if sub[0] is not part._fragment]
        return part.block
