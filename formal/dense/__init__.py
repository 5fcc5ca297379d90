"""A bench for each part of a `DenseSampler`, at full size.

Those that move data number their bytes or entries, modulo a little more than can be inside, and
follow the one at a place that the solver chooses.
"""
