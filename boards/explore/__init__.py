"""The design space: cores of every size, and their blocks, beside the published ones."""
