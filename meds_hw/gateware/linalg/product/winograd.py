"""The datapath of the product array."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.lane import Lane, fabric, lane_signature
from meds_hw.gateware.linalg.product.memory import Queue, lut_memory
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


def step_layout(geometry: ProductGeometry) -> data.StructLayout:
    """One step of a strip. `zero` marks the strip of zeros, `slot` one of the two matrices Y.

    `block` comes with each of the strip's n/2 blocks, and `last_block` with the last of them.
    """
    flags = dict.fromkeys(["first", "last", "block", "last_block", "zero", "slot"], 1)
    return data.StructLayout({"index": range(geometry.steps)} | flags)


class Accumulator(wiring.Component):
    """In one DSP: `LATENCY` cycles later, `o` is x₀·x₁, plus its last value if `more`."""

    LATENCY = 3

    x: Any
    more: Signal
    o: Signal

    def __init__(self, geometry: ProductGeometry) -> None:
        super().__init__(
            {"x": In(geometry.field.pair), "more": In(1), "o": Out(geometry.sum_width)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        product = delayed(m, delayed(m, self.x[0]) * delayed(m, self.x[1]))
        total = Signal.like(self.o, reset_less=True)
        # Yosys miscompiles this for a DSP unless the sum is what the multiplexer gives for 0.
        m.d.sync += total.eq(Mux(delayed(m, ~self.more, 2), 0, total) + product)
        m.d.comb += self.o.eq(total)
        return m


class Winograd(wiring.Component):
    """Dot products by Winograd's identity, which halves the multiplications:

        x·y = Σ (x₂ₖ + y₂ₖ₊₁)(x₂ₖ₊₁ + y₂ₖ) − ξ(x) − η(y),  ξ(x) = Σ x₂ₖ·x₂ₖ₊₁,  η(y) = Σ y₂ₖ·y₂ₖ₊₁

    A chain of lanes forms the first sum. Accumulators on the bus form ξ, which waits in a queue.
    η is what the chain gives for a strip of zeros, which must come first with each Y. Whatever the
    unused lanes add is part of it, and cancels.

    Nothing stalls. `step` and `operand` count while `valid`. `latency` cycles later, `result` is
    that step's block, with `done` and `done_step`; the zero strip gives none.
    """

    n: Signal
    prime: Signal
    scrub: Any
    write: Any
    valid: Signal
    step: Any
    operand: Any
    done: Signal
    done_step: Any
    result: Any

    def __init__(self, geometry: ProductGeometry) -> None:
        self._geometry = geometry
        self.reducers = [
            Reducer(geometry.field, geometry.sum_width, geometry.largest_sum)
            for _ in range(geometry.parallelism)
        ]
        # From `step`: a register, the lanes, a register; then two subtractions.
        self._summed = 1 + Lane.SKEW * (geometry.lanes - 1) + Lane.LATENCY + 1
        self.latency = self._summed + 2 + self.reducers[0].latency
        super().__init__(
            {
                "n": In(range(geometry.max_n + 1)),
                "prime": In(geometry.field.index),
                "scrub": In(SCRUB),
                "write": In(lane_signature(geometry).members["write"].shape),
                "valid": In(1),
                "step": In(step_layout(geometry)),
                "operand": In(geometry.operand),
                "done": Out(1),
                "done_step": Out(step_layout(geometry)),
                "result": Out(geometry.result),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry = self._geometry
        width, left = geometry.sum_width, geometry.side is Side.LEFT

        # What entered so many cycles ago. A reset drops the steps under way.
        valid = Signal(self.latency + 1)
        past = Signal(self.latency)
        m.d.comb += valid.eq(Cat(self.valid, past))
        m.d.sync += past.eq(valid)
        steps = [self.step]
        for _ in range(self.latency):
            steps.append(delayed(m, steps[-1]))

        block = Signal(geometry.neighbours)
        for fibre in range(geometry.fibres):
            for k in range(2):
                entry = self.operand[k][fibre] if left else self.operand[fibre][k]
                m.d.comb += block[fibre][k].eq(entry)
        used = self.valid & self.step.block & ~self.step.zero
        bus = fabric(m, geometry.neighbours(Mux(used, Value.cast(block), 0)), "bus")

        sums = self._chain(m, bus)
        xi = self._xi(m, bus, valid, steps)
        eta = self._eta(m, sums[0], valid[self._summed], steps[self._summed])

        prime = self.prime
        for number, reducer in enumerate(self.reducers):
            prime = delayed(m, prime)  # A chain, as synthesis would merge copies side by side.
            m.submodules[f"reducer{number}"] = reducer
            fibre, output = divmod(number, geometry.outputs)
            less_xi = delayed(m, (sums[fibre][output] - xi[fibre])[:width])
            entry = self.result[output][fibre] if left else self.result[fibre][output]
            m.d.comb += [
                reducer.prime.eq(prime),
                reducer.i.eq(delayed(m, (less_xi - eta[output])[:width])),
                entry.eq(reducer.o),
            ]
        m.d.sync += self.done.eq(valid[-2] & ~steps[-2].zero)
        m.d.comb += self.done_step.eq(steps[-1])
        expose(self, valids=valid, steps=steps)
        return m

    def _chain(self, m: Module, bus: Any) -> Any:
        """Add the lanes, and give their sums from a register."""
        n, step = delayed(m, self.n), self.step
        lanes = [Lane(self._geometry, index) for index in range(self._geometry.lanes)]
        head, starts = lanes[0].i, self.valid & step.first
        m.d.comb += [
            head.write.eq(self.write),
            head.bus.eq(bus),
            head.control.load.eq(delayed(m, starts)),
            head.control.clear.eq(delayed(m, (starts & step.zero) | self.scrub.active)),
            head.control.address.eq(delayed(m, Cat(step.index, step.slot))),
        ]
        for index, lane in enumerate(lanes):
            m.submodules[f"lane{index}"] = lane
            m.d.comb += lane.n.eq(n)
            if index:
                wiring.connect(m, lanes[index - 1].o, lane.i)
                m.d.comb += lane.partial.eq(lanes[index - 1].sums)
        expose(self, lanes=lanes)
        return delayed(m, lanes[-1].sums)

    def _xi(self, m: Module, bus: Any, valid: Signal, steps: list[Any]) -> Any:
        """ξ of each fibre, a cycle after the chain's sums for that fibre's strip."""
        geometry, width, summed = self._geometry, self._geometry.sum_width, self._summed
        m.submodules.xi_queue = xi_queue = Queue(
            data.ArrayLayout(width, geometry.fibres), depth=summed // 2
        )
        share_scrub(m, self.scrub, xi_queue)
        for fibre in range(geometry.fibres):
            m.submodules[f"xi{fibre}"] = accumulator = Accumulator(geometry)
            m.d.comb += [
                accumulator.x.eq(bus[fibre]),
                accumulator.more.eq(valid[1] & ~steps[1].first),
                xi_queue.data[fibre].eq(accumulator.o),
            ]
        ready = 1 + Accumulator.LATENCY
        m.d.comb += [
            xi_queue.push.eq(valid[ready] & steps[ready].last_block),
            xi_queue.pop.eq(valid[summed - 1] & steps[summed - 1].last),
        ]
        expose(self, xi_queue=xi_queue, xi_pushed=ready, xi_popped=summed - 1)
        return delayed(m, xi_queue.head)

    def _eta(self, m: Module, sums: Any, valid: Value, step: Any) -> Any:
        """Keep the `sums` of the zero strip, and give those of this `step` a cycle later."""
        scrub, index = self.scrub, step.index
        stored = lut_memory(
            m,
            "eta",
            en=delayed(m, (valid & step.zero) | scrub.active),
            addr=delayed(m, Mux(scrub.active, scrub.address, index)[: len(index)]),
            data=delayed(m, Mux(scrub.active, 0, Value.cast(sums))),
            read=index,
        )
        return delayed(m, sums.shape()(stored.data))
