"""The proofs about CROSS's own blocks."""
