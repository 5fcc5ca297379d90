"""The tree of seeds and digests: where its nodes lie, which to hash, and which to publish."""

from meds_hw.gateware.cross.tree.layout import leaf_place, places, root_place
from meds_hw.gateware.cross.tree.tree import Tree

__all__ = ["Tree", "leaf_place", "places", "root_place"]
