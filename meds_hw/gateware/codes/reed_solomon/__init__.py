"""Systematic Reed–Solomon codes over GF(2^m)."""

from meds_hw.gateware.codes.reed_solomon.code import ReedSolomonCode
from meds_hw.gateware.codes.reed_solomon.decoder import ReedSolomonDecoder
from meds_hw.gateware.codes.reed_solomon.encoder import ReedSolomonEncoder

__all__ = ["ReedSolomonCode", "ReedSolomonDecoder", "ReedSolomonEncoder"]
