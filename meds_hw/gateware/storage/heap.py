"""A large block RAM that several readers and writers share, each as a stream."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import lowest_bit, select, select_one_hot
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime, share_scrub

BANK_DEPTH = 1024
"""That of a block RAM at its full width."""

_READ_LATENCY = 6
"""From a reader's turn to its queue: its address, the `Ram`'s three cycles, and two choices."""


class ReaderSignature(wiring.Signature):
    """Each `job` gives the words of `count` slots from `slot` on. If it `ends`, one is `last`.

    The next job is taken as the final word is asked for, so a reader can run ahead of `o`. `idle`
    is a register that implies `job.ready`, for a client that can spare a cycle between jobs.
    """

    def __init__(self, shape: Any, slots: int) -> None:
        job = data.StructLayout({"slot": range(slots), "count": range(slots + 1), "ends": 1})
        word = data.StructLayout({"data": shape, "last": 1})
        streams = {"job": In(stream.Signature(job)), "o": Out(stream.Signature(word))}
        super().__init__(streams | {"idle": Out(1)})


class WriterSignature(wiring.Signature):
    """Each `job` fills `count` slots from `slot` on with the words of `i`.

    `written` pulses, along with the job's `note`, once any reader would get them. `idle` is as a
    reader's.
    """

    def __init__(self, shape: Any, slots: int, note: Any) -> None:
        job = data.StructLayout({"slot": range(slots), "count": range(slots + 1), "note": note})
        streams = {"job": In(stream.Signature(job)), "i": In(stream.Signature(shape))}
        super().__init__(streams | {"idle": Out(1), "written": Out(1), "note": Out(note)})


class Heap(wiring.Component):
    """Holds `slots` values of up to `slot_words` words each. The input `last_word` ends a slot.

    It reads a word and writes a word in each cycle. Of the readers that have room, the first goes
    first. A writer keeps its turn for as long as it has words. A job's `count` is at least 1.

    Consecutive words lie in `ways` different banks, so a scrub erases that many per cycle, and
    never needs more than `BANK_DEPTH`. `slot_words` and `ways` are powers of two.
    """

    readers: Any
    writers: Any
    last_word: Signal
    scrub: Any

    def __init__(
        self,
        shape: Any,
        slots: int,
        *,
        readers: int,
        writers: int,
        slot_words: int = 1,
        ways: int = 1,
        note: Any = 0,
        lifetime: Lifetime = Lifetime.COMMAND,
    ) -> None:
        if min(slots, readers, writers) < 1:
            raise ValueError("a heap needs at least one slot, one reader and one writer")
        if slot_words.bit_count() != 1 or ways.bit_count() != 1:
            raise ValueError(f"slot_words and ways are powers of two, not {slot_words} and {ways}")
        self._width, self._slot_words, self._ways = Shape.cast(shape).width, slot_words, ways
        rows = max(2, self.rows(slots))
        self._tiers = [
            [Ram(shape, min(rows, BANK_DEPTH), block=True, lifetime=lifetime) for _ in range(ways)]
            for _ in range(0, rows, BANK_DEPTH)
        ]
        super().__init__(
            {
                "readers": Out(ReaderSignature(shape, slots)).array(readers),
                "writers": Out(WriterSignature(shape, slots, note)).array(writers),
                "last_word": In(range(slot_words)),
                "scrub": In(SCRUB),
            }
        )

    def rows(self, slots: int) -> int:
        """How far a scrub must count to erase the first `slots` slots, as `using` wants it."""
        return -(-slots * self._slot_words // self._ways)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for number, tier in enumerate(self._tiers):
            for way, bank in enumerate(tier):
                m.submodules[f"tier{number}_way{way}"] = bank
            share_scrub(m, self.scrub, *tier)
        self._read(m)
        self._write(m)
        expose(self, tiers=self._tiers)
        return m

    def _split(self, address: Value) -> tuple[Value, Value, Value]:
        """An address as its way, its row and its tier."""
        way_bits, row_bits = (self._ways - 1).bit_length(), (BANK_DEPTH - 1).bit_length()
        rest = address[way_bits:]
        return address[:way_bits], rest[:row_bits], rest[row_bits:]

    def _read(self, m: Module) -> None:
        wants, turn = Signal(len(self.readers)), Signal(len(self.readers))
        m.d.sync += turn.eq(lowest_bit(wants))
        cursors = [
            _Cursor(m, reader, self.last_word, turn[k]) for k, reader in enumerate(self.readers)
        ]
        way, row, tier = self._split(delayed(m, select_one_hot(turn, [c.address for c in cursors])))
        ends = select_one_hot(turn, [cursor.final & cursor.job.ends for cursor in cursors])
        ends = delayed(m, ends, _READ_LATENCY)
        turns = [Signal.like(turn, name=f"turn{age}") for age in range(1, _READ_LATENCY + 1)]
        m.d.sync += Cat(turns).eq(Cat(turn, turns[:-1]))

        # A tier gives zeros unless it is read, so no word that a scrub spares stays outside it.
        picks, late_way = [], delayed(m, way, 3)
        for number, banks in enumerate(self._tiers):
            m.d.comb += [bank.read.addr.eq(row) for bank in banks]
            wanted = delayed(m, turns[2].any() & (delayed(m, tier, 2) == number))
            words = [Value.cast(bank.read.data) for bank in banks]
            picks.append(delayed(m, Mux(wanted, select(late_way, words), 0)))
        word = delayed(m, reduce(or_, picks))

        queues = []
        for k, (reader, cursor) in enumerate(zip(self.readers, cursors, strict=True)):
            queue = Fifo(reader.o.payload.shape(), 16, lag=1 + _READ_LATENCY)
            m.submodules[f"queue{k}"] = queue
            queues.append(queue)
            share_scrub(m, self.scrub, queue)
            wiring.connect(m, queue.o, wiring.flipped(reader.o))
            m.d.comb += [
                wants[k].eq(cursor.goes_on & queue.room),
                queue.i.valid.eq(turns[-1][k]),
                queue.i.payload.eq(Cat(word, ends)),
            ]
        expose(self, read_turn=turn, read_cursors=cursors, queues=queues)

    def _write(self, m: Module) -> None:
        turn, wants = Signal(len(self.writers), init=1), Signal(len(self.writers))
        cursors = []
        for k, writer in enumerate(self.writers):
            cursor = _Cursor(m, writer, self.last_word, turn[k] & wants[k])
            cursors.append(cursor)
            m.d.sync += writer.written.eq(turn[k] & wants[k] & cursor.final)
            m.d.sync += writer.note.eq(cursor.job.note)
            m.d.comb += [
                wants[k].eq(cursor.active & writer.i.valid),
                writer.i.ready.eq(cursor.active & turn[k]),
            ]
        writes = Signal()
        m.d.sync += writes.eq((turn & wants).any())
        with m.If(wants.any() & ~(turn & wants).any()):
            m.d.sync += turn.eq(lowest_bit(wants))

        way, row, tier = self._split(delayed(m, select_one_hot(turn, [c.address for c in cursors])))
        word = delayed(m, select_one_hot(turn, [Value.cast(w.i.payload) for w in self.writers]))
        for number, banks in enumerate(self._tiers):
            for index, bank in enumerate(banks):
                m.d.comb += [
                    bank.write.en.eq(writes & (tier == number) & (way == index)),
                    bank.write.addr.eq(row),
                    Value.cast(bank.write.data).eq(word),
                ]
        expose(self, write_turn=turn, write_cursors=cursors)


class _Cursor:
    """Takes a port's `job`, and is `active` at its next `address` up to a `step` that is `final`.

    `goes_on` says whether it will be active in the next cycle.
    """

    def __init__(self, m: Module, port: Any, last_word: Value, step: Value) -> None:
        self.job = job = Signal.like(port.job.payload, name="job")
        word, self.active = Signal.like(last_word, name="word"), Signal(name="active")
        at_last_word, at_last_slot = Signal(name="at_last_word"), Signal(name="at_last_slot")
        self.address, self.final = Cat(word, job.slot), at_last_slot & at_last_word
        self.goes_on = port.job.valid | ~port.job.ready
        m.d.comb += [port.idle.eq(~self.active), port.job.ready.eq(port.idle | step & self.final)]
        m.d.sync += self.active.eq(self.goes_on)

        with m.If(port.idle | step & at_last_word):
            m.d.sync += [word.eq(0), at_last_word.eq(last_word == 0)]
            with m.If(port.idle | at_last_slot):
                m.d.sync += [job.eq(port.job.payload), at_last_slot.eq(port.job.payload.count == 1)]
            with m.Else():
                m.d.sync += [job.slot.eq(job.slot + 1), job.count.eq(job.count - 1)]
                m.d.sync += at_last_slot.eq(job.count == 2)
        with m.Elif(step):
            m.d.sync += [word.eq(word + 1), at_last_word.eq(word + 1 == last_word)]
        expose(self, at_last_word=at_last_word, at_last_slot=at_last_slot)
