"""The MEDS core."""

from meds_hw.config import presets
from meds_hw.gateware.meds.engine import MedsEngine
from meds_hw.gateware.shell.core import Shell
from meds_hw.schemes.meds import SCHEME
from meds_hw.schemes.meds.sets import MedsConfig

_FAST = presets(SCHEME)["fast"]


class Core(Shell):
    """Generates MEDS keys, signs and verifies."""

    def __init__(self, config: MedsConfig = _FAST) -> None:
        super().__init__(MedsEngine(config))
