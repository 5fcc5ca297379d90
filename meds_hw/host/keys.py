"""A key's length gives its parameter set. Where it gives none, say what the bytes seem to be."""

import re
from collections.abc import Sequence

from meds_hw.params import known_sets
from meds_hw.protocol import PacketField
from meds_hw.schemes.description import SchemeSet

_HEX_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*(0[xX])?[0-9a-fA-F][0-9a-fA-F\s:]{63,}")

HEX_ADVICE = "it is hex text, and raw bytes are needed (`xxd -r -p` converts it)"


def is_hex_text(data: bytes) -> bool:
    return _HEX_TEXT.fullmatch(data) is not None


def set_of_key(
    key: bytes, kind: PacketField, sets: Sequence[SchemeSet] = known_sets()
) -> SchemeSet:
    """The set of a public or a secret key, or a ValueError with the cause."""

    def not_a_key(reason: str) -> ValueError:
        return ValueError(f"not a {kind.value}: {reason}")

    if not key:
        raise not_a_key("it is empty")
    if is_hex_text(key):
        raise not_a_key(HEX_ADVICE)
    matches = [params for params in sets if params.size(kind) == len(key)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = " and ".join(params.name for params in matches)
        raise ValueError(f"{names} have {kind.value}s of the same length, so give only one of them")

    for params in sets:
        for other, size in [
            ("public key", params.public_key_bytes),
            ("secret key", params.secret_key_bytes),
            ("signature", params.signature_bytes),
        ]:
            if size == len(key):
                raise not_a_key(f"its {size} bytes are the length of a {params.name} {other}")
    nearest = min(sets, key=lambda params: abs(params.size(kind) - len(key)))
    raise not_a_key(
        f"no parameter set has one of {len(key)} bytes"
        f" (the nearest is {nearest.name}, with {nearest.size(kind)})"
    )
