"""Sequences written as programs."""
