"""Error-correcting codes, whose timing never depends on the data or on its errors."""
