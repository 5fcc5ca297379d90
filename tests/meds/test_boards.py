"""What MEDS's cores ask of the boards' flow, and the tiny ones do not."""

import pytest

from tests.boards.conftest import run  # noqa: F401
from tests.boards.vivado import check_sources_for_vivado


@pytest.mark.slow
def test_the_sources_for_vivado_keep_the_hash_s_layers_apart(run):  # noqa: F811
    check_sources_for_vivado(run, "meds", ["keep_hierarchy", "ram_style"])
