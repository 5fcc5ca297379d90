"""When to give up on a core that takes and gives no word."""

from typing import Any

from meds_hw.config import CoreConfig

_MARGIN = 2
_ALLOWANCE = 500_000
"""For the scrubs around a command, and for an entropy source to give its words."""


def patience(config: CoreConfig[Any]) -> int:
    """The cycles without a word after which a core counts as hung."""
    return _MARGIN * config.scheme.longest_silence(config) + _ALLOWANCE
