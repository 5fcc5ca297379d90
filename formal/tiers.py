"""Dividing a proof's instances between the tiers."""

import pytest


def quick_only(quick, *, among):
    """Parameters for a test, of which all but one are in the slow tier."""
    return [pytest.param(each, marks=[pytest.mark.slow] * (each != quick)) for each in among]
