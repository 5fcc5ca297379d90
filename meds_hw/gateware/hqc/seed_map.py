"""Where each short value lies in the engine's scratch memory. Addresses and lengths are in words.

What one hash gives in one piece lies together. Values that are never needed at once share a place.
"""

from meds_hw.protocol import words
from meds_hw.schemes.hqc.conventions import SALT_BYTES, SEED_BYTES

SEED, SALT_WORDS = words(SEED_BYTES), words(SALT_BYTES)

KEY_SEED = 0
RHO = REJECTION_SECRET = KEY_SEED + SEED
SIGMA = RHO + SEED
KEY_HASH = SIGMA + SEED
"""H of the public key."""
SEED_Y = SHARED_SECRET = KEY_HASH + SEED
SEED_H = THETA = SEED_Y + SEED
MESSAGE = SEED_H + SEED
SALT = MESSAGE + SEED
END = SALT + SALT_WORDS

OF_THE_KEY = range(SIGMA, KEY_HASH + SEED)
"""What a resident key keeps here."""
