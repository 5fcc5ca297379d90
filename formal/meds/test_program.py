"""The engine's program, with every block hollow: it may answer anything, at any time."""

import pytest
from amaranth import Module, Signal, Value

from formal.bench import Bench
from formal.meds.instances import CONFIG, AnySet
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import stays_ready
from meds_hw.config import CoreConfig
from meds_hw.gateware.meds.datapath import Datapath
from meds_hw.gateware.meds.engine import Engine
from meds_hw.gateware.meds.mover import Sink, Source
from meds_hw.gateware.meds.program.signature import SignatureSteps
from meds_hw.gateware.meds.seed_map import CODE_SEED, DIGEST, KEY_SEED, PATH, SALT, SEED
from meds_hw.protocol import Feature, Opcode

VERIFIER = CoreConfig(features=Feature.VERIFY)


def address_of_job(machine, port, **fields):
    """Where the program's one instruction is that gives `port` these constant fields."""
    columns = {name: k for k, (p, name) in enumerate(machine._fields) if machine._ports[p] is port}
    wanted = {columns[name]: getattr(value, "value", value) for name, value in fields.items()}
    (address,) = [
        address
        for address, step in enumerate(machine._instructions)
        if all(
            type(step.operands.get(k)) is int and step.operands[k] == v for k, v in wanted.items()
        )
    ]
    return address


def program_bench(config):
    b, engine = Bench(), Engine(config)
    blocks = Datapath(Module(), config, Signal(3)).blocks.values()
    dut = b.add(engine, hollow=set(map(type, blocks)))
    path, machine, m = dut["path"], dut["machine"], b.m
    control, params, opcode = engine.control, AnySet(b), b.constant(8, "opcode")
    m.d.comb += [control.select.eq(params.index), control.opcode.eq(opcode)]
    m.d.comb += control.run.eq(params.settled)
    b.hint((opcode == Opcode.VERIFY_RESIDENT) & path.seeds.job.ready & path.rounds.done)
    seeds, rounds, job = path.seeds, path.rounds, path.seeds.job.payload
    stays_ready(b, "mover", seeds.job, assumed=True)
    b.check("no job is lost", ~seeds.job.valid | seeds.job.ready)

    def issued(source, sink):
        return seeds.job.valid & (job.source == source) & (job.sink == sink)

    compares = seeds.job.valid & (job.sink == Sink.COMPARE)
    committed = b.since(rounds.done)
    hashed, compared = b.since(issued(Source.MESSAGE, Sink.PACKER) & committed), b.since(compares)
    with m.If(compares):
        whole = (job.source == Source.MEMORY) & (job.origin == DIGEST) & (job.count == SEED)
        b.check("compares the signature's whole digest", whole)
        b.check("once, after all rounds and the message", hashed & ~compared)
    verifies = opcode.matches(Opcode.VERIFY, Opcode.VERIFY_RESIDENT)
    complete = b.since(compared & seeds.job.ready)
    with m.If(control.finished & verifies):
        b.check("a verification ends after its comparison", b.past(complete, 2))
        b.cover("a valid signature", control.valid)
    agreed = b.past((seeds.agreed == SEED) & ~rounds.rejected)
    b.check("valid only if all words agreed and no round was rejected", control.valid == agreed)

    steps = machine._instructions
    here = b.latest(dut["fetch__addr"], dut["acting"])
    (after_rounds,) = [step.then.address for step in steps if step.condition is rounds.done]
    hashing = address_of_job(machine, seeds.job, source=Source.MESSAGE)
    comparing = address_of_job(machine, seeds.job, sink=Sink.COMPARE)
    waiting = max(k for k, step in enumerate(steps) if step.condition is seeds.job.ready)
    b.invariants(
        [
            (
                1,
                (here < len(steps))
                & (Value.cast(dut["current"]) == Value.cast(dut.word("table", here))),
            ),
            (here != 0, params.settled),
            (verifies & (here >= after_rounds), committed),
            (verifies & (here > hashing), hashed),
            (verifies, compared == (here > comparing)),
            (verifies & (here > waiting), complete),
            (here == comparing, verifies),
        ]
    )

    if Feature.KEYGEN in config.features:
        with m.If(issued(Source.MEMORY, Sink.PACKER) & (opcode != Opcode.KEYGEN)):
            b.check("no secret seed leaves", job.origin.matches(PATH, DIGEST, SALT, CODE_SEED))
        giving_key = address_of_job(
            machine, seeds.job, source=Source.MEMORY, origin=KEY_SEED, sink=Sink.PACKER
        )
        generates = opcode.matches(Opcode.KEYGEN, Opcode.KEYGEN_SEALED, Opcode.LOAD_SECRET_KEY)
        b.invariants(
            [
                ((here > 1) & (here < giving_key), generates),
                (here == giving_key - 1, opcode != Opcode.KEYGEN_SEALED),
                (here == giving_key, opcode == Opcode.KEYGEN),
            ]
        )

    # SymbiYosys cannot trace the undefined rows past the table's end unless it is logic by then.
    b.script += ["proc -norom", "memory_collect", "memory_map -rom-only"]
    return b


@pytest.mark.parametrize(
    "config", [VERIFIER, pytest.param(CONFIG, marks=pytest.mark.slow)], ids=["verifier", "whole"]
)
def test_program(config):
    prove(program_bench(config), bit_induction(4))


def test_a_program_that_compares_half_the_digest_fails():
    with planted(SignatureSteps, "Sink.COMPARE, self.digest_words", "Sink.COMPARE, 2"):
        refute(program_bench(VERIFIER), "whole_digest")
