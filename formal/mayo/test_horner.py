"""A jump of `Horner` is so many single steps, and only the m elements count, but all of them."""

from functools import partial

import pytest
from amaranth import Cat, Const, Mux, Signal

from formal.bench import Bench
from formal.mayo.instances import PRESETS
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.test_binary_field import shift_and_add
from formal.tiers import quick_only
from meds_hw.gateware.mayo.folds import JUMPS
from meds_hw.gateware.mayo.horner import HORNER_STEP, Horner, _feedback
from meds_hw.gateware.mayo.shape import FIELD
from meds_hw.gateware.select import select
from meds_hw.schemes.mayo.limits import WORD_ELEMENTS

METHOD = split_induction(4)
WORD_BITS = FIELD.width * WORD_ELEMENTS


def times_z(b, params, vector):
    """One step: all elements move up, and the one that falls off comes back times the tail."""
    top, moved = vector[-FIELD.width :], Cat(Const(0, FIELD.width), vector[: -FIELD.width])
    tail = Cat(shift_and_add(FIELD, top, Const(factor, FIELD.width)) for factor in params.tail)
    product = Signal(len(vector))  # A named wire keeps the expressions small.
    b.m.d.comb += product.eq(moved ^ tail)
    return product


def horner_bench(sets):
    """The reference reads only the first m elements, so those above can reach nothing."""
    b = Bench()
    dut = b.add(Horner(sets, WORD_BITS))
    index = b.constant(range(len(sets)), "set")
    b.m.d.comb += dut.select.eq(index)
    step = HORNER_STEP(b.past(dut.step))
    added = Cat(Mux(adds, dut.word, 0) for adds in step.adds)
    for number, params in enumerate(sets):
        powers = [total := dut.sum[: FIELD.width * params.m]]
        for _ in range(max(JUMPS)):
            powers.append(times_z(b, params, powers[-1]))
        jumped = Mux(step.restarts, 0, select(step.jump, [powers[jump] for jump in JUMPS]))
        due, was_zero = b.past(jumped ^ added[: len(total)]), b.past(total == 0, 2)
        with b.m.If(b.past(1, 2) & (index == number)):
            b.check(f"a jump is so many steps in {params.name}", total == due)
            b.check(f"zero means all of {params.name}", dut.is_zero == was_zero)
            b.cover(f"{params.name} is not zero", ~dut.is_zero)
    b.cover("zero under garbage", dut.is_zero & b.past(dut.sum.any(), 2))
    return b


@pytest.mark.parametrize("name", quick_only("compact", among=PRESETS))
def test_horner(name):
    prove(horner_bench(PRESETS[name].sets), METHOD)


FAULTS = {
    "the last elements are not tested": (Bug(Horner, "index(end)]", "index(end) - 1]"), "all_of"),
    "the tail is cut short": (Bug(_feedback, "TAIL_ELEMENTS - 1", "TAIL_ELEMENTS - 2"), "a_jump"),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_register_fails(fault):
    refute(partial(horner_bench, PRESETS["compact"].sets), *FAULTS[fault], METHOD)
