"""The MEDS core and the blocks that know the scheme."""
