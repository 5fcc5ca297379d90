"""Driving a core from Python."""
