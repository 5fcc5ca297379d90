"""Proofs of the blocks that know MEDS."""
