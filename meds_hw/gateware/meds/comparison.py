"""The blocks that `meds-hw explore` sets beside those of "Unified MEDS Accelerator".

Ours and theirs have both primes. Nothing in a `PublishedBlock` is measured by this project.
"""

from meds_hw.config import CoreConfig
from meds_hw.figures import BlockTable, ComparedBlock, PublishedBlock, Workload
from meds_hw.gateware.field.field import Field
from meds_hw.protocol import WORD_BYTES
from meds_hw.schemes.meds.figures import BLOCK_BYTES
from meds_hw.schemes.meds.sets import STANDARD_SETS, primes

SIZES = (14, 22, 30)
_FIELD, _N = Field(primes(CoreConfig(STANDARD_SETS))), max(SIZES)
_MATRICES = tuple(Workload(n * n // 2, {"n": n}) for n in SIZES)
"""A beat has two elements."""

_BLOCKS = {
    "add": ComparedBlock(
        "add",
        "meds_hw.gateware.field.arithmetic:Adder",
        (_FIELD,),
        PublishedBlock(33, 0, (1,), 201),
    ),
    "multiply": ComparedBlock(
        "multiply",
        "meds_hw.gateware.field.arithmetic:Multiplier",
        (_FIELD,),
        PublishedBlock(46, 1, (4,), 343),
    ),
    "SHAKE256": ComparedBlock(
        "SHAKE256",
        "meds_hw.gateware.keccak.sponge:Sponge",
        (),
        PublishedBlock(4468, 0, (24,), 226),
        "i",
        (Workload(BLOCK_BYTES // WORD_BYTES),),
    ),
    "n×n matrix product, 8 lanes": ComparedBlock(
        "n×n matrix product",
        "meds_hw.gateware.linalg.multiplier:MatrixMultiplier",
        (_FIELD, _N),
        PublishedBlock(753, 8, (400, 1460, 3608), 196),
        "o",
        _MATRICES,
    ),
    "n×n² systemizer, 8×8 array": ComparedBlock(
        "n×n inverse, 8 lanes",
        "meds_hw.gateware.linalg.systemizer:Systemizer",
        (_FIELD, _N, 8, True),
        PublishedBlock(8333, 72, (794, 4069, 13490), 169),
        "i",
        _MATRICES,
    ),
    "π, 8 × 4 lanes": ComparedBlock(
        "π and the product with that inverse",
        "meds_hw.gateware.meds.transform:Transform",
        (_FIELD, _N, _N**3 // 4, 4, 4, False),
        PublishedBlock(4732, 32, (6796, 24364, 59596), 217),
        "b",
        _MATRICES,
    ),
}

BLOCKS = BlockTable(_BLOCKS, f"Three figures are for n = {SIZES}.")
