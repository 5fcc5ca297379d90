"""TinyKem, a KEM with implicit rejection and no security."""

from dataclasses import dataclass

from meds_hw.figures import Area, Figures
from meds_hw.protocol import Feature, Opcode, PacketField, SchemeKind
from meds_hw.schemes.description import Preset, Scheme
from tests.tiny import description

__all__ = ["TINY_KEM_A", "TINY_KEM_B", "TINY_KEM_LONG", "TinyKemSet"]


@dataclass(frozen=True)
class TinyKemSet(description.TinySet):
    package = __name__

    def parts(self, value):
        return {
            PacketField.PUBLIC_KEY: {"image": self.key_bytes, "label": 5},
            PacketField.SECRET_KEY: {"secret": self.key_bytes, "decoy": self.text_bytes},
            PacketField.CIPHERTEXT: {"body": self.text_bytes, "tag": 9},
            PacketField.SHARED_SECRET: {"shared secret": 20},
        }[value]

    def seed_draws(self, operation):
        return {Feature.KEYGEN: (21, 16), Feature.ENCAPSULATE: (10, 3, 6)}.get(operation, ())


TINY_KEM_A = TinyKemSet("TinyKem-A", key_bytes=27, text_bytes=13, level=1)
TINY_KEM_B = TinyKemSet("TinyKem-B", key_bytes=27, text_bytes=13, variant=1, level=1)
TINY_KEM_LONG = TinyKemSet("TinyKem-Long", key_bytes=301, text_bytes=264, level=3)
SETS = (TINY_KEM_A, TINY_KEM_B, TINY_KEM_LONG)

SCHEME = Scheme(
    title="TinyKem",
    number=254,
    kind=SchemeKind.KEM,
    version="1",
    standing="Made for the tests. It has no security.",
    set_class=TinyKemSet,
    sets=SETS,
    presets={"fast": Preset(SETS, 2), "compact": Preset((TINY_KEM_A, TINY_KEM_B), 1)},
    parallelisms=description.PARALLELISMS,
    parallelism_means=description.PARALLELISM_MEANS,
    check_limits=description.check_limits,
    core=f"{__name__}.engine:TinyKemCore",
    model=f"{__name__}.model",
    stages=description.STAGES,
    orders=dict.fromkeys(
        (Opcode.ENCAPSULATE, Opcode.ENCAPSULATE_RESIDENT), ("tag", "body", "shared secret")
    ),
    short_seeds=Feature.KEYGEN,
    expected_cycles=description.expected_cycles,
    longest_silence=description.longest_silence,
    figures=Figures(
        cycle_targets={
            "fast": {
                "keygen": {TINY_KEM_A: 400, TINY_KEM_LONG: 1500},
                "decapsulate": {TINY_KEM_A: 500},
            }
        },
        area_targets={"fast": Area(lut=4000, dsp=0, bram36=0)},
    ),
)
