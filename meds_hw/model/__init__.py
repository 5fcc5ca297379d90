"""A bit-exact NumPy model of MEDS."""
