"""On a small code, the Reed–Solomon decoder mends every pattern of up to t errors."""

from functools import partial, reduce
from operator import xor

import pytest
from amaranth import Array, Cat, Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute
from formal.streams import fires
from meds_hw.gateware.codes.reed_solomon import ReedSolomonCode, ReedSolomonDecoder
from meds_hw.gateware.codes.reed_solomon.cells import Cells
from meds_hw.gateware.field.binary import GaloisField
from meds_hw.model.binary_field import BinaryField
from meds_hw.model.reed_solomon import ReedSolomon

MODULUS, GENERATOR = 0b1011, 2
CODES = [
    ReedSolomonCode(GaloisField(MODULUS), GENERATOR, k, t) for k, t in [(1, 2), (2, 2), (1, 3)]
]
"""One decoder has all three. The first leaves cells over, and needs padding too."""

RESET_CYCLES = 4
METHOD = bounded(56)


def code_word(code, message):
    """The sum of the model's words for the message's single bits."""
    model, width = ReedSolomon(BinaryField(MODULUS, GENERATOR), code.t), code.field.width
    rows = [
        (symbol[bit], model.encode((1 << 8 * place + bit).to_bytes(code.k, "little")))
        for place, symbol in enumerate(message)
        for bit in range(width)
    ]
    return [reduce(xor, (Mux(bit, word[j], 0) for bit, word in rows)) for j in range(code.n)]


def mending_bench(select):
    """After a reset from any state, one word goes in and its message comes out, with no stall."""
    b, code = Bench(), CODES[select]
    width, time = code.field.width, b.count(1, METHOD.depth, name="time")
    running = time >= RESET_CYCLES
    dut = b.add(ReedSolomonDecoder(CODES), reset=~running, any_state=True)
    message = [b.constant(width, f"message{j}") for j in range(code.k)]
    errors = [b.constant(width, f"error{j}") for j in range(code.n)]
    weight = sum(error.any() for error in errors)
    b.assume("at most t symbols are wrong", weight <= code.t)

    received = Array(
        sent ^ error for sent, error in zip(code_word(code, message), errors, strict=True)
    )
    taken, given = b.count(running & fires(dut.i), code.n), b.count(running & fires(dut.o), code.k)
    b.m.d.comb += [dut.select.eq(select), dut.scrub.active.eq(0), dut.o.ready.eq(1)]
    b.m.d.comb += [dut.i.valid.eq(running & (taken < code.n)), dut.i.payload.eq(received[taken])]

    with b.m.If(running & dut.o.valid):
        b.check("it gives the message", (given < code.k) & (dut.o.payload == Array(message)[given]))
    b.check("all of it", (time < METHOD.depth - 1) | (given == code.k))
    wrong_message = Cat(errors[-code.k :]).any()
    b.cover("t errors are mended", (given == code.k) & (weight == code.t) & wrong_message)
    return b


@pytest.mark.parametrize(
    "select", [0, *(pytest.param(select, marks=pytest.mark.slow) for select in (1, 2))]
)
def test_every_pattern_is_mended(select):
    prove(mending_bench(select), METHOD)


@pytest.mark.slow
def test_a_decoder_that_always_swaps_fails():
    bug = Bug(Cells, "discrepancy.any() & (slack >= 0)", "discrepancy.any()")
    refute(partial(mending_bench, 0), bug, "gives_the_message", METHOD)


def test_a_decoder_that_misses_a_step_fails():
    bug = Bug(ReedSolomonDecoder, "order.step.eq(~left[0])", "order.step.eq(~left[0] & ~last)")
    refute(partial(mending_bench, 0), bug, "gives_the_message", METHOD)
