"""Polynomials, lowest coefficient first. *Position* j is the element whose byte is j."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.sdith.fields import ByteField, field_of
from meds_hw.schemes.sdith.sets import SdithSet


def with_roots(field: ByteField, roots: Iterable[int]) -> Elements:
    """Π (X − root), with its leading 1."""
    product = np.ones(1, np.uint8)
    for root in roots:
        product = field.subtract(np.append(0, product), np.append(field.multiply(product, root), 0))
    return product


def quotients(field: ByteField, polynomial: Elements, roots: Elements) -> Elements:
    """Row j is the polynomial divided by X − roots[j]."""
    columns = [np.zeros_like(roots)]
    for coefficient in polynomial[:0:-1]:
        columns.append(field.add(field.multiply(columns[-1], roots), coefficient))
    return np.column_stack(columns[:0:-1])


@cache
def vanishing_polynomial(params: SdithSet) -> Elements:
    """F, which is zero at all n positions. It has n + 1 coefficients."""
    return with_roots(field_of(params.q), range(params.n))


@cache
def lagrange_weights(params: SdithSet) -> Elements:
    """g, where g_j = 1 / Π (j − j′) over the other positions j′."""
    field, positions = field_of(params.q), np.arange(params.n)
    products = np.ones(params.n, np.uint8)
    for other in positions:
        differences = field.subtract(positions, other)
        differences[other] = 1
        products = field.multiply(products, differences)
    return field.invert(products)
