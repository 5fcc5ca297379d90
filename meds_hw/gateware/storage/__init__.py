"""Memories and queues, and how they forget."""
