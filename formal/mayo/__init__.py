"""The proofs about MAYO's own blocks."""
