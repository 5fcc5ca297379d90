"""The sampler that is proved, and places in its streams, which count round."""

from meds_hw.gateware.codec.dense.layouts import Layouts

MODULI = (7, 127, 509, 126, 508)
LIMITS = {"max_bytes": 14_000, "max_length": 832, "max_rows": 150, "tag": 2}
LAYOUTS = Layouts(MODULI, **LIMITS)
PLACE = 6
"""The bits of a place."""


def gap(start, stop):
    return (stop - start)[:PLACE]


def within(place, start, stop):
    return gap(start, place) < gap(start, stop)


def aligned(place):
    return place & ~7
