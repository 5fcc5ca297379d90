"""The proofs about HQC's own blocks."""
