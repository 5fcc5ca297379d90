"""From the rows of the lanes' hypercubes to the parties, a byte of a share at a time."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from meds_hw.gateware.counters import Tokens
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.bytewise import ByteSums
from meds_hw.gateware.linalg.hypercube import ASIDE_WORDS, Hypercube
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.protocol import WORD_BYTES, Feature
from meds_hw.schemes.sdith.conventions import PRIME_ORDER
from meds_hw.schemes.sdith.sets import MAX_DEPTH, SdithConfig

MERGE_JOB = data.StructLayout({"verifies": 1, "hidden": MAX_DEPTH, "buffer": 1})

PARTY_WORD = data.ArrayLayout(8, MAX_DEPTH + 1)
"""One byte of each dimension's party, and then that of the plain share."""

_SLOTS = 2 + MAX_DEPTH
"""A byte takes a cycle for the total, one for the last leaf, and one for each party."""

_STEP = data.StructLayout(
    {
        "last_leaf": 1,
        "party": 1,
        "side": 1,
        "restarts": 1,  # The next slot subtracts none of the bytes so far.
        "last": 1,
    }
)


def verifying(config: SdithConfig, asked: Value) -> Value:
    """A job's `verifies`, or a constant if the core cannot both sign and verify."""
    if Feature.SIGN | Feature.VERIFY in config.features:
        return asked
    return Const(Feature.VERIFY in config.features, 1)


