"""The control of the round pipeline."""

from collections.abc import Sequence
from math import ceil, log2
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.schemes.meds.sets import ParameterSet, ceil_log2

SLOTS = 4
"""How many rounds may be between being drawn and reaching the product stages."""

FRONT_TASKS = ("code", "row", "lead", "rank")
"""What starts a round: its code, A's first row and B go to `Lead`, and A to the rank check."""

BACK_TASKS = ("a", "b")
"""What ends its stay in a slot: A and B go to their product stages."""


def attempt_layout(sets: Sequence[ParameterSet]) -> data.StructLayout:
    """How often a round restarted, and how often it then redrew A and B.

    A matrix is singular less than once in q − 1, so these overflow less than once in 2¹²⁸.
    """
    most = ceil(128 / log2(min(params.q for params in sets) - 1))
    return data.StructLayout(dict.fromkeys(("restarts", "a_redraws", "b_redraws"), range(most + 1)))


class _Progress:
    """How many rounds got how far, and where the handling of a failure stands."""

    def __init__(self, commit: Any) -> None:
        self.drawn, self.committed = Signal.like(commit.round, name="drawn"), commit.round
        # These trail the others closely, so they count modulo 2·SLOTS.
        self.started = Signal(range(2 * SLOTS))
        self.checked = Signal(range(2 * SLOTS))
        self.loaded = Signal(range(2 * SLOTS))
        self.codes = Signal(data.ArrayLayout(len(commit.code), SLOTS))
        """The challenge of the round in each slot."""
        self.halted = Signal()
        """The oldest round has failed, so none is started."""
        self.redraw = Signal()
        """The rounds behind it have run out, and it is to be drawn again."""
        self.probing = Signal()
        """Its slot has, or is to get, B in the place of A."""


def _near(count: Value) -> Value:
    """A count modulo 2·SLOTS, which tells apart all that can be in flight together."""
    return count[: ceil_log2(2 * SLOTS)]


def slot_of(round_: Value) -> Value:
    return round_[: ceil_log2(SLOTS)]


