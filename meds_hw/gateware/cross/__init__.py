"""CROSS: its engine, its program and the blocks that are its own."""
