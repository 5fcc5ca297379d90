"""Vectors times stored matrices, with a DSP for each column."""

from meds_hw.gateware.linalg.vector.array import VectorArray
from meds_hw.gateware.linalg.vector.geometry import MatrixShape, StoredMatrix

__all__ = ["MatrixShape", "StoredMatrix", "VectorArray"]
