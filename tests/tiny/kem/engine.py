"""TinyKem in gateware."""

from meds_hw.gateware.shell.core import Shell
from meds_hw.gateware.storage.scrub import Lifetime
from meds_hw.protocol import FRESH_BYTES, Feature, PacketField
from tests.tiny.machine import TinyEngine
from tests.tiny.mixing import Purpose
from tests.tiny.mover import Source

PUBLIC_KEY, SECRET_KEY, CIPHERTEXT = ("image", "label"), ("secret", "decoy"), ("body", "tag")


class TinyKemCore(Shell):
    def __init__(self, config):
        super().__init__(TinyKemEngine(config))


class TinyKemEngine(TinyEngine):
    def values(self, params):
        parts = params.parts
        return {
            Lifetime.KEY: parts(PacketField.PUBLIC_KEY) | parts(PacketField.SECRET_KEY),
            Lifetime.COMMAND: {
                "fresh": FRESH_BYTES,
                "key seed": params.seed_bytes(Feature.KEYGEN, raw=True),
                "seed": params.seed_bytes(Feature.ENCAPSULATE, raw=True),
                "text": params.text_bytes,
                **parts(PacketField.CIPHERTEXT),
                **parts(PacketField.SHARED_SECRET),
            },
        }

    def program(self, p):
        """One pass through every command: each step runs if the command calls for it."""
        p.step(lambda: make_secret_key(p), lambda c: Feature.KEYGEN in c.features)
        p.step(lambda: p.take(*SECRET_KEY), lambda c: PacketField.SECRET_KEY in c.takes)
        p.step(
            lambda: make_public_key(p),
            lambda c: Feature.KEYGEN in c.features or PacketField.SECRET_KEY in c.takes,
        )
        p.step(lambda: p.take(*PUBLIC_KEY), lambda c: PacketField.PUBLIC_KEY in c.takes)
        p.step(lambda: encapsulate(p), lambda c: PacketField.CIPHERTEXT in c.gives)
        p.step(lambda: decapsulate(p), lambda c: PacketField.CIPHERTEXT in c.takes)
        p.step(lambda: p.give(*PUBLIC_KEY), lambda c: PacketField.PUBLIC_KEY in c.gives)
        p.step(lambda: p.give(*SECRET_KEY), lambda c: PacketField.SECRET_KEY in c.gives)
        p.step(lambda: p.give("tag", "body"), lambda c: PacketField.CIPHERTEXT in c.gives)
        p.step(lambda: share_secret(p), lambda c: PacketField.SHARED_SECRET in c.gives)


def make_secret_key(p):
    with p.when(p.raw_seed):
        p.take("key seed")
    with p.unless(p.raw_seed):
        p.step(lambda: p.take("fresh"), lambda c: PacketField.SEED in c.takes)
        p.step(
            lambda: p.take("fresh", source=Source.ENTROPY), lambda c: Feature.ENTROPY in c.features
        )
        p.begin(Purpose.SEED, "fresh")
        p.squeeze("key seed")
    p.begin(Purpose.SECRET_KEY, "key seed")
    p.squeeze(*SECRET_KEY)


def make_public_key(p):
    p.begin(Purpose.PUBLIC_KEY, "secret")
    p.squeeze(*PUBLIC_KEY)


def encapsulate(p):
    p.take("seed")
    p.begin(Purpose.NONCE, "seed")
    p.squeeze("text")
    p.begin(Purpose.PAD, *PUBLIC_KEY)
    p.mask("text", into="body")
    p.begin(Purpose.TAG, *PUBLIC_KEY, "text")
    p.squeeze("tag")


def decapsulate(p):
    p.take(*CIPHERTEXT)
    p.begin(Purpose.PAD, *PUBLIC_KEY)
    p.mask("body", into="text")
    p.begin(Purpose.TAG, *PUBLIC_KEY, "text")
    p.compare("tag")


def share_secret(p):
    """After a tag that is wrong, the decoy stands in for the text."""
    p.begin(Purpose.SHARED_SECRET)
    p.absorb_either("text", "decoy")
    p.absorb(*CIPHERTEXT)
    p.squeeze("shared secret")
    p.give("shared secret")
