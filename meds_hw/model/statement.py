"""The way from a parameter set to its scheme's own model, and the checks that all schemes share."""

from importlib import import_module
from types import ModuleType

from meds_hw.params import require_operation
from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet


def statement(params: SchemeSet, operation: Feature, **values: bytes) -> ModuleType:
    """The scheme's model, once it is known to have this operation and `values` fit the set.

    They are named like the members of `PacketField`, and a seed is the operation's raw one.
    """
    require_operation(params, operation)
    for name, value in values.items():
        field = PacketField[name.upper()]
        is_seed = field is PacketField.SEED
        size = params.seed_bytes(operation, raw=True) if is_seed else params.size(field)
        if len(value) != size:
            raise ValueError(f"a {params.name} {field} is {size} bytes long, not {len(value)}")
    return import_module(params.scheme.model)
