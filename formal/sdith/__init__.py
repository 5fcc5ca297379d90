"""The proofs about SDitH's own blocks."""
