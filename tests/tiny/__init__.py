"""Two small schemes with no security at all, which keep the general code honest.

Between them they use all that a description allows, and their simulators build in seconds.
"""

PACKAGES = (f"{__name__}.kem", f"{__name__}.signature")
