"""Where each seed lies in the word mover's memory. Addresses and lengths are in words.

Neighbours are in the order in which MEDS derives or stores them, so that one job moves several.
"""

from meds_hw.gateware.meds.rounds import SLOTS
from meds_hw.protocol import words
from meds_hw.schemes.meds.limits import MAX_ROUNDS
from meds_hw.schemes.meds.sets import SEED_BYTES, ceil_log2

SEED = words(SEED_BYTES)

KEY_SEED = 0
CODE_SEED = KEY_SEED + SEED
"""σ_G, from which the base code is drawn."""

SALT = CODE_SEED + SEED
ROOT = SALT + SEED
"""A walk down the tree keeps two siblings for each level: node (level, side) is at
SALT + SEED·(2·level + side). The root is on side 1, and has the salt for a sibling."""

_LEVELS = ceil_log2(MAX_ROUNDS) + 2
"""The root's, those down to the leaves, and one for the address of a leaf's children."""

DELTA = SALT + 2 * _LEVELS * SEED
"""δ, the seed of a signature."""
DIGEST = DELTA + SEED

FIRST, SECOND, CHAIN = (DIGEST + k * SEED for k in (1, 2, 3))
"""What a round or a key's attempt derives: two matrices' seeds, and the seed to go on with."""

LEAVES = CHAIN + SEED
"""The tree seed of the round in each slot."""

PATH = LEAVES + SLOTS * SEED
"""The signature's path, up to the memory's end."""
