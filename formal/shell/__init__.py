"""Proofs of the shell, which hold for any engine."""
