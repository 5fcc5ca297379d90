"""What the proofs of the sampler, the packer and the unpacker share.

Each block is proved at full width, with the prime chosen at run time.
"""

import pytest
from amaranth import Array, Cat, Const, Value

from formal.bench import Bench
from formal.instances import FIELD
from formal.sequences import check_sequence
from formal.streams import check_streams, fires, stream_ports
from meds_hw.gateware.field.field import Field

each_field = pytest.mark.parametrize(
    "field", [FIELD, pytest.param(Field((4093,)), marks=pytest.mark.slow)], ids=["both", "4093"]
)


def codec_bench(block, field):
    """A bench on which the prime is chosen once, the block's inside, and `by_prime`.

    `by_prime(f)` is `f(q)` for the chosen prime q.
    """
    b = Bench()
    dut = b.add(block)
    prime = b.constant(field.index, "prime")
    b.m.d.comb += block.prime.eq(prime)
    with b.m.If(b.past(Const(1))):
        b.check("invariant prime", dut.prime_held == prime)
    with b.m.Else():
        offers = Cat(port.valid for _, port, is_output in stream_ports(block) if not is_output)
        b.assume("the prime is set a cycle before the first input", offers == 0)
    check_streams(b, block, unless=getattr(block, "clear", 0))
    b.cover("the last prime is used", (prime == field.index[-1]) & fires(block.o))
    return b, dut, lambda option: Value.cast(Array(map(option, field.primes))[prime])


def check_output(b, dut, o, due, value, clear=0):
    """Each `value` that is `due` goes through the skid buffer to `o`.

    Gives the signal with which the block's pipeline advances.
    """
    skid = dut.output
    held = [(o.valid, o.payload), (~skid.i.ready, skid.spare)]
    entering, leaving = [(due & skid.i.ready, value)], [(fires(o), o.payload)]
    check_sequence(b, "output", entering, held, leaving, clear=clear)
    b.check(
        "invariant output", (skid.i.valid == due) & (~due | (value == skid.i.payload.as_value()))
    )
    b.check("only a stall stops it", skid.i.ready | o.valid & ~b.past(o.ready))
    return skid.i.ready
