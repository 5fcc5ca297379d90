"""The inner signals that a block shows to its proofs."""

from types import SimpleNamespace
from typing import Any


def expose(block: Any, **probes: Any) -> None:
    """Publish signals, state machines or parts of `block` as `block.probes.NAME`.

    A block calls this as it elaborates. Proofs see nothing else of its inside, so all other names
    are free to change. Probes add no logic.
    """
    vars(vars(block).setdefault("probes", SimpleNamespace())).update(probes)
