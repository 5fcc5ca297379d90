"""The first-order Reed–Muller code of 128 bits for a byte, repeated."""

from meds_hw.gateware.codes.reed_muller.code import ReedMullerCode
from meds_hw.gateware.codes.reed_muller.decoder import ReedMullerDecoder
from meds_hw.gateware.codes.reed_muller.encoder import ReedMullerEncoder

__all__ = ["ReedMullerCode", "ReedMullerDecoder", "ReedMullerEncoder"]
