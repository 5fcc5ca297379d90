"""The sampler as a whole."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.widths import WORD
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.hqc.sampler.arithmetic import LENGTH_BITS
from meds_hw.gateware.hqc.sampler.draws import KEY_VECTORS, NOISE_VECTORS, Draws
from meds_hw.gateware.hqc.sampler.history import LOOKAHEAD, History
from meds_hw.gateware.hqc.sampler.shuffle import Shuffle
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.gateware.streams import link
from meds_hw.schemes.hqc.conventions import SPARE_CANDIDATES

MAX_LENGTH = (1 << LENGTH_BITS) - 1


class PositionSampler(wiring.Component):
    """Draws the two key vectors or the three noise vectors from `i`, the words of an XOF.

    `sets` have the attributes `n`, `w` and `w_r`, and `select` picks one. Only the kinds that
    `keys` and `noise` ask for are built. If both are, the payload of `start` is 1 for noise.

    `o` is always ready, and gives a position at most every two cycles, with the number of its
    `vector` and whether it is that vector's `first`. `finished` counts the vectors whose last
    position has left, and is 0 from the cycle after `start`. `start.ready` returns with the last.
    A vector's positions are the scheme's, but those of a noise vector may come in another order.

    Noise vectors read exactly the words that hold their candidates, and no cycle depends on those.
    Key vectors read the words of 2w + `spares` candidates in one fixed pattern, and `finished` goes
    from 0 to 2 in a fixed cycle, but a dropped candidate leaves a gap on `o`. If the spares fall
    short, it reads on until both vectors are whole, and a few words further.
    """

    select: Signal
    start: Any
    i: Any
    o: Any
    finished: Signal
    scrub: Any

    def __init__(
        self,
        sets: Sequence[Any],
        keys: bool = True,
        noise: bool = True,
        *,
        spares: int = SPARE_CANDIDATES,
    ) -> None:
        if not sets or not (keys or noise):
            raise ValueError("a sampler needs a set, and a kind of vector to draw")
        if spares < 0:
            raise ValueError(f"the spare candidates cannot be {spares}")
        for each in sets:
            if not 2 <= min(each.w, each.w_r) <= max(each.w, each.w_r) <= each.n <= MAX_LENGTH:
                raise ValueError(
                    f"a sampler needs weights from 2 to n, and n up to {MAX_LENGTH}, "
                    f"not n = {each.n}, w = {each.w} and w_r = {each.w_r}"
                )
        self._sets, self._keys, self._noise, self._spares = sets, keys, noise, spares
        position = {"value": range(max(each.n for each in sets)), "vector": 2, "first": 1}
        super().__init__(
            {
                "select": In(range(len(sets))),
                "start": In(stream.Signature(1)),
                "i": In(stream.Signature(WORD)),
                "o": Out(stream.Signature(data.StructLayout(position))),
                "finished": Out(range(NOISE_VECTORS + 1)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        idle, asked = Signal(init=1), Signal()
        noise = asked if self._keys and self._noise else Const(self._noise, 1)
        kinds = [False] * self._keys + [True] * self._noise

        draws, history = Draws(self._sets, kinds, self._spares), self._history()
        m.submodules.draws = ResetInserter(idle)(draws)
        m.submodules.history = ResetInserter(idle)(history)
        link(m, self.i, draws.i, when=~idle)
        wiring.connect(m, draws.o, history.i)

        constant = Constants(m, self._sets, self.select)
        last_noise = constant(lambda params: params.w_r - 1)
        m.d.comb += [
            self.start.ready.eq(idle),
            draws.select.eq(self.select),
            draws.noise.eq(noise),
            history.repeats_count.eq(noise),
            history.last_index.eq(Mux(noise, last_noise, constant(lambda params: params.w - 1))),
            history.o.ready.eq(1),
        ]

        verdict, vector = history.o.payload, Signal.like(self.finished)
        whole = vector == Mux(noise, NOISE_VECTORS, KEY_VECTORS)
        gives = history.o.valid & (verdict.new | verdict.repeat & noise) & ~whole
        with m.If(gives & verdict.ends):
            m.d.sync += vector.eq(vector + 1)
        value = self._replace(m, history, history.o.valid & ~verdict.late & noise, last_noise)

        # What goes with a position waits for its replacement, and then for `o`.
        lag = Shuffle.latency if self._noise else 0
        giving, ending = Signal(lag + 1), Signal(lag + 1)
        is_late = history.o.valid & verdict.late
        m.d.sync += [
            giving.eq(Cat(gives, giving)),
            ending.eq(Cat(Mux(noise, gives & verdict.ends, is_late & whole), ending)),
        ]
        m.d.comb += [
            self.o.valid.eq(giving[-1]),
            self.o.payload.value.eq(delayed(m, value)),
            self.o.payload.vector.eq(delayed(m, vector, lag + 1)),
            self.o.payload.first.eq(delayed(m, verdict.index == 0, lag + 1)),
        ]

        with m.If(idle):
            m.d.sync += Cat(vector, draws.overtime, ending).eq(0)
            with m.If(self.start.valid):
                m.d.sync += [idle.eq(0), asked.eq(self.start.payload), self.finished.eq(0)]
        with m.Elif(ending[-1]):
            m.d.sync += self.finished.eq(Mux(noise, self.finished + 1, KEY_VECTORS))
            m.d.sync += idle.eq(~noise | (self.finished == NOISE_VECTORS - 1))
        with m.Elif(is_late & ~whole):
            m.d.sync += draws.overtime.eq(1)

        expose(self, draws=draws, history=history, vector=vector)
        return m

    def _history(self) -> History:
        """Large enough that a key vector can use all the spares, and no position goes round."""
        w = max(each.w for each in self._sets) if self._keys else 1
        w_r = max(each.w_r for each in self._sets) if self._noise else 1
        size = max(w_r, w + self._keys * self._spares + LOOKAHEAD, LOOKAHEAD + 2)
        return History(max(each.n for each in self._sets), max(w, w_r), size, w_r - 1)

    def _replace(self, m: Module, history: History, drawn: Value, last_index: Value) -> Value:
        """The value of `history`'s verdict, or its replacement if it is a repeat."""
        verdict = history.o.payload
        if not self._noise:
            return verdict.value
        shuffle = Shuffle(verdict.shape(), max(each.w_r for each in self._sets))
        m.submodules.shuffle = shuffle
        share_scrub(m, self.scrub, shuffle)
        m.d.comb += [
            shuffle.last_index.eq(last_index),
            shuffle.i.valid.eq(drawn),
            shuffle.i.payload.eq(verdict),
        ]
        expose(self, shuffle=shuffle)
        repeat, value = (delayed(m, v, shuffle.latency) for v in (verdict.repeat, verdict.value))
        return Mux(repeat, shuffle.replacement, value)
