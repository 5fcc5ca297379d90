"""Serial link and bus wrappers."""
