"""A scrub reaches every memory that the engine's arithmetic writes, and spares only the key.

What a `Ram`, a `Scratch` and the array do with a scrub is for their own proofs to show.
"""

import pytest
from amaranth import Cat

from formal.bench import Bench
from formal.fragments import blocks_in
from formal.inside import Inside
from formal.mayo.instances import PRESETS
from formal.mayo.test_program import BLOCKS
from formal.planted import Bug
from formal.programs import TABLES_AS_LOGIC
from formal.runner import prove, refute, split_induction
from meds_hw.gateware.linalg.banks import Solver
from meds_hw.gateware.mayo.core import MayoEngine
from meds_hw.gateware.mayo.loops import SweepLoops
from meds_hw.gateware.mayo.sweeper import Sweeper
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime
from meds_hw.gateware.storage.store import Store

METHOD = split_induction(2)


def scrub_bench():
    b, engine = Bench(), MayoEngine(PRESETS["compact"])
    path = b.add(engine, hollow=[*(set(BLOCKS) - {Solver, Sweeper, Store}), Ram, SweepLoops]).path
    b.script += TABLES_AS_LOGIC
    scrub, shape = engine.scrub, path.shape
    keys = {
        "the oil vectors, U and P3": (Inside(path.store).ram.block, shape.key_at),
        "O's scalars": (Inside(path.sweeper).scalars.ram.block, shape.oil_page * shape.page),
    }
    for name, (ram, start) in keys.items():
        address = scrub.address[: len(ram.read.addr)]
        spared = ~scrub.ends_key & (address >= start) & (address < ram.depth)
        erases = ram.lifetime.ends(ram.scrub)
        b.check(f"only {name} are spared", erases == b.past(scrub.active & ~spared))
        b.check(f"the scrub passes over {name}", ram.scrub.address == b.past(address))
        b.cover(f"{name} are erased", erases & (ram.scrub.address == start))

    lasting = [ram for ram, _ in keys.values()]
    others = [ram for ram in blocks_in(b.m.submodules.dut, Ram) if ram not in lasting]
    assert others and all(ram.lifetime is Lifetime.COMMAND for ram in others)
    for block in (path.array, path.scratch, *others):
        differs = Cat(getattr(block.scrub, wire) != getattr(scrub, wire) for wire in SCRUB.members)
        b.check("the rest have every scrub", ~b.past(differs.any()))
    return b


def test_scrub():
    prove(scrub_bench(), METHOD)


@pytest.mark.slow
def test_a_solver_that_keeps_its_solution_fails():
    bug = Bug(Solver, "self.scrub, notes, solution)", "self.scrub, notes)")
    refute(scrub_bench, bug, "have_every_scrub", METHOD)
