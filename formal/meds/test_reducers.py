"""Every reducer that MEDS's presets build gives its input mod q."""

import pytest

from formal.field_units import reducer_bench
from formal.fragments import blocks_in
from formal.runner import bit_induction, prove
from meds_hw.config import PRESETS
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.meds.core import Core
from meds_hw.schemes.meds.sets import primes


@pytest.mark.slow
def test_every_reducer_of_the_presets():
    instances = {}
    for config in PRESETS.values():
        for reducer in blocks_in(Core(config), Reducer):
            bounds = dict(zip(primes(config), reducer.bounds, strict=True))
            instances[str(bounds)] = Field(primes(config)), len(reducer.i), bounds.get
    assert len(instances) >= 6
    prove(reducer_bench(instances.values()), bit_induction(6))
