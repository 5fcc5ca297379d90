"""The guards on everything that is written for users: `Draft` for a file, `OutputFolder` for many.

No file of the user's is replaced unasked, none is left half written, and none becomes readable to
more people than it was.
"""

from meds_hw.outputs.draft import Draft, blaming, publish_together
from meds_hw.outputs.folder import OutputFolder

__all__ = ["Draft", "OutputFolder", "blaming", "publish_together"]
