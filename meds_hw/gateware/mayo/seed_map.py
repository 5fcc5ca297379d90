"""Where each short value lies in the engine's scratch memory. Places and lengths are in words."""

from meds_hw.protocol import words
from meds_hw.schemes.mayo.limits import MAX_DIGEST_BYTES, MAX_SALT_BYTES
from meds_hw.schemes.mayo.sets import PUBLIC_SEED_BYTES

AES_WORDS = words(PUBLIC_SEED_BYTES)
"""Of a key, and of an IV."""

SECRET_KEY = 0
PUBLIC_SEED = SECRET_KEY + words(MAX_SALT_BYTES)
ZERO_IV = PUBLIC_SEED + AES_WORDS
"""Never written."""
DIGEST = ZERO_IV + AES_WORDS
RANDOMIZER = SALT = DIGEST + words(MAX_DIGEST_BYTES)
LAMBDA_KEY = SALT + words(MAX_SALT_BYTES)
"""With its IV behind it."""
END = LAMBDA_KEY + 2 * AES_WORDS

OF_THE_KEY = range(SECRET_KEY, ZERO_IV)
"""What a resident key keeps here."""
