"""`python -m meds_hw` is `meds-hw`."""

import sys

from meds_hw.cli import script

sys.exit(script())
