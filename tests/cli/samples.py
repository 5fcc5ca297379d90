"""Keys and results of the tiny schemes, from their models.

The keys' lengths fit their sets alone, so a command line that has one needs no other option.
"""

from dataclasses import replace

from meds_hw import model
from meds_hw.host import kat
from tests.tiny.kem import TINY_KEM_LONG as KEM_SET
from tests.tiny.signature import TINY_SIG_LONG as SIG_SET

KEY_SEED, SIGNING_SEED = kat.seeds_of(kat.nist_records(SIG_SET)[0])
PUBLIC_KEY, SECRET_KEY = model.keygen(SIG_SET, KEY_SEED)
MESSAGE = b"a message that ends in the middle of a word"
SIGNATURE = model.sign(SIG_SET, SECRET_KEY, MESSAGE, SIGNING_SEED)

KEM_KEY_SEED, KEM_SEED = kat.seeds_of(kat.nist_records(KEM_SET)[0])
KEM_PUBLIC_KEY, KEM_SECRET_KEY = model.keygen(KEM_SET, KEM_KEY_SEED)
CIPHERTEXT, SHARED_SECRET = model.encapsulate(KEM_SET, KEM_PUBLIC_KEY, KEM_SEED)

CUSTOM_KEM = """\
scheme = "tinykem"
parallelism = 1

[[sets]]
name = "mine"
key_bytes = 40
text_bytes = 50
"""

FILES = {
    "pk": PUBLIC_KEY,
    "sk": SECRET_KEY,
    "msg": MESSAGE,
    "sig": SIGNATURE,
    "kem.pub": KEM_PUBLIC_KEY,
    "kem.key": KEM_SECRET_KEY,
    "ct": CIPHERTEXT,
    "mine.toml": CUSTOM_KEM.encode(),
}


def answered(request):
    return replace(request, answer=kat.model_answer(request))


def flipped(data):
    return data[:-1] + bytes([data[-1] ^ 1])