class Merger(wiring.Component):
    """The `merge` of `Shares`, which describes the ports. `reads` go to the lanes' `cubes`.

    Each slot reads one byte, and subtracts the sum of those before it. After the total, that
    turns the key's byte into aux. In the rows from the top down, it gives the parties of side 0.
    With two lanes the rows are added first, and the last party is the even leaves' total.
    """

    select: Signal
    spoilt: Signal
    job: Any
    given: Any
    aux: Any
    parties: Any
    reads: Any

    def __init__(self, config: SdithConfig, cubes: Sequence[Hypercube]) -> None:
        self._config, self._latency = config, cubes[0].latency
        self._lane_bits = ceil_log2(len(cubes))
        super().__init__(
            {
                "select": In(range(len(config.sets))),
                "spoilt": Out(1),
                "job": In(stream.Signature(MERGE_JOB)),
                "given": In(stream.Signature(8)),
                "aux": Out(stream.Signature(8)),
                "parties": Out(stream.Signature(PARTY_WORD)),
                "reads": cubes[0].signature.members["read"].flip().array(len(cubes)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        constants = Constants(m, self._config.sets, self.select)
        job, idle = Signal(MERGE_JOB), Signal(init=1)
        verifies = verifying(self._config, job.verifies)
        room = Tokens(m, 2, name="room")  # One word is gathered while another is on offer.
        slot = Signal(_SLOTS)  # one-hot, and zero once all are done

        position, at_end, part = self._follow_share(m, constants, slot[-1])
        takes = Signal()
        m.d.comb += [
            takes.eq(part.witness | part.c & verifies),
            self.given.ready.eq(slot[1] & takes),
            self.job.ready.eq(idle),
            room.take.eq(slot[0] & room.any),
        ]
        moves = Signal()
        m.d.comb += moves.eq(~(slot[0] & ~room.any | self.given.ready & ~self.given.valid))
        with m.If(idle):
            m.d.sync += [job.eq(self.job.payload), idle.eq(~self.job.valid)]
            m.d.sync += slot[0].eq(self.job.valid)
        with m.Elif(~slot.any() & room.level.all()):
            m.d.sync += idle.eq(1)
        with m.Elif(moves):
            m.d.sync += slot.eq(Cat(slot[-1] & ~at_end, slot))

        # It stays for the ten cycles up to the next one, as `part` does.
        given = Signal(8)
        with m.If(self.given.ready & self.given.valid):
            m.d.sync += given.eq(self.given.payload)
        step = self._read(m, constants, job, slot, moves, position, part.points)
        step = delayed(m, step, self._latency)
        last_hidden = (job.hidden | constants(lambda params: 256 - params.leaves)).all()
        with m.If(step.last_leaf & takes & verifies & last_hidden & given.any()):
            m.d.sync += self.spoilt.eq(1)

        added = Mux(step.last_leaf & takes, given, 0)
        step, word, aux = self._compute(m, constants, step, added, ~verifies & part.witness)
        held_aux, has_aux = Signal(8), Signal()
        with m.If(step.last_leaf):
            m.d.sync += [held_aux.eq(Mux(verifies, given, aux)), has_aux.eq(takes)]
        self._offer(m, room, step.last, word, held_aux, has_aux)
        expose(self, slot=slot, room=room.level)
        return m

    def _follow_share(
        self, m: Module, constants: Constants, advance: Value
    ) -> tuple[Signal, Signal, Any]:
        """The position in the share, and a cycle later whether it is the last, and its part."""
        last = constants(lambda params: params.share_bytes - 1)
        position, at_end = Signal(len(last)), Signal()
        part: Any = Signal(data.StructLayout({"witness": 1, "points": 1, "c": 1}))
        m.d.sync += at_end.eq(position == last)
        with m.If(advance):
            m.d.sync += position.eq(Mux(at_end, 0, position + 1))
        with m.If(position == 0):
            m.d.sync += [part.witness.eq(1), part.c.eq(0)]
        with m.If(position == constants(lambda params: params.witness_bytes)):
            m.d.sync += part.witness.eq(0)
        with m.If(position == constants(lambda params: params.witness_bytes + params.gap)):
            m.d.sync += part.points.eq(1)
        with m.If(position == constants(lambda params: params.share_bytes - params.product_bytes)):
            m.d.sync += [part.points.eq(0), part.c.eq(1)]
        return position, at_end, part

    def _read(
        self,
        m: Module,
        constants: Constants,
        job: Any,
        slot: Signal,
        moves: Value,
        position: Value,
        in_points: Value,
    ) -> Any:
        """Ask the lanes for the slot's byte, and say what to do with it."""
        bit = Signal(range(MAX_DEPTH))  # of a leaf's index, for this slot's party
        point_byte = Signal(range(ASIDE_WORDS * WORD_BYTES))  # in the last leaf's a ‖ b
        step: Any = Signal(_STEP)
        with m.If(slot[1]):
            m.d.sync += [bit.eq(constants(lambda params: params.depth - 1))]
        with m.Else():
            m.d.sync += bit.eq(Mux(step.party, bit - 1, 0))
        with m.If(slot[-1]):
            m.d.sync += point_byte.eq(Mux(in_points, point_byte + 1, 0))

        in_rows = Signal()
        with m.If(slot[1] & moves | slot[-1]):
            m.d.sync += in_rows.eq(slot[1])
        names_lane = bit < self._lane_bits
        top = constants(lambda params: params.depth - self._lane_bits)
        for lane, read in enumerate(self.reads):
            has_last_leaf = lane == len(self.reads) - 1
            in_party = in_rows & ~(names_lane & (lane > 0))
            m.d.comb += [
                read.en.eq(moves & (slot[0] | slot[1] & in_points & has_last_leaf) | in_party),
                read.buffer.eq(job.buffer),
                read.aside.eq(slot[1]),
                read.row.eq(Mux(in_rows & ~names_lane, bit - self._lane_bits, top)),
                read.position.eq(Mux(slot[1] & has_last_leaf, point_byte, position)),
            ]
        m.d.comb += [
            step.last_leaf.eq(slot[1] & moves),
            step.party.eq(in_rows),
            step.side.eq(verifying(self._config, job.verifies) & ~job.hidden.bit_select(bit, 1)),
            step.restarts.eq(step.last_leaf | slot[-1] | in_rows & (bit == self._lane_bits)),
            step.last.eq(slot[-1]),
        ]
        return step

    def _compute(
        self, m: Module, constants: Constants, step: Any, given: Value, from_key: Value
    ) -> tuple[Any, Value, Value]:
        """Two cycles later: the step, the party word that it adds to, and its difference."""
        prime = PRIME_ORDER if any(params.is_prime for params in self._config.sets) else None
        sums = ByteSums(m, prime, constants(lambda params: int(params.is_prime)))
        first, *others = (read.byte for read in self.reads)
        # The lanes give zeros beside a byte that was given, so this reduces that too.
        byte = sums.add(others[0], first | given) if others else sums.reduced(first | given)
        byte, step = delayed(m, byte), delayed(m, step)

        before, whole = Signal(8), Signal(8)  # `whole` is the sum of all leaves.
        total = Signal(8)
        m.d.comb += total.eq(sums.add(byte, before))
        m.d.sync += before.eq(Mux(step.restarts, 0, total))
        with m.If(step.last_leaf):
            m.d.sync += whole.eq(Mux(from_key, byte, total))
        difference, step = delayed(m, sums.subtract(byte, before)), delayed(m, step)

        parties, plain = Signal(8 * MAX_DEPTH), Signal(8)
        party = Mux(step.side, sums.subtract(whole, difference), difference)
        with m.If(step.party):
            m.d.sync += parties.eq(Cat(parties[8:], party))
        with m.If(step.last_leaf):
            m.d.sync += plain.eq(whole)
        return step, Cat(parties, plain), difference

    def _offer(
        self, m: Module, room: Tokens, completes: Value, word: Value, aux: Value, has_aux: Value
    ) -> None:
        gathered, offered = Signal(), Signal()
        m.d.comb += room.put.eq(offered & ~self.parties.valid & ~self.aux.valid)
        for port in (self.parties, self.aux):
            with m.If(port.ready):
                m.d.sync += port.valid.eq(0)
        with m.If(room.put):
            m.d.sync += offered.eq(0)
        with m.If(gathered & ~offered):
            m.d.sync += [gathered.eq(0), offered.eq(1)]
            m.d.sync += [self.parties.payload.eq(word), self.parties.valid.eq(1)]
            m.d.sync += [self.aux.payload.eq(aux), self.aux.valid.eq(has_aux)]
        with m.If(completes):
            m.d.sync += gathered.eq(1)
        expose(self, gathered=gathered, offered=offered)
