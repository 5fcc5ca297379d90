"""Field elements and bytes into words."""

from math import gcd
from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.codec.widths import WORD, check_width, granule, pair_bits
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.payloads import BYTES
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


def elements_layout(field: Field) -> data.StructLayout:
    """One pair, or with `both` two. With `align`, zero bits follow up to a byte boundary."""
    return data.StructLayout({"pairs": data.ArrayLayout(field.pair, 2), "both": 1, "align": 1})


class Packer(wiring.Component):
    """Joins elements and bytes into one byte string, least significant bit first.

    An element takes as many bits as the chosen prime has. `elements` and `bytes` each take a
    beat per clock, and beats are joined in the order taken; `elements` has priority. Bytes must
    start at a byte boundary, so the elements before them end with `align`.

    A `last` beat of `bytes`, which may be empty, ends the string: `o` gives what remains, its
    final beat marked `last`, and the next string starts afresh. That beat is empty only if every
    word was complete before an empty `last`.

    `idle` means that every complete word has left. The bits of an incomplete one may be waiting.
    No `ready` depends on `o.ready` within a cycle.
    """

    prime: Signal
    elements: Any
    bytes: Any
    o: Any
    idle: Signal

    def __init__(self, field: Field) -> None:
        check_width(field, 14)  # Two pairs and their padding must fit in a word.
        self._field = field
        self._granule = granule(field)
        self._per_byte, self._per_word = 8 // self._granule, WORD // self._granule
        self._place = data.StructLayout(
            {
                "valid": 1,
                "start": range(self._per_word),  # Where in the word the beat begins.
                "emit": 1,  # The word is to leave with it.
                "size": range(9),
                "last": 1,
            }
        )
        super().__init__(
            {
                "prime": In(field.index),
                "elements": In(stream.Signature(elements_layout(field))),
                "bytes": In(stream.Signature(BYTES)),
                "o": Out(stream.Signature(BYTES)),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.output = output = SkidBuffer(BYTES)
        wiring.connect(m, output.o, wiring.flipped(self.o))
        prime = Signal.like(self.prime, reset_less=True)
        m.d.sync += prime.eq(self.prime)

        # The stages move together.
        pipeline = Module()
        m.submodules.pipeline = EnableInserter(output.i.ready)(pipeline)
        beat, place, flushing = self._take(pipeline, prime)
        stages = self._rotate(pipeline, prime, beat, place)
        self._merge(pipeline, *stages[-1], output.i)

        in_flight = Cat(place.valid, *(placed.valid for _, placed in stages), output.i.valid)
        m.d.comb += [
            self.elements.ready.eq(output.i.ready & ~flushing),
            self.bytes.ready.eq(self.elements.ready & ~self.elements.valid),
            self.idle.eq(~in_flight.any() & ~self.o.valid),
        ]
        expose(self, prime_held=prime, output=output, beat=beat, place=place, stages=stages)
        return m

    def _take(self, m: Module, prime: Signal) -> tuple[Any, Any, Value]:
        """Register a beat from either input, and find its place in the word."""
        elements, bytes_ = self.elements.payload, self.bytes.payload
        layout = {"pairs": elements.pairs.shape(), "data": WORD, "is_bytes": 1}
        beat = Signal(data.StructLayout(layout), reset_less=True)
        valid = Signal()
        align = Signal()
        last = Signal()
        length = Signal(range(self._per_word + 1))
        offset = Signal(range(self._per_word))

        # With `align`, `length` includes a byte less one granule, so that rounding down rounds up.
        end = Signal(range(2 * self._per_word))
        m.d.comb += end.eq((offset + length) & ~Mux(align, self._per_byte - 1, Const(0, len(end))))
        spills = end > self._per_word
        place = Signal(self._place)
        m.d.comb += [
            place.valid.eq(valid),
            place.start.eq(offset),
            place.emit.eq(last | (end >= self._per_word)),
            place.last.eq(last & ~spills),
            place.size.eq(Mux(place.last, end >> exact_log2(self._per_byte), 8)),
        ]
        with m.If(valid):
            m.d.sync += offset.eq(Mux(place.last, 0, end))

        m.d.sync += [
            beat.pairs[0].eq(elements.pairs[0]),
            beat.pairs[1].eq(Mux(elements.both, elements.pairs[1], 0)),
            beat.data.eq(bytes_.data),
            beat.is_bytes.eq(1),
            align.eq(0),
        ]
        flushing = valid & last
        with m.If(flushing):
            # An empty beat follows the last, to push out what it spilt into another word.
            m.d.sync += [valid.eq(spills), length.eq(0), beat.data.eq(0)]
        with m.Elif(self.elements.valid):
            lengths = [
                pairs * bits // self._granule + rounding
                for bits in pair_bits(self._field)
                for rounding in (0, self._per_byte - 1)
                for pairs in (1, 2)
            ]
            m.d.sync += [
                valid.eq(1),
                length.eq(select(Cat(elements.both, elements.align, prime), lengths)),
                align.eq(elements.align),
                last.eq(0),
                beat.is_bytes.eq(0),
            ]
        with m.Else():
            m.d.sync += [
                valid.eq(self.bytes.valid),
                length.eq(Mux(bytes_.last, bytes_.size, 8) << exact_log2(self._per_byte)),
                last.eq(bytes_.last),
            ]
        expose(self, offset=offset, end=end, last=last)
        return beat, place, flushing

    def _rotate(self, m: Module, prime: Signal, beat: Any, place: Any) -> list[tuple[Signal, Any]]:
        """Rotate the beat left to its place, by a four-way choice in each stage."""
        stages = []

        def stage(value: Value, place: Any) -> None:
            rotated = Signal(WORD, reset_less=True)
            placed = Signal.like(place, name="placed")
            m.d.sync += [rotated.eq(value), placed.eq(place)]
            stages.append((rotated, placed))

        def turn(value: Value, start: Value, low: int, high: int) -> Value:
            word = value | Const(0, WORD)
            turns = range(0, 1 << high, 1 << low)
            return select(start[low:high], [word.rotate_left(self._granule * t) for t in turns])

        # If `start` has an odd number of bits, the lowest shares a stage with the choice of the
        # source. It is zero for a source that always begins at an even granule.
        odd = len(place.start) % 2
        packed = [
            Cat(element[: q.bit_length()] for pair in beat.pairs for element in pair)
            for q in self._field.primes
        ]
        sources = [
            turn(value, place.start, 0, odd) if gcd(step, 8) == self._granule else value
            for value, step in zip([*packed, beat.data], [*pair_bits(self._field), 8], strict=True)
        ]
        stage(Mux(beat.is_bytes, sources[-1], select(prime, sources[:-1])), place)
        for low in range(odd, len(place.start), 2):
            rotated, placed = stages[-1]
            stage(turn(rotated, placed.start, low, low + 2), placed)
        return stages

    def _merge(self, m: Module, rotated: Signal, place: Any, word: Any) -> None:
        """Lay the beat over the word from its start up. What wrapped round begins the next word."""
        wrapped = Signal(WORD)
        fresh = Signal()
        below = Signal(WORD)
        m.d.comb += below.eq(
            ~(Const(-1, WORD) << place.start.shift_left(exact_log2(self._granule)))
        )

        m.d.sync += word.valid.eq(place.valid & place.emit)
        with m.If(place.valid):
            m.d.sync += [
                word.payload.data.eq(
                    Mux(fresh, wrapped, word.payload.data) & below | rotated & ~below
                ),
                word.payload.size.eq(place.size),
                word.payload.last.eq(place.last),
                wrapped.eq(rotated),
                fresh.eq(place.emit),
            ]
        expose(self, wrapped=wrapped, fresh=fresh)
