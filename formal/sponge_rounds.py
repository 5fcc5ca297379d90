"""When a sponge's permutation must run, and what each round must add."""

from amaranth import Array, Cat, Mux, Signal, Value

from formal.streams import fires
from meds_hw.gateware.keccak.round import ROUND_CONSTANTS


class Rounds:
    """Each block goes in once, 24 rounds follow it, and 24 more each state that is read.

    `clear` starts over. So does a state that leaves while `last_state` is high; only a sponge with
    jobs has that.
    """

    def __init__(self, b, permutation, clear, last_state=None):
        self.b, self.permutation = b, permutation
        m, i, o, busy = b.m, permutation.i, permutation.o, permutation.busy
        over = Signal()
        self.absorbing = b.past(fires(i) & ~clear)
        self.started = b.since(self.absorbing, clear | over)
        self.absorbed = b.since(self.absorbing & b.past(i.last), clear | over)
        self.count = Signal(range(24), name="rounds")
        self.completes = busy & self.started & (self.count == 23)
        with m.If(clear | self.absorbing | self.completes):
            m.d.sync += self.count.eq(0)
        with m.Elif(busy):
            m.d.sync += self.count.eq(self.count + 1)
        self.showing = b.since(self.completes & self.absorbed, fires(o) | clear)

        # A sponge with jobs lets go of a state as soon as it knows that the state will be taken.
        leaving = Signal()
        self.released = b.past(leaving & ~clear)
        self.finished = self.completes & self.absorbed | self.showing & ~self.released
        if last_state is None:
            m.d.comb += leaving.eq(fires(o))
        else:
            m.d.comb += [leaving.eq(self.finished & o.ready), over.eq(leaving & last_state)]
            b.check("a released state leaves", ~(self.showing & self.released) | o.ready)
            b.check("invariant over", ~(self.showing & self.released) | (self.started ^ last_state))
            b.cover("a job enters as the last one leaves", fires(i) & fires(o))

    def check(self):
        b, permutation, i, busy = (
            self.b,
            self.permutation,
            self.permutation.i,
            self.permutation.busy,
        )
        absorbing, started, absorbed, count = (
            self.absorbing,
            self.started,
            self.absorbed,
            self.count,
        )
        waiting = ~started | ~absorbed & (count == 23)
        resting = self.showing | self.released
        b.check("it permutes exactly when due", busy == Mux(waiting, absorbing, ~resting))
        b.check("a block goes in only between permutations", ~absorbing | waiting)
        b.check("it shows only a finished state", permutation.o.valid == self.showing)
        due = ~absorbing & ~absorbed & (waiting | (count == 22))
        b.check("it takes a block in time", i.ready == due)

        constant = Mux(started, Value.cast(Array(ROUND_CONSTANTS)[count]), 0)
        for k, (addend, lane) in enumerate(zip(permutation.addend, i.lanes, strict=True)):
            expected = Mux(absorbing, b.past(lane), 0) ^ (0 if k else constant)
            b.check("a round adds its constant and any block", ~busy | (addend == expected))
        state, erase = Cat(permutation.state), permutation.erase
        b.check("it starts from zero", started | erase | (state == 0))
        b.check("it is erased only before it starts", ~erase | ~started & ~absorbing)
        b.check("it holds between rounds", b.past(busy | erase) | (state == b.past(state)))
        b.cover("a second block goes in", absorbing & started)

        upcoming = Mux(absorbing | self.completes, 0, Mux(started, count + busy, 24))
        squeezing = absorbed | absorbing & b.past(i.last)
        b.check("invariant round", (permutation.upcoming == upcoming) & (count < 24))
        b.check("invariant fresh", started | ~absorbed & (count == 0))
        b.check("invariant squeezing", permutation.squeezing == squeezing)
        b.check("invariant finished", permutation.finished == self.finished)
        b.check("invariant resting", ~resting | (count == 0) & ~absorbing & (absorbed | ~started))
        b.check("invariant shown", ~self.showing | absorbed | self.released)
