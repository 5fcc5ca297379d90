"""How two stations divide their work."""

from meds_hw.schemes.sdith.conventions import INDEX_BYTES
from meds_hw.schemes.sdith.sets import SdithSet

_CYCLES_PER_BLOCK = 26
_PAUSES = 100
"""What a tree's pauses cost, less what it costs to park h1."""


def leaves_of(params: SdithSet, number: int, stations: int) -> range:
    """The first station also grows a tree and the second also hashes h1, so these even them out."""
    if stations == 1:
        return range(params.leaves)
    rate = params.hashes.hash_rate
    blocks = (1 + params.digest_size + 2 * INDEX_BYTES + params.seed_size) // rate + 1
    extra = (params.leaves * params.digest_size + params.aux_bytes) / rate
    first = round((extra - _PAUSES / _CYCLES_PER_BLOCK) / (2 * blocks))
    first = min(max(first, 1), params.leaves - 1)
    return range(first, params.leaves) if number else range(first)


def repetitions_of(params: SdithSet, number: int, stations: int) -> range:
    """Those that a station opens."""
    return range(params.tau * number // stations, params.tau * (number + 1) // stations)
