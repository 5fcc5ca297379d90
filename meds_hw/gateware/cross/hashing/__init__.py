"""The Keccak cores, and what keeps them at work."""
