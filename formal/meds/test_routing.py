"""The small blocks that only pass words on, around parts that have proofs of their own."""

from formal.bench import Bench
from formal.meds.instances import CONFIG, FIELD
from formal.runner import prove
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.pack import Packer
from meds_hw.gateware.codec.sampler import Sampler
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.linalg.diagonal import Diagonal
from meds_hw.gateware.meds.outlet import Outlet
from meds_hw.gateware.meds.xof import Xof, XofOutput
from meds_hw.schemes.meds.sets import max_n


def check_xof(b):
    xof = Xof(FIELD)
    dut = b.add(xof, name="xof", hollow=[Sponge, Sampler])
    sponge, sampler = dut.sponge, dut.sampler
    restarting = xof.start.valid | sponge.clear
    check_streams(b, xof, prefix="xof ", unless=restarting)
    for part in (sponge, sampler):
        check_streams(b, part, prefix="xof part ", unless=restarting, hollow=True)
    output = b.latest(xof.start.payload, xof.start.valid)
    readers = {
        XofOutput.WORDS: xof.words,
        XofOutput.ELEMENTS: sampler.i,
        XofOutput.CHALLENGE: xof.challenge,
    }
    with b.m.If(b.since(xof.start.valid)):
        for kind, reader in readers.items():
            b.check(
                "each word goes to its reader alone",
                fires(reader) == fires(sponge.o) & (output == kind),
            )
            b.check("unchanged", reader.payload == sponge.o.payload)


def check_outlet(b):
    outlet = Outlet(FIELD)
    dut = b.add(outlet, name="outlet", hollow=[Packer, Sponge])
    packer, sponge = dut.packer, dut.sponge
    check_streams(b, outlet, prefix="outlet ")
    for part in (packer, sponge):
        check_streams(b, part, prefix="outlet part ", hollow=True)
    changes = outlet.answering != b.past(outlet.answering)
    b.assume("the outlet turns to the host only while idle", ~changes | ~b.past(packer.o.valid))
    word, passes = packer.o.payload, fires(packer.o)
    b.check("the hash gets every word", fires(sponge.i) == passes & ~outlet.answering)
    b.check(
        "or the host every one with bytes",
        fires(outlet.results) == passes & outlet.answering & ~(word.last & (word.size == 0)),
    )
    b.check("unchanged", (sponge.i.payload == word) & (outlet.results.payload == word.data))


def check_diagonal(b):
    diagonal = Diagonal(FIELD, max_n(CONFIG))
    b.add(diagonal, name="diagonal")
    b.m.d.comb += [diagonal.n.eq(b.constant(5)), diagonal.value.eq(b.constant(FIELD.width))]
    check_streams(b, diagonal, prefix="diagonal ", unless=diagonal.restart)


def test_routing():
    b = Bench()
    check_xof(b)
    check_outlet(b)
    check_diagonal(b)
    prove(b)
