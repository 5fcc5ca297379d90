"""Proofs about the gateware, and what they are built with. See docs/proofs.md."""
