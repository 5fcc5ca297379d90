"""What the shared tests run TinyKem on."""

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from tests.schemes.subjects import Subject
from tests.tiny.kem import SCHEME, SETS, TINY_KEM_A, TinyKemSet

CUSTOM = TinyKemSet("custom", key_bytes=16, text_bytes=8)
SMALL = CoreConfig([*SETS, CUSTOM], SCHEME.kind.operations | Feature.ENTROPY)

SUBJECT = Subject(core=SMALL, quickest=CUSTOM, stressed=SMALL.sets, standard=TINY_KEM_A)
