import gc
import warnings

import pytest
from amaranth.hdl import UnusedElaboratable


@pytest.fixture(autouse=True)
def hollow_parts_are_unused():
    """A hollow block never elaborates the parts that it has made, and that is no mistake."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusedElaboratable)
        yield
        gc.collect()
