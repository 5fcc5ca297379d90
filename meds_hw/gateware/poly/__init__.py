"""Arithmetic on polynomials."""
