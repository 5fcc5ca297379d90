"""The sponges that are proved. Each has its full width, and a round whose result is any value.

In their proofs, the properties called "invariant" tie the sponge's registers to the bench's model,
which makes the proof inductive.
"""

from collections.abc import Sequence
from typing import NamedTuple

from formal.bench import Bench
from meds_hw.gateware.keccak.jobs import Jobs
from meds_hw.gateware.keccak.modes import (
    SHA3_224,
    SHA3_256,
    SHA3_384,
    SHA3_512,
    SHAKE128,
    SHAKE256,
    Mode,
)
from meds_hw.gateware.keccak.sponge import Sponge


class Form(NamedTuple):
    modes: Sequence[Mode]
    squeeze_words: int | None = None
    jobs: Jobs | None = None

    def add_to(self, b: Bench, **options):
        sponge = Sponge(modes=self.modes, squeeze_words=self.squeeze_words, jobs=self.jobs)
        dut = b.add(sponge, **options)
        b.remove(dut.permutation.round_output)
        return dut


FIPS_202 = (SHAKE128, SHAKE256, SHA3_224, SHA3_256, SHA3_384, SHA3_512)
HASH = Form([SHAKE256], squeeze_words=4)
XOF = Form([SHAKE256])
MODES = Form(FIPS_202)
JOBS = Form(FIPS_202, jobs=Jobs(255, open_ended=True))
DIGEST_JOBS = Form([SHA3_256, SHA3_384, SHA3_512], jobs=Jobs(8))

# With blocks of a few words, proofs and the search for a planted bug are quick.
_SHORT = (Mode(16, 0x1F), Mode(24, 0x06), Mode(8, 0x01))
SMALL_XOF = Form(_SHORT[:1])
SMALL_MODES = Form(_SHORT)
SMALL_JOBS = Form(_SHORT, jobs=Jobs(6, open_ended=True))
