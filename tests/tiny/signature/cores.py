"""What the shared tests run TinySig on."""

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from tests.schemes.subjects import Subject
from tests.tiny.signature import SCHEME, SETS, TINY_SIG_A, TinySigSet

CUSTOM = TinySigSet("custom", key_bytes=16, text_bytes=8)
SMALL = CoreConfig([*SETS, CUSTOM], SCHEME.kind.operations | Feature.ENTROPY)

SUBJECT = Subject(core=SMALL, quickest=CUSTOM, stressed=SMALL.sets, standard=TINY_SIG_A)
