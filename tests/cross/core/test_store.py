"""Sets with more rounds than a signer's store has room for. The tiny sets all fit."""

import pytest

from meds_hw.config import presets
from meds_hw.gateware.cross.shape import CrossShape
from meds_hw.protocol import Opcode
from meds_hw.schemes.cross import CROSS_RSDP_128_SMALL, CROSS_RSDPG_128_BALANCED, SCHEME
from tests.schemes.examples import Example
from tests.schemes.runs import preset_device


@pytest.mark.parametrize(
    ("params", "kept"),
    [(CROSS_RSDPG_128_BALANCED, range(0, 256, 2)), (CROSS_RSDP_128_SMALL, range(0, 256, 2))],
    ids=["every other round", "not even every other"],
)
def test_the_rounds_that_are_not_kept_are_expanded_again(params, kept):
    """The verifier of such a set grows its seeds on the station that expands them."""
    assert CrossShape(presets(SCHEME)["compact"]).kept_rounds(params) == kept
    core, example = preset_device(SCHEME, "compact").transport, Example(params, 0)
    core.pulse("wipe")
    example.prepare(core, Opcode.SIGN_PRECOMPUTED)
    assert example.agrees(core, Opcode.SIGN_PRECOMPUTED)
    assert example.agrees(core, Opcode.VERIFY)
