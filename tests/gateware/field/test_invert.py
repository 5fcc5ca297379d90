# amaranth: UnusedElaboratable=no

import pytest

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.invert import Inverter
from tests.gateware.field.pipeline import check_pipeline


@pytest.mark.parametrize("primes", [(4093, 2039), (4093,), (13, 11, 17)], ids=str)
def test_every_element(primes):
    inverter = Inverter(Field(primes))
    check_pipeline(
        inverter, primes, [inverter.i], lambda q: zip(range(q)), lambda x, q: pow(x, q - 2, q)
    )


def test_a_huge_table_is_refused():
    with pytest.raises(ValueError, match="at most 16 bits, not 31"):
        Inverter(Field((2**31 - 1,)))
