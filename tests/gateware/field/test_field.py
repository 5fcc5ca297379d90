import pytest

from meds_hw.gateware.field.field import Field


@pytest.mark.parametrize("q", [-3, 0, 1, 2, 9, 4095, 4096, 2039**2])
def test_only_odd_primes_are_accepted(q):
    with pytest.raises(ValueError, match=f"{q} is not an odd prime"):
        Field((4093, q))


def test_no_primes_are_refused():
    with pytest.raises(ValueError, match="at least one"):
        Field(())
