"""Field arithmetic: modulo a prime that is chosen at run time, and in GF(2^m)."""
