"""Boards and the bitstream flow."""
