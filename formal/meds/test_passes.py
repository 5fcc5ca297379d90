"""The blocks that feed the product arrays, at full size. An array takes a strip when it likes."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import stream

from formal.bench import Bench
from formal.instances import any_even_size
from formal.meds.instances import CODE_DEPTH, CONFIG, FIELD
from formal.memories import queued
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.sequences import check_sequence
from formal.streams import check_streams, fires, stream_rules
from meds_hw.gateware.linalg.product.array import ProductArray
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.pairs import as_pairs
from meds_hw.gateware.linalg.product.rows import RowBuffer, beat_layout
from meds_hw.gateware.linalg.product.stage import RightProduct, RingLoader, Rows
from meds_hw.gateware.meds.transform.jobs import ROUTE, CodePart
from meds_hw.gateware.meds.transform.passes import PassA, PassT
from meds_hw.gateware.meds.transform.tensor import TensorBuffer
from meds_hw.gateware.storage.ram import Ram
from meds_hw.schemes.meds.sets import max_n

MAX_N = max_n(CONFIG)
METHOD = split_induction(3)


def add(b, name, block, n, hollow=(ProductArray,)):
    dut = b.add(block, name=name, hollow=hollow)
    b.m.d.comb += block.n.eq(n)
    if hasattr(block, "scrub"):
        b.m.d.comb += block.scrub.active.eq(0)
    return dut


def keeps_room(b, room, commit):
    b.assume("room stays until it is used", room | ~b.past(room & ~commit))


def places(b, step, n, last_row):
    """Counts rows and pairs in a row. Gives them, and whether they are the last."""
    row, column = Signal(range(MAX_N), name="row"), Signal(range(MAX_N // 2), name="column")
    row_ends = column == n // 2 - 1
    with b.m.If(step):
        b.m.d.sync += column.eq(Mux(row_ends, 0, column + 1))
        with b.m.If(row_ends):
            b.m.d.sync += row.eq(Mux(row == last_row, 0, row + 1))
    b.invariants([(1, (column < n // 2) & (row <= last_row))])
    return row, column, row_ends & (row == last_row)


def check_pass_t(b, name, geometry, n):
    """Each job gives the strips of its code once, in order."""
    block = PassT(TensorBuffer(geometry), geometry, CODE_DEPTH, 3)
    dut, offer = add(b, name, block, n), block.array.strip
    b.assume("n settles first", b.past(1) | ~block.job.valid)
    keeps_room(b, block.room, block.commit)
    check_streams(b, block, prefix=f"{name} ", unused=["matrix"])
    stream_rules(b, f"{name} strip", offer)

    started, tag, job = fires(offer), offer.payload.tag, dut.current
    row, column, last = places(b, started, n, n - 1)
    done = b.count(started, MAX_N**2, clear=started & last, name="done")
    current = Cat((job.base - done)[: len(job.base)], tag.kind)
    held = [(dut.active, current), (~dut.vacant, dut.waiting.as_value())]
    taken = [(fires(block.job), block.job.payload.as_value())]
    inside = check_sequence(b, f"{name}_jobs", taken, held, [(started & last, current)])
    right = (tag.row == row) & (tag.column == column) & (tag.last == last)
    b.check("strips come in order", ~offer.valid | right & (offer.payload.release == last))
    b.check("a tensor is committed once", block.commit == (started & last))
    b.check_within("a job starts", (inside != 0) & block.room & ~offer.valid, 1)
    b.invariants(
        [
            (1, (dut.row.value == row) & (dut.column.value == column)),
            (1, done == row * (n // 2) + column),
            (done, dut.active),
        ]
    )
    b.cover(f"{name} ends a job", block.commit)


def check_pass_a(b, name, geometry, n):
    """Each tensor gives the strips of the slices that its kind needs, once and in order."""
    block = PassA(TensorBuffer(geometry), geometry)
    dut, offer, filled = add(b, name, block, n), block.array.strip, block.filled
    b.assume("n settles first", b.past(1) | ~filled.valid)
    b.assume("a tensor is of a known kind", filled.payload.as_value() < len(CodePart))
    b.assume("a tensor keeps its slot", (block.slot == b.past(block.slot)) | b.past(fires(filled)))
    keeps_room(b, block.ring.room, block.ring.commit)
    check_streams(b, block, prefix=f"{name} ", unused=["matrix"])
    stream_rules(b, f"{name} strip", offer)

    started, tag = fires(offer), offer.payload.tag
    public, first_two = filled.payload == CodePart.PUBLIC, filled.payload == CodePart.FIRST_TWO
    slices, column, last = places(b, started, n, Mux(first_two, 1, n - 1 - public))
    final = slices == Mux(first_two, 1, n - 1 - public)
    rows = Mux(first_two, Rows.ALL, Mux(public & (slices == 0), Rows.LAST, Rows.BUT_FIRST))
    right = (tag.slice == slices + public) & (tag.column == column)
    right &= (tag.note.rows.as_value() == rows) & (tag.note.last == final)
    b.check("strips come in order", ~dut.active | right & (offer.payload.release == last))
    b.check("strips have a tensor", ~dut.active | filled.valid)
    b.check("a tensor is taken with its last strip", fires(filled) == (started & last))
    b.check("a slice is committed once", block.ring.commit == (started & (column == n // 2 - 1)))
    b.check_within("a tensor starts", filled.valid & block.ring.room & ~offer.valid, 1)
    b.invariants([(1, dut.column.value == column), (Cat(slices, column), dut.active)])


def check_walk(b, name, geometry, n):
    """Each matrix in the ring gives the strips with a wanted row, once and in order."""
    block = RightProduct(geometry, ROUTE)
    dut = add(b, name, block, n, hollow=(ProductArray, RowBuffer, Ram))
    offer, filled, height = block.array.strip, block.slots.filled, geometry.rows
    b.assume("n settles first", b.past(1) | ~block.ring.write.fill)
    keeps_room(b, block.rows.room, block.rows.commit)
    stream_rules(b, f"{name} strip", offer)
    notes = queued(b, dut.slots.notes)
    arrives = block.ring.write.fill & block.slots.notes.i.ready
    entering = [(arrives, block.ring.write.note.as_value())]
    check_sequence(b, f"{name}_notes", entering, notes, [(fires(filled), notes[0][1])])

    started, tag, rows = fires(offer), offer.payload.tag, filled.payload.rows
    first = Mux(rows == Rows.LAST, n - 1, rows == Rows.BUT_FIRST)
    final = Mux(rows == Rows.FIRST, 0, n - 1)
    strip = first // height + b.count(started, MAX_N + 1, clear=fires(filled), name="done")
    last = strip == final // height
    wanted = Cat(
        (first <= row) & (row <= final) for row in (strip * height + k for k in range(height))
    )
    right = (tag.place.strip == strip) & (tag.note.wanted == wanted) & (dut.last == last)
    b.check("strips come in order", ~dut.active | right & (strip <= final // height))
    b.check("strips have a matrix", ~dut.active | filled.valid)
    b.check("a matrix is taken with its last strip", fires(filled) == (started & last))
    b.check("a strip is committed once", block.rows.commit == started)
    b.check_within("a matrix starts", filled.valid & block.rows.room & ~offer.valid, 1)
    b.invariants([(~dut.active, strip == first // height)])


def check_loader(b, name, geometry, n):
    """Each pair is written once, to its place, and each note comes with its matrix's last."""
    block = RingLoader(geometry, ROUTE)
    dut, write, taken = add(b, name, block, n), block.ring.write, fires(block.i)
    b.assume("n settles first", b.past(1) | ~block.note.valid)
    check_streams(b, block, prefix=f"{name} ")

    note = b.latest(block.note.payload, fires(block.note))
    row, column, last = places(b, taken, n, Mux(note.rows == Rows.FIRST, 0, n - 1))
    loading = b.since(fires(block.note), taken & last)
    b.check("a note waits for the one before", block.note.ready == ~loading)
    b.check("pairs need a note and room", block.i.ready == (loading & block.ring.room))
    b.check("a matrix is committed once", block.ring.commit == (taken & last))
    b.check("each pair is written once", write.enabled == b.past(taken << row % geometry.rows))
    with b.m.If(b.past(taken)):
        place = (write.strip == b.past(row // geometry.rows)) & (write.column == b.past(column))
        pairs = b.past(block.i.payload.as_value().replicate(geometry.rows))
        b.check("each pair is written to its place", place & (write.block.as_value() == pairs))
    b.check("the last write fills", write.fill == b.past(taken & last))
    b.check("with its note", ~(write.fill | loading) | (write.note == note))
    b.invariants([(1, (dut.row.value == row) & (dut.column.value == column))])
    b.invariants([(Cat(row, column), loading)])


CHECKS = [
    (check_pass_t, Side.LEFT),
    (check_pass_a, Side.LEFT),
    (check_walk, Side.RIGHT),
    (check_loader, Side.RIGHT),
]


def passes_bench():
    b = Bench()
    n = any_even_size(b, MAX_N)
    b.hint(n == 4)
    for check, side in CHECKS:
        for parallelism in (2, 4):
            geometry = ProductGeometry(FIELD, MAX_N, parallelism, side)
            check(b, f"{check.__name__.removeprefix('check_')}{parallelism}", geometry, n)
    return b


def test_passes():
    prove(passes_bench(), METHOD)


def test_a_public_key_that_starts_at_slice_0_fails():
    bug = Bug(PassA, "index.eq(public)", "index.eq(0)")
    refute(passes_bench, bug, "come_in_order", METHOD)


def test_pairs():
    """A beat gives its first pair, then its second if it has one, and is taken with the last."""
    b, layout = Bench(), beat_layout(ProductGeometry(FIELD, MAX_N, 4, Side.RIGHT), ROUTE)
    beats, pairs = (stream.Signature(shape).create() for shape in (layout, FIELD.pair))
    beat = beats.payload
    b.m.d.comb += [
        beats.valid.eq(b.any(1)),
        beat.eq(b.any(layout)),
        pairs.ready.eq(b.any(1)),
        beats.ready.eq(as_pairs(b.m, beats.valid, beat, pairs)),
    ]
    stream_rules(b, "beats", beats, assumed=True)
    stream_rules(b, "pairs", pairs)
    second = b.since(fires(pairs), fires(beats))
    due = Mux(second, beat.pairs[1].as_value(), beat.pairs[0].as_value())
    b.check("pairs come in order", (pairs.valid == beats.valid) & (pairs.payload.as_value() == due))
    b.check("a beat ends with its last pair", beats.ready == (pairs.ready & (second | ~beat.both)))
    b.cover("a second pair", fires(pairs) & second)
    prove(b)
