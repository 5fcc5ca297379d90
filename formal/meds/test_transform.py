"""The transform's ports, and the two buffers between its passes."""

from functools import partial

import pytest
from amaranth import Signal, Value

from formal.bench import Bench
from formal.memories import queued
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.multiplier import MatrixMultiplier
from meds_hw.gateware.meds.transform import Transform
from meds_hw.gateware.meds.transform.passes import PassA

SMALL = Field((3,))
SETTLING = 8
"""The cycles that `n` needs to reach the last pass."""

TENSOR_METHOD = bit_induction(19)
"""The induction spans a last slice, in which pass A cannot stall."""


def passes(dut):
    return dut.pass_t, dut.pass_a, dut.pass_b


def add_transform(b, parallelism, n, name="dut"):
    block = Transform(
        SMALL, n, code_depth=16, code_latency=1, parallelism=parallelism, products=True
    )
    dut = b.add(block, name=name)
    b.m.d.comb += [block.scrub.active.eq(0), block.n.eq(n)]
    return block, dut


def ports_bench():
    """The lanes and reducers give anything, and the inputs come in any order."""
    b, multiplier = Bench(), MatrixMultiplier(SMALL, 4)
    blocks = [(multiplier, [b.add(multiplier, name="multiplier").stage])]
    b.m.d.comb += multiplier.scrub.active.eq(0)
    for parallelism in (2, 4):
        block, dut = add_transform(b, parallelism, 4, f"transform{parallelism}")
        blocks.append((block, passes(dut)))
    for index, (block, stages) in enumerate(blocks):
        check_streams(b, block, prefix=f"block {index} ")
        for stage in stages:
            for reducer in stage.array.datapath.reducers:
                b.remove(reducer)
    return b


def test_ports():
    prove(ports_bench())


def buffers_bench(parallelism, n):
    """A transform whose arrays have a Y whenever they like, and give each block a cycle later.

    That is the worst case for a buffer that is released early. Their true timing is proved apart.
    """
    b = Bench()
    block, dut = add_transform(b, parallelism, n)
    b.relies_on("an array gives each block a cycle after its step")
    for array in (stage.array for stage in passes(dut)):
        step, datapath, tags = array.step, b.remove(array.datapath), b.remove(array.tags)
        b.assume("n settles first", b.past(1, SETTLING) | ~b.cut(array.loaded.level)[0])
        b.m.d.comb += [
            datapath.done.eq(b.past(array.busy & ~step.zero)),
            Value.cast(datapath.done_step).eq(b.past(step)),
            Value.cast(tags.head).eq(b.past(array.fetch.tag)),
        ]
    return b, block, dut


def unwritten(array):
    """The strips with `tag.last` that an array has started and not finished."""
    started = array.busy & ~array.step.zero & array.fetch.tag.last
    return started + (array.o.valid & array.o.last & array.o.tag.last)


def check_slots(b, slots, *, fetch, read_slot, last_strip, written, behind, coming):
    """A slot is read only while it is full, and then written only `behind` its last reads.

    `coming` is the number of slots in use that have no note.
    """
    full = Signal(1 << len(read_slot))
    emptied = fetch.valid & fetch.last & last_strip
    with b.m.If(emptied):
        b.m.d.sync += full.bit_select(read_slot, 1).eq(0)
    with b.m.If(slots.fill):
        b.m.d.sync += full.bit_select(slots.write_slot, 1).eq(1)
    occupied = full.bit_select(slots.write_slot, 1)
    trailing = (read_slot == slots.write_slot) & behind & ~slots.fill
    b.check("nothing is read before it is complete", ~fetch.valid | full.bit_select(read_slot, 1))
    b.check("nothing is overwritten while in use", ~(written & occupied) | trailing)
    b.check("work starts only with room", ~slots.commit | slots.room)
    b.check("no note is lost", ~slots.fill | slots.notes.i.ready)
    b.cover("a slot is used again", written & (slots.write_slot == 0) & b.since(emptied))

    noted, bits = sum(used for used, _ in queued(b, slots.notes)), len(read_slot)
    for slot, is_full in enumerate(full):
        draining = fetch.valid & last_strip & (read_slot == slot)
        b.invariants([(1, is_full == (((slot - slots.read_slot)[:bits] < noted) | draining))])
    b.invariants(
        [
            (1, slots.used == noted + coming + slots.released),
            (1, (slots.used <= len(full)) & (slots.room == (slots.used != len(full)))),
            (1, slots.write_slot == (slots.read_slot + noted)[:bits]),
        ]
    )


