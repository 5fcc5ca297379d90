"""Linear algebra over GF(2^m) on wide vectors: an array of banks, and a solver that runs on it."""

from meds_hw.gateware.linalg.banks.array import BankArray
from meds_hw.gateware.linalg.banks.geometry import BankGeometry
from meds_hw.gateware.linalg.banks.schedule import LinearSystem
from meds_hw.gateware.linalg.banks.solver import Solver

__all__ = ["BankArray", "BankGeometry", "LinearSystem", "Solver"]
