"""MAYO's engine: one array of GF(16) multipliers, with the public matrix streaming past it."""
