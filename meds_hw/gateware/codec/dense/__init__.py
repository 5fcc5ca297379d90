"""Vectors from a byte stream in which their entries lie densely packed, eight at a time."""

from meds_hw.gateware.codec.dense.sampler import DenseSampler

__all__ = ["DenseSampler"]
