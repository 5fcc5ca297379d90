"""Keccak-f[1600] and its sponge."""
