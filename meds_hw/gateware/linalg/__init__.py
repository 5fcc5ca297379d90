"""Matrix products and elimination over a prime field."""
