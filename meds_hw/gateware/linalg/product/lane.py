"""One lane of the systolic array: two terms of every dot product, in one DSP each."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.memory import lut_memory
from meds_hw.gateware.probes import expose


def fabric(m: Module, value: Any, name: str) -> Any:
    """`value` a cycle later, in a register that synthesis must not move into a DSP.

    That leaves only a wire in front of the DSP's own register, where timing is not analysed.
    """
    register = Signal(value.shape(), reset_less=True, name=name, attrs={"keep": 1})
    m.d.sync += register.eq(value)
    return register


def lane_signature(geometry: ProductGeometry) -> wiring.Signature:
    """What a lane takes from the one before it, and passes on to the next.

    write
        Stores `pair` of Y in the `banks` of one `lane`, or in everything if `all`.
    bus
        The blocks of a strip, one per clock.
    control
        Reads Y at `address`, once the lane has taken the block on the bus (`load`) or zeros
        (`clear`). It moves at half the speed of `write` and `bus`, so lane k meets block k.
    """
    address = range(2 << (geometry.steps - 1).bit_length())
    banks = geometry.outputs if geometry.side is Side.LEFT else 2
    write = {"lane": range(geometry.lanes), "banks": banks, "all": 1, "address": address}
    return wiring.Signature(
        {
            "write": Out(data.StructLayout(write | {"pair": geometry.field.pair})),
            "bus": Out(geometry.neighbours),
            "control": Out(data.StructLayout({"load": 1, "clear": 1, "address": address})),
        }
    )


class WinogradTerm(wiring.Component):
    """`o` = (x₀ + y₁)(x₁ + y₀) + `i`, in a DSP with all its registers and one adder of LUTs.

    `o` follows `x` and `y` by four cycles, and `i` by two. Without `chained`, `i` is not used.
    """

    x: Any
    y: Any
    i: Signal
    o: Signal

    def __init__(self, geometry: ProductGeometry, chained: bool) -> None:
        self._chained = chained
        pair, width = geometry.field.pair, geometry.sum_width
        super().__init__({"x": In(pair), "y": In(pair), "i": In(width), "o": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        x, y = self.x, self.y
        pre_added = delayed(m, delayed(m, x[1]) + delayed(m, y[0]))
        added = delayed(m, fabric(m, x[0] + y[1], "added"))
        total = delayed(m, pre_added * added)
        if self._chained:
            total += delayed(m, self.i)
        m.d.comb += self.o.eq(delayed(m, total[: len(self.o)]))
        return m


class Lane(wiring.Component):
    """Lane `index` holds entries 2·index and 2·index + 1 of every fibre of Y and of the strip.

    `sums[fibre][output]` is `partial[fibre][output]` plus this lane's term, `LATENCY` cycles after
    `i.control`. Lanes from n/2 up take no blocks, so they add a term of Y alone.
    """

    LATENCY = 5
    SKEW = 2
    """The cycles by which a lane works later than the one before it."""

    n: Signal
    i: Any
    o: Any
    partial: Any
    sums: Any

    def __init__(self, geometry: ProductGeometry, index: int) -> None:
        self._geometry, self._index = geometry, index
        sums = data.ArrayLayout(
            data.ArrayLayout(geometry.sum_width, geometry.outputs), geometry.fibres
        )
        link = lane_signature(geometry)
        super().__init__(
            {
                "n": In(range(geometry.max_n + 1)),
                "i": In(link),
                "o": Out(link),
                "partial": In(sums),
                "sums": Out(sums),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, write, control = self._geometry, self.i.write, self.i.control

        words = [
            lut_memory(
                m,
                f"bank{bank}",
                en=write.all | (chosen & (write.lane == self._index)),
                addr=write.address,
                data=write.pair,
                read=control.address,
            ).data
            for bank, chosen in enumerate(write.banks)
        ]
        y = [fabric(m, geometry.field.pair(word), f"y{bank}") for bank, word in enumerate(words)]

        x = Signal(geometry.neighbours, reset_less=True, attrs={"keep": 1})
        with m.If(control.clear):
            m.d.sync += Value.cast(x).eq(0)
        with m.Elif(control.load):
            m.d.sync += x.eq(self.i.bus)

        for fibre in range(geometry.fibres):
            for output in range(geometry.outputs):
                term = WinogradTerm(geometry, chained=self._index > 0)
                m.submodules[f"term{fibre * geometry.outputs + output}"] = term
                m.d.comb += [
                    term.x.eq(x[fibre]),
                    term.i.eq(self.partial[fibre][output]),
                    self.sums[fibre][output].eq(term.o),
                ]
                for k in range(2):
                    entry = y[output][k] if geometry.side is Side.LEFT else y[k][output]
                    m.d.comb += term.y[k].eq(entry)

        onward: Any = Signal(control.shape(), reset_less=True)
        m.d.sync += onward.eq(control)
        with m.If(delayed(m, self.n[1:] == self._index + 1)):  # The strip ends in this lane.
            m.d.sync += onward.load.eq(0)
        m.d.comb += [
            self.o.write.eq(delayed(m, write)),
            self.o.bus.eq(delayed(m, self.i.bus)),
            self.o.control.eq(delayed(m, onward)),
        ]
        expose(self, y=y)
        return m
