# amaranth: UnusedElaboratable=no
import pytest

from meds_hw.gateware.codec.pack import Packer
from meds_hw.gateware.codec.sampler import Sampler
from meds_hw.gateware.codec.unpack import Unpacker
from meds_hw.gateware.field.field import Field


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: Packer(Field((13, 16411))), "at most 14 bits, not 15"),
        (lambda: Sampler(Field((65537,))), "at most 16 bits, not 17"),
        (lambda: Unpacker(Field((2**61 - 1,)), 10), "at most 32 bits, not 61"),
        (lambda: Unpacker(Field((13,)), 0), "max_pairs"),
    ],
)
def test_unsupported_parameters_are_refused(build, reason):
    with pytest.raises(ValueError, match=reason):
        build()