def tensor_bench(parallelism, n):
    """The ring has room whenever it likes."""
    b, block, dut = buffers_bench(parallelism, n)
    ring, fetch, write = b.remove(dut.pass_b.slots), block.pass_a.array.fetch, block.tensor.write
    b.m.d.comb += block.product.valid.eq(0)
    b.assume("room stays until it is used", ring.room | ~b.past(ring.room & ~ring.commit))

    in_last_slice, last_strip = (
        fetch.valid & fetch.tag.note.last,
        fetch.tag.note.last & fetch.tag.last,
    )
    emptied = fetch.valid & fetch.last & last_strip
    finished = b.count(in_last_slice & fetch.last, n // 2, clear=emptied, name="finished")
    onward = in_last_slice & (fetch.tag.column == finished)
    b.check("finished columns are not read again", ~fetch.valid | (finished == 0) | onward)

    t, a = dut.pass_t, dut.pass_a
    column = a.column.value
    check_slots(
        b,
        dut.slots,
        fetch=fetch,
        read_slot=block.tensor.read.slot,
        last_strip=last_strip,
        written=write.en,
        behind=write.column < finished,
        coming=unwritten(t.array) - (a.last & (column != 0)),
    )
    b.invariants(
        [
            (1, (t.row.value < n) & (t.column.value < n // 2) & (column < n // 2)),
            (t.row.value | t.column.value, block.slots.room),
            (a.active, block.slots.filled.valid),
            (column, a.active & ring.room & a.array.calibrated),
            (finished, block.pass_a.busy),
        ]
    )
    return b


def ring_bench(parallelism, n, *, products):
    """The loader or else pass A fills the ring, and the row buffer has room whenever it likes."""
    b, block, dut = buffers_bench(parallelism, n)
    stage, tensors = block.pass_b, b.remove(dut.slots).filled
    b.remove(dut.pass_b.rows)
    b.m.d.comb += (tensors if products else block.product).valid.eq(0)
    b.assume("n settles first", b.past(1, SETTLING) | ~(tensors.valid | block.product.valid))

    fetch, write, last_strip = stage.array.fetch, stage.ring.write, Signal()
    with b.m.If(fires(stage.array.strip)):
        b.m.d.sync += last_strip.eq(stage.slots.filled.ready)
    check_slots(
        b,
        dut.pass_b.slots,
        fetch=fetch,
        read_slot=fetch.tag.place.slot,
        last_strip=last_strip,
        written=write.enabled.any(),
        behind=fetch.valid & last_strip & (write.column <= fetch.index),
        coming=write.fill if products else unwritten(dut.pass_a.array),
    )
    unused = (dut.pass_a if products else dut.loader).active
    b.invariants([(dut.pass_b.active, stage.slots.filled.valid), (1, ~unused)])
    return b


def test_tensor_buffer():
    prove(tensor_bench(4, 6), TENSOR_METHOD)


@pytest.mark.slow
@pytest.mark.parametrize(("parallelism", "products"), [(4, True), (2, False)])
def test_ring(parallelism, products):
    prove(ring_bench(parallelism, 6, products=products), bit_induction(12))


def test_a_tensor_released_a_slice_early_fails():
    bug = Bug(PassA, "started & last & (column", "started & (index == 0) & (column")
    refute(partial(tensor_bench, 4, 6), bug, "overwritten", TENSOR_METHOD)
