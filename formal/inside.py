"""What a proof sees of a block: its ports, and the probes that it exposes.

A block names its probes as it elaborates, with `meds_hw.gateware.probes.expose`:

    expose(self, timer=timer, fsm=fsm, inbox=inbox, slots=slots, lanes=lanes)

`Bench.add` gives an `Inside`, on which they are attributes:

    dut = b.add(block)
    dut.timer                        # a signal, or any other value
    dut.fsm.ongoing("idle", "run")   # what `with m.FSM() as fsm` gave: see `Machine`
    dut.inbox.level                  # a part is an `Inside` too, with probes of its own
    dut.inbox.i.valid                # ports and other public attributes show through
    dut.lanes[0].sum                 # parts may come in lists, tuples and dictionaries
    dut.inbox.block                  # the component itself

The bench reads memories and changes the design, and takes the objects to do so:

    b.word(dut.slots, address)       # what a `Memory` holds
    b.cut(dut.timer)                 # disconnect a signal
    b.force(dut.timer, 7, when=...)  # overrule a register
    b.remove(dut.inbox)              # take a part out
"""

from amaranth import Elaboratable, Value
from amaranth.hdl._dsl import FSM
from amaranth.hdl._xfrm import TransformedElaboratable


class Machine:
    """A state machine that a block has exposed."""

    def __init__(self, fsm: FSM) -> None:
        self.state = fsm.state
        self.states = dict(fsm.encoding)
        """The code of each state, by its name."""

    def ongoing(self, *states: str) -> Value:
        """Whether the machine is in one of these states."""
        if unknown := [name for name in states if name not in self.states]:
            raise KeyError(f"no state is called {unknown[0]!r}; there are: {list(self.states)}")
        return self.state.matches(*(self.states[name] for name in states))

    @property
    def legal(self) -> Value:
        """Whether its register holds the code of a state. Induction often needs to know."""
        return self.ongoing(*self.states)


class Inside:
    """The probes of `block`, and then its public attributes, as attributes."""

    def __init__(self, block) -> None:
        while isinstance(block, TransformedElaboratable):  # By `ResetInserter` and the like.
            block = block._elaboratable_
        self.block = block
        if "block" in self._probes:
            raise ValueError(f"{type(block).__name__} must call its probe `block` something else")

    @property
    def _probes(self) -> dict:
        return vars(self.block.probes) if hasattr(self.block, "probes") else {}

    def __getattr__(self, name: str):
        if name in self._probes:
            return _seen(self._probes[name])
        if not name.startswith("_") and hasattr(self.block, name):
            return _seen(getattr(self.block, name))
        probes = ", ".join(sorted(self._probes)) or "none (a hollow part has none)"
        raise AttributeError(
            f"{type(self.block).__name__} has no probe or port {name!r}. Its probes: {probes}"
        )


def _seen(probe):
    """A probe as a proof sees it."""
    if isinstance(probe, FSM):
        return Machine(probe)
    if isinstance(probe, Elaboratable) or "probes" in getattr(probe, "__dict__", ()):
        return Inside(probe)
    if type(probe) in (list, tuple):
        return type(probe)(map(_seen, probe))
    if type(probe) is dict:
        return {key: _seen(value) for key, value in probe.items()}
    return probe
