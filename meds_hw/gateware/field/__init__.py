"""Arithmetic modulo a prime that is chosen at run time."""
