"""The key stream of AES-128 in counter mode."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.aes.opening import NUMBER_BITS, Opening, Preparation
from meds_hw.gateware.aes.round import CipherRound
from meds_hw.gateware.aes.schedule import STEPS, KeySchedule
from meds_hw.gateware.aes.steps import BLOCK, LAST_ROUND
from meds_hw.gateware.codec.widths import WORD
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

_WHOLE_ROUNDS = range(3, LAST_ROUND + 1)
_LAG = Opening.latency + 2 * len(_WHOLE_ROUNDS)
"""The cycles from a block's number to the queue."""

_START_WORDS = 2 * BLOCK // WORD


class CounterStream(wiring.Component):
    """AES(key, IV ⊕ 0), AES(key, IV ⊕ 1) and so on, at `blocks` blocks per clock, 1 or 2.

    A block's number is XORed, big-endian, into the IV's last two bytes. So a stream has 2^16
    blocks, and after them it repeats. Bytes fill all payloads from the least significant end.

    `start` is always ready, and takes four words, with or without pauses: the key and then the
    IV. The first withdraws `o` from the next cycle on, and drops the old stream. The new one is
    on offer `latency` cycles after the fourth. `o` may stall at any time: the cipher runs ahead
    into a queue of `depth` payloads, 32 or 64, and a reader who resumes never has to wait.
    `o.payload` is a register, and `o.valid` the AND of two.

    It takes 32 BRAM36 for each block per clock. Its registers flush in 64 cycles of reset.
    """

    latency = 62

    start: Any
    o: Any
    scrub: Any

    def __init__(self, blocks: int, depth: int = 64) -> None:
        if blocks not in (1, 2):
            raise ValueError(f"a counter stream gives 1 or 2 blocks per clock, not {blocks}")
        if depth not in (32, 64):
            raise ValueError(f"a counter stream queues 32 or 64 payloads, not {depth}")
        self._blocks, self._depth = blocks, depth
        super().__init__(
            {
                "start": In(stream.Signature(WORD)),
                "o": Out(stream.Signature(BLOCK * blocks)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.schedule = schedule = KeySchedule(_WHOLE_ROUNDS.start)
        m.submodules.opening = opening = Opening(self._blocks)
        running = self._prepare(m, schedule, opening)

        queue = Fifo(BLOCK * self._blocks, self._depth)
        m.submodules.queue = ResetInserter(~running)(queue)
        number, under_way = Signal(range((1 << NUMBER_BITS) // self._blocks)), Signal(_LAG)
        # A payload books its slot as it is begun. The queue's own `room` would take all stages to
        # be in use, and so leave a gap after each stall.
        booked, left = Signal(range(self._depth + 1)), Signal()
        issue = running & ~booked[-1]
        m.d.sync += [
            under_way.eq(Cat(issue, under_way)),
            left.eq(self.o.valid & self.o.ready),
            booked.eq(booked + issue - left),
        ]
        with m.If(issue):
            m.d.sync += number.eq(number + 1)
        with m.If(~running):
            m.d.sync += [number.eq(0), under_way.eq(0), booked.eq(0)]

        # Between payloads the queue is given zeros: in a scrub, from its third cycle on.
        blocks = self._whole_rounds(m, schedule, opening)
        share_scrub(m, self.scrub, queue, delay=2)
        m.d.comb += [
            opening.active.eq(running),
            opening.number.eq(number << self._blocks - 1),
            queue.i.payload.eq(delayed(m, Mux(under_way[-2], blocks, 0))),
            queue.i.valid.eq(under_way[-1]),
            queue.o.ready.eq(self.o.ready),
            self.o.valid.eq(queue.o.valid & running),
            self.o.payload.eq(queue.o.payload),
        ]
        expose(self, schedule=schedule, opening=opening, queue=queue)
        expose(self, running=running, number=number, under_way=under_way, booked=booked, left=left)
        return m

    def _prepare(self, m: Module, schedule: KeySchedule, opening: Opening) -> Signal:
        """Take the key and the IV, and work out what follows from them. High once blocks may go."""
        start, step = self.start, schedule.step
        word, expanding, running, writing = (
            Signal(range(_START_WORDS)),
            Signal(),
            Signal(),
            Signal(),
        )
        arrives = Cat(start.valid & (word == index) for index in range(_START_WORDS))
        for half in range(BLOCK // WORD):
            with m.If(arrives[half]):
                m.d.sync += schedule.key.word_select(half, WORD).eq(start.payload)
        m.d.comb += [
            start.ready.eq(1),
            opening.iv.eq(start.payload),
            opening.key.eq(schedule.keys[0]),
            opening.write.eq(arrives[BLOCK // WORD :] | writing.replicate(len(opening.write))),
        ]

        # The first round keys pass the lent round, whose result is in its register a step later.
        steps = {
            Preparation.KEY: schedule.passing(0),
            Preparation.FIRST_ROUND: schedule.passing(1) + 1,
            Preparation.SECOND_ROUND: schedule.passing(2) + 1,
        }
        m.d.sync += [opening.preparation.eq(Preparation.IV), writing.eq(0)]
        for preparation, due in steps.items():
            with m.If(step == due - 1):
                m.d.sync += [opening.preparation.eq(preparation), writing.eq(1)]
        with m.If(step == steps[Preparation.FIRST_ROUND]):
            m.d.sync += running.eq(1)

        with m.If(expanding):
            m.d.sync += [step.eq(step + 1), expanding.eq(step != STEPS - 1)]
        with m.If(start.valid):
            m.d.sync += [word.eq(word + 1), step.eq(0), expanding.eq(arrives[-1]), running.eq(0)]
        expose(self, word=word, step=step, expanding=expanding)
        return running

    def _whole_rounds(self, m: Module, schedule: KeySchedule, opening: Opening) -> Value:
        """The finished blocks, before their register. The very first round is lent to `opening`."""
        blocks, rounds = [], [[] for _ in range(self._blocks)]
        for lane in range(self._blocks):
            block = opening.o[lane]
            for index, number in enumerate(_WHOLE_ROUNDS):
                unit = CipherRound(last=number == LAST_ROUND)
                m.submodules[f"lane{lane}_round{number}"] = unit
                rounds[lane].append(unit)
                m.d.comb += [unit.i.eq(block), unit.key.eq(schedule.keys[index])]
                block = unit.o if number == LAST_ROUND else delayed(m, unit.o)
                if lane == index == 0:
                    m.d.comb += opening.result.eq(block)
            blocks.append(block)
        expose(self, rounds=rounds)
        return Cat(blocks)