class RoundScheduler(wiring.Component):
    """Leads rounds 0 … t−1 through drawing, checking and committing, while `run` is high.

    Round i lives in slot i mod `SLOTS`. Each stream here is an order, taken when it is carried out.

    `draw`: fill the slot with the round's A and B, as of `attempt`. With `probe`, put B in the
    place of A too. `code` is the round's challenge, read as a `draw` without `again` is taken.
    If it is not zero the matrices came from a signature, and a failed check sets `rejected`.

    `tasks`: one stream for each of `FRONT_TASKS` and `BACK_TASKS`, which names a slot and its code.

    `rank`, `block`: whether A, and the leading block, are singular, for each round started.

    `commit`: the round passed, so its T goes to the product stages. `forward` is high from then
    until the next `block` is taken: without it, an inverse is to be dropped.

    After a failure the rounds behind it are let run out, the round is drawn again, and all are
    started anew from their slots. A singular block may be due to B, so a probe of B comes first.
    """

    select: Signal
    run: Signal
    draw: Any
    code: Signal
    tasks: Any
    rank: Any
    block: Any
    commit: Any
    forward: Signal
    rejected: Signal
    done: Signal

    def __init__(self, sets: Sequence[ParameterSet]) -> None:
        self._sets = sets
        count = range(max(2 * SLOTS, *(params.t + 1 for params in sets)))
        code, attempt = range(max(params.s for params in sets)), attempt_layout(sets)
        draw = data.StructLayout({"round": count, "again": 1, "probe": 1, "attempt": attempt})
        task = stream.Signature(data.StructLayout({"slot": range(SLOTS), "code": code}))
        commit = data.StructLayout({"round": count, "code": code, "attempt": attempt})
        super().__init__(
            {
                "select": In(range(len(sets))),
                "run": In(1),
                "draw": Out(stream.Signature(draw)),
                "code": In(code),
                "tasks": Out(wiring.Signature(dict.fromkeys(FRONT_TASKS + BACK_TASKS, Out(task)))),
                "rank": In(stream.Signature(1)),
                "block": In(stream.Signature(1)),
                "commit": Out(stream.Signature(commit)),
                "forward": Out(1),
                "rejected": Out(1),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rounds = Constants(m, self._sets, self.select)(lambda params: params.t)
        at = _Progress(self.commit.payload)
        to_start = ~at.halted & (at.started != _near(at.drawn))
        to_load = at.loaded != _near(at.committed)
        starting = self._hand_out(m, FRONT_TASKS, at.started, to_start, at.codes)
        loading = self._hand_out(m, BACK_TASKS, at.loaded, to_load, at.codes)
        m.d.sync += self.done.eq((at.committed == rounds) & (at.loaded == _near(at.committed)))
        self._order_draws(m, at, rounds)
        self._take_verdicts(m, at, starting)
        expose(self, progress=at, starting=starting, loading=loading)
        return m

    def _hand_out(
        self, m: Module, names: Sequence[str], cursor: Signal, more: Value, codes: Any
    ) -> Signal:
        """Offer these tasks for each round that `cursor` passes. Gives whether any is open."""
        ports = [getattr(self.tasks, name) for name in names]
        open_ = Signal(name=f"{cursor.name}_open")
        code = Signal.like(self.code, name=f"{cursor.name}_code")
        for port in ports:
            m.d.comb += [port.payload.slot.eq(cursor), port.payload.code.eq(code)]
            with m.If(port.ready):
                m.d.sync += port.valid.eq(0)
        with m.If(~open_ & more):
            m.d.sync += [open_.eq(1), code.eq(codes[slot_of(cursor)])]
            m.d.sync += [port.valid.eq(1) for port in ports]
        with m.Elif(open_ & ~Cat(port.valid for port in ports).any()):
            m.d.sync += [open_.eq(0), cursor.eq(cursor + 1)]
        return open_

    def _order_draws(self, m: Module, at: _Progress, rounds: Value) -> None:
        """A failed round goes first, and then the next one that has a free slot."""
        draw, drawn = self.draw.payload, at.drawn
        with m.If(self.draw.valid):
            with m.If(self.draw.ready):
                m.d.sync += self.draw.valid.eq(0)
                with m.If(draw.again):
                    m.d.sync += at.redraw.eq(0)
                with m.Else():
                    m.d.sync += [drawn.eq(drawn + 1), at.codes[slot_of(drawn)].eq(self.code)]
        with m.Elif(at.redraw):
            m.d.sync += [self.draw.valid.eq(1), draw.round.eq(at.committed), draw.again.eq(1)]
            m.d.sync += [draw.probe.eq(at.probing), draw.attempt.eq(self.commit.payload.attempt)]
        with m.Else():
            room = _near(drawn - at.loaded) != SLOTS
            m.d.sync += [self.draw.valid.eq(self.run & room & (drawn != rounds)), draw.eq(0)]
            m.d.sync += draw.round.eq(drawn)

    def _take_verdicts(self, m: Module, at: _Progress, starting: Signal) -> None:
        """Commit the oldest round, or halt and have it drawn again."""
        commit, committed, halted, probing = (
            self.commit.payload,
            at.committed,
            at.halted,
            at.probing,
        )
        attempt, a_singular, block_singular = commit.attempt, Signal(), Signal()
        with m.FSM() as fsm:
            with m.State("wait"):
                m.d.sync += [
                    a_singular.eq(self.rank.payload),
                    block_singular.eq(self.block.payload),
                    commit.code.eq(at.codes[slot_of(committed)]),
                ]
                with m.If(self.rank.valid & self.block.valid):
                    m.next = "judge"
                with m.Elif(halted & ~starting & (at.checked == at.started)):
                    m.d.sync += at.redraw.eq(1)
                    m.next = "redraw"

            with m.State("judge"):
                failed = a_singular | block_singular
                m.d.sync += self.forward.eq(0)
                m.next = "take"
                with m.If(halted):
                    pass
                with m.Elif((commit.code != 0) | ~(failed | probing)):
                    m.d.sync += self.rejected.eq(self.rejected | failed)
                    m.next = "commit"
                with m.Else():
                    m.d.sync += [halted.eq(1), probing.eq(~probing & ~a_singular)]
                    with m.If(probing & a_singular):
                        m.d.sync += attempt.b_redraws.eq(attempt.b_redraws + 1)
                    with m.Elif(probing):
                        m.d.sync += [attempt.eq(0), attempt.restarts.eq(attempt.restarts + 1)]
                    with m.Elif(a_singular):
                        m.d.sync += attempt.a_redraws.eq(attempt.a_redraws + 1)

            with m.State("commit"):
                m.d.comb += self.commit.valid.eq(1)
                with m.If(self.commit.ready):
                    m.d.sync += [self.forward.eq(1), committed.eq(committed + 1), attempt.eq(0)]
                    m.next = "take"

            with m.State("take"):
                m.d.comb += [self.rank.ready.eq(1), self.block.ready.eq(1)]
                m.d.sync += at.checked.eq(at.checked + 1)
                m.next = "wait"

            with m.State("redraw"), m.If(~at.redraw):
                m.d.sync += [halted.eq(0), at.started.eq(committed), at.checked.eq(committed)]
                m.next = "wait"
        expose(self, fsm=fsm)
