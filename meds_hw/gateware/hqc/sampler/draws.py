"""From words to draws: numbers below n, which may still repeat."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.widths import WORD
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.hqc.sampler.arithmetic import Remainder, Scaler
from meds_hw.gateware.hqc.sampler.cutter import CandidateCutter
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants

KEY_VECTORS, NOISE_VECTORS = 2, 3


def draw_layout(max_length: int) -> data.StructLayout:
    """Only a `usable` draw's value counts. A `late` one comes after all that were planned."""
    return data.StructLayout({"value": range(max_length), "usable": 1, "late": 1})


class Draws(wiring.Component):
    """Gives a draw on `o` for each candidate in `i`, from its reset on.

    It reads the planned candidates: those of three noise vectors if `noise`, or else those of two
    key vectors and `spares` more. Blank draws follow without end, to push the last real ones
    through the blocks behind. While `overtime` is high, it reads further candidates instead.

    `kinds` has the values of `noise` to build for, in order. All stands still while `o` stalls.
    """

    select: Signal
    noise: Signal
    overtime: Signal
    i: Any
    o: Any

    def __init__(self, sets: Sequence[Any], kinds: Sequence[bool], spares: int) -> None:
        self._sets, self._kinds, self._spares = sets, kinds, spares
        super().__init__(
            {
                "select": In(range(len(sets))),
                "noise": In(1),
                "overtime": In(1),
                "i": In(stream.Signature(WORD)),
                "o": Out(stream.Signature(draw_layout(max(each.n for each in sets)))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        top, m = Module(), Module()
        advance = Signal()
        top.d.comb += advance.eq(~self.o.valid | self.o.ready)
        top.submodules.pipeline = EnableInserter(advance)(m)

        m.submodules.cutter = cutter = CandidateCutter()
        wiring.connect(m, wiring.flipped(self.i), cutter.i)
        index, late = self._count(m, Constants(top, self._sets, self.select), cutter.cuts)
        reading = ~late | self.overtime
        m.d.comb += [cutter.noise.eq(self.noise), cutter.wanted.eq(advance & reading)]

        lengths, flags_by_kind = [each.n for each in self._sets], {}
        for noise in self._kinds:
            if noise:
                m.submodules.scaler = unit = Scaler(lengths, max(s.w_r for s in self._sets))
                m.d.comb += unit.index.eq(delayed(m, index, cutter.latency))
                candidate, fair = cutter.o.noise, 1
                expose(self, scaler=unit)
            else:
                m.submodules.remainder = unit = Remainder(lengths)
                candidate, fair = cutter.o.key, unit.fair
                expose(self, remainder=unit)
            m.d.comb += [unit.select.eq(self.select), unit.i.eq(candidate)]

            flags = [Signal(cutter.latency + unit.latency, name="flags") for _ in range(3)]
            for line, flag in zip(flags, (cutter.cuts | ~reading, reading, late), strict=True):
                m.d.sync += line.eq(Cat(flag, line))
            flags_by_kind[noise] = flags
            is_valid, is_real, is_late = (line[-1] for line in flags)
            with m.If(self.noise == noise if len(self._kinds) > 1 else 1):
                m.d.sync += [
                    self.o.valid.eq(is_valid),
                    self.o.payload.value.eq(unit.o),
                    self.o.payload.usable.eq(is_real & fair),
                    self.o.payload.late.eq(is_late),
                ]
        expose(self, cutter=cutter, advance=advance, flags=flags_by_kind)
        return top

    def _count(self, m: Module, constant: Constants, cuts: Value) -> tuple[Value, Value]:
        """The next candidate's index in its noise vector, and whether the planned ones are over."""
        limits = {
            False: lambda params: KEY_VECTORS * params.w + self._spares - 1,
            True: lambda params: params.w_r - 1,
        }
        first, last = (constant(limits[self._kinds[k]]) for k in (0, -1))
        index = Counter(m, cuts, Mux(self.noise, last, first), name="index")
        rounds, late = Signal(NOISE_VECTORS - 1), Signal()
        with m.If(index.carry):
            m.d.sync += [rounds.eq(Cat(1, rounds)), late.eq(late | ~self.noise | rounds[-1])]
        return index.value, late
