"""TinySig, a signature with precomputation, a key check and no security."""

from dataclasses import dataclass

from meds_hw.protocol import Feature, Opcode, PacketField, SchemeKind
from meds_hw.schemes.description import Preset, Scheme
from tests.tiny import description

__all__ = ["TINY_SIG_A", "TINY_SIG_B", "TINY_SIG_LONG", "TinySigSet"]

KEY_SEED_DRAWS = (16, 11)
COMMITMENT_BYTES = 17


@dataclass(frozen=True)
class TinySigSet(description.TinySet):
    package = __name__

    def parts(self, value):
        return {
            PacketField.PUBLIC_KEY: {"image": self.key_bytes, "label": 6},
            PacketField.SECRET_KEY: {"key seed": sum(KEY_SEED_DRAWS), "secret": self.key_bytes},
            PacketField.SIGNATURE: {"tag": 12, "nonce": self.text_bytes},
        }[value]

    def seed_draws(self, operation):
        return {Feature.KEYGEN: KEY_SEED_DRAWS, Feature.SIGN: (12, 9)}.get(operation, ())


TINY_SIG_A = TinySigSet("TinySig-A", key_bytes=19, text_bytes=30, level=1)
TINY_SIG_B = TinySigSet("TinySig-B", key_bytes=19, text_bytes=30, variant=1, level=1)
TINY_SIG_LONG = TinySigSet("TinySig-Long", key_bytes=280, text_bytes=523)
SETS = (TINY_SIG_A, TINY_SIG_B, TINY_SIG_LONG)

SCHEME = Scheme(
    title="TinySig",
    number=255,
    kind=SchemeKind.SIGNATURE,
    version="2",
    standing="Made for the tests. It has no security.",
    set_class=TinySigSet,
    sets=SETS,
    presets={"fast": Preset(SETS, 2), "compact": Preset((TINY_SIG_A, TINY_SIG_B), 1)},
    parallelisms=description.PARALLELISMS,
    parallelism_means=description.PARALLELISM_MEANS,
    check_limits=description.check_limits,
    core=f"{__name__}.engine:TinySigCore",
    model=f"{__name__}.model",
    stages=description.STAGES,
    orders={
        Opcode.VERIFY: ("image", "nonce", "label", "tag"),
        Opcode.VERIFY_RESIDENT: ("nonce", "tag"),
    },
    short_seeds=Feature.SIGN,
    precomputes=True,
    checks_keys=True,
    message_first=True,
    expected_cycles=description.expected_cycles,
    longest_silence=description.longest_silence,
)
