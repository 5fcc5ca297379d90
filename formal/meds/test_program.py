"""The engine's program loses no job, and calls a signature valid only once it has compared it."""

from functools import partial

import pytest

from formal.meds.contracts import move_contract, store_job_contract
from formal.meds.instances import CONFIG
from formal.meds.program import CYCLES, METHOD, Running
from formal.planted import Bug
from formal.runner import prove, refute
from meds_hw.config import CoreConfig
from meds_hw.gateware.meds.mover import Sink, Source
from meds_hw.gateware.meds.program.signature import SignatureSteps
from meds_hw.gateware.meds.seed_map import DIGEST, SEED
from meds_hw.protocol import Feature, Opcode

VERIFIER = CoreConfig(features=Feature.VERIFY)


def check_jobs(p):
    """The program offers a job for one cycle only, the one after it has seen `ready`."""
    b = p.b
    move_contract(b, p.path.seeds, assumed=False)
    b.check("no job is lost", ~p.mover.valid | p.mover.ready)
    for name, store in [("left", p.path.left), ("right", p.path.right)]:
        store_job_contract(b, name, store, assumed=True)
        b.check(f"no job of the {name} store is lost", ~store.job.valid | store.job.ready)
        if p.path.sign:
            b.cover(f"the {name} store has a job after the rounds", store.job.valid & p.rounds_over)


def check_verdict(p):
    b, control, mover, rounds, here = p.b, p.control, p.path.seeds, p.path.rounds, p.here
    compares = p.moves(sink=Sink.COMPARE)
    hashed = b.since(p.moves(source=Source.MESSAGE, sink=Sink.PACKER) & p.rounds_over)
    compared = b.since(compares)
    with b.m.If(compares):
        whole = p.moves(source=Source.MEMORY, origin=DIGEST, count=SEED)
        b.check("compares the signature's whole digest", whole)
        b.check("once, after all rounds and the message", hashed & ~compared)
    verifies = p.opcode.matches(Opcode.VERIFY, Opcode.VERIFY_RESIDENT)
    complete = b.since(compared & mover.job.ready)
    with b.m.If(control.finished & verifies):
        b.check("a verification ends after its comparison", b.past(complete, 2))
        b.cover("a valid signature", control.valid)
    agreed = b.past((mover.agreed == SEED) & ~rounds.rejected)
    b.check("valid only if all words agreed and no round was rejected", control.valid == agreed)

    hashing = p.address_of_move(source=Source.MESSAGE)
    comparing = p.address_of_move(sink=Sink.COMPARE)
    b.invariants(
        [
            (verifies & (here >= p.after_rounds), p.rounds_over),
            (verifies & (here > hashing), hashed),
            (verifies, compared == (here > comparing)),
            (verifies & (here > max(p.testing(mover.job.ready))), complete),
            (here == comparing, verifies),
        ]
    )


def program_bench(config):
    p = Running(config)
    p.b.hint(p.opcode.matches(Opcode.VERIFY_RESIDENT, Opcode.SIGN_RESIDENT))
    check_jobs(p)
    check_verdict(p)
    return p.b


@pytest.mark.parametrize(
    "config", [VERIFIER, pytest.param(CONFIG, marks=pytest.mark.slow)], ids=["verifier", "whole"]
)
def test_program(config):
    prove(program_bench(config), METHOD, cover_depth=CYCLES)


def test_a_program_that_compares_half_the_digest_fails():
    bug = Bug(SignatureSteps, "Sink.COMPARE, self.digest_words", "Sink.COMPARE, 2")
    refute(partial(program_bench, VERIFIER), bug, "whole_digest", METHOD)


def test_a_program_that_reads_a_store_while_the_rounds_run_fails():
    bug = Bug(SignatureSteps, "p.here(drawn)", "p.here(drawn); p.read_left(0, 'a')")
    refute(partial(program_bench, VERIFIER), bug, "left_store_is_lost", METHOD)
