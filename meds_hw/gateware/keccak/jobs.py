"""The bookkeeping that lets a sponge run one hash straight after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.keccak.modes import Mode
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select

OPEN_ENDED = 0
"""The `words` of a job whose output goes on until its reader stops it."""

MAX_UNREAD = 4
"""The jobs that a squeezer can hold: one in its buffer, and a word each of three more."""


@dataclass(frozen=True)
class Jobs:
    """What a sponge's jobs may ask for: 1 to `max_words` words or, if `open_ended`, no end."""

    max_words: int
    open_ended: bool = False

    def __post_init__(self) -> None:
        if self.max_words < 1:
            raise ValueError(f"a job gives at least 1 word, so max_words is not {self.max_words}")

    def layout(self, modes: Sequence[Mode]) -> data.StructLayout:
        """A job: the index of its mode, and how many words it wants."""
        return data.StructLayout({"mode": range(len(modes)), "words": range(self.max_words + 1)})


class JobTracker(wiring.Component):
    """Follows the two jobs that a sponge works on: one in its padder, and one in its permutation.

    `filling` is high, and `filling_mode` steady, from the cycle after a job is taken up to that of
    `filled`, in which its last block leaves the padder. `absorbs` is high as any block does.

    `squeezes` is high as a state leaves the permutation. `final` says whether that state is its
    job's last, and `last_lane` how far the job wants it. They settle in two cycles.

    `ends` is `stop`, but only once an open-ended job has put a word on offer. To tell that, it
    watches the sponge's output: `offers` is its `valid`, and `delivers` a `last` word's transfer.
    """

    clear: Signal
    job: Any
    filling: Signal
    filling_mode: Signal
    filled: Signal
    absorbs: Signal
    squeezes: Signal
    final: Signal
    last_lane: Signal
    offers: Signal
    delivers: Signal
    stop: Signal
    ends: Signal

    def __init__(self, modes: Sequence[Mode], jobs: Jobs) -> None:
        self._lanes, self._jobs = [mode.lanes for mode in modes], jobs
        inputs = ("clear", "filled", "absorbs", "squeezes", "offers", "delivers", "stop")
        super().__init__(
            {
                "job": In(stream.Signature(jobs.layout(modes))),
                **dict.fromkeys(inputs, In(1)),
                **dict.fromkeys(("filling", "final", "ends"), Out(1)),
                "filling_mode": Out(range(len(modes))),
                "last_lane": Out(range(max(self._lanes))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        asked, most = self.job.payload, self._jobs.max_words

        filling_words = Signal.like(asked.words)
        possible = (asked.words <= most) & ((asked.words != OPEN_ENDED) | self._jobs.open_ended)
        m.d.comb += self.job.ready.eq(~self.filling)
        with m.If(~self.filling):
            m.d.sync += [
                self.filling.eq(self.job.valid),
                self.filling_mode.eq(asked.mode),
                filling_words.eq(Mux(possible, asked.words, most)),
            ]
        with m.If(self.filled | self.clear):
            m.d.sync += self.filling.eq(0)

        # One job's final state may leave in the cycle in which the next job's first block enters.
        lanes = Signal(range(max(self._lanes) + 1))
        words_left = Signal.like(asked.words)
        endless = Signal()
        with m.If(self.absorbs):
            m.d.sync += [
                lanes.eq(select(self.filling_mode, self._lanes)),
                words_left.eq(filling_words),
                endless.eq((filling_words == OPEN_ENDED) & self._jobs.open_ended),
            ]
        with m.Elif(self.squeezes):
            m.d.sync += words_left.eq(words_left - lanes)
        m.d.sync += self.final.eq(~endless & (words_left <= lanes))
        m.d.comb += self.last_lane.eq(Mux(self.final, words_left, lanes) - 1)

        if self._jobs.open_ended:
            self._guard_stop(m, endless)
        expose(self, filling_words=filling_words, lanes=lanes, words_left=words_left)
        expose(self, endless=endless)
        return m

    def _guard_stop(self, m: Module, endless: Signal) -> None:
        """A word is the permuting job's own if all the jobs before that have been read."""
        unread = Signal(MAX_UNREAD)  # in unary: bit k is set if there are more than k
        finishes = self.squeezes & self.final
        with m.If(finishes & ~self.delivers):
            m.d.sync += unread.eq(unread << 1 | 1)
        with m.If(self.delivers & ~finishes):
            m.d.sync += unread.eq(unread >> 1)

        offered = Signal()
        stoppable = offered | self.offers & endless & ~unread[0]
        m.d.sync += offered.eq(stoppable & ~self.stop)
        m.d.comb += self.ends.eq(stoppable & self.stop)
        with m.If(self.clear):
            m.d.sync += [unread.eq(0), offered.eq(0)]
        expose(self, unread=unread, offered=offered)
