"""The leaves' shares, and the parties that they add up to. A share is an array's last axis."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.sdith.fields import elements_of, field_of
from meds_hw.model.sdith.hashes import ElementStream
from meds_hw.schemes.sdith.conventions import POINT_BYTES
from meds_hw.schemes.sdith.sets import SdithSet


class Share(NamedTuple):
    """Views of one share's parts, or of those of many. The gap is left out."""

    witness: Elements
    a: Elements
    """Points, by half and then by l < t. So is `b`."""
    b: Elements
    c: Elements
    """t points. In the sum of all shares, c[l] = Σ a[ν][l]·b[ν][l] over the halves ν."""

    @classmethod
    def of(cls, params: SdithSet, shares: Elements) -> "Share":
        sizes = (params.witness_bytes, params.gap, params.points_bytes, params.points_bytes)
        witness, _, a, b, c = np.split(shares, list(accumulate(sizes)), axis=-1)
        many, points = shares.shape[:-1], (params.t, POINT_BYTES)
        a, b = (each.reshape(*many, params.d, *points) for each in (a, b))
        return cls(witness, a, b, c.reshape(*many, *points))


def draw_shares(params: SdithSet, leaves: Mapping[int, bytes]) -> Elements:
    """Row i is the share of leaf i, or zero if it has no seed. The last leaf draws only a and b."""
    shares = np.zeros((params.leaves, params.share_bytes), np.uint8)
    a_and_b = slice(params.witness_bytes + params.gap, -params.product_bytes)
    for i, seed in leaves.items():
        drawn = shares[i, a_and_b] if i == params.leaves - 1 else shares[i]
        drawn[:] = ElementStream.of(params, seed).draw(len(drawn))
    return shares


def with_aux(params: SdithSet, shares: Elements, aux: bytes) -> Elements:
    """The shares, with the last leaf's witness and c filled in."""
    completed, size = shares.copy(), params.witness_bytes
    completed[-1, :size], completed[-1, -params.product_bytes :] = np.split(
        elements_of(aux), [size]
    )
    return completed


def side_of(params: SdithSet, leaf: int, j: int) -> int:
    """Where a leaf lies in dimension j of the hypercube. Dimension 0 is the index's top bit."""
    return leaf >> params.depth - 1 - j & 1


def parties(params: SdithSet, shares: Elements) -> Elements:
    """Entry (j, side) is the sum of the shares on that side of dimension j."""
    field, size = field_of(params.q), params.share_bytes
    cuts = (shares.reshape(1 << j, 2, -1, size) for j in range(params.depth))
    return np.array([field.sum(field.sum(each, axis=2)) for each in cuts])
