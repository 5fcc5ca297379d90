"""TinySig in gateware."""

from meds_hw.gateware.shell.core import Shell
from meds_hw.gateware.storage.scrub import Lifetime
from meds_hw.protocol import FRESH_BYTES, Feature, PacketField
from tests.tiny.machine import TinyEngine
from tests.tiny.mixing import Purpose
from tests.tiny.mover import Source
from tests.tiny.signature import COMMITMENT_BYTES

PUBLIC_KEY, SECRET_KEY, SIGNATURE = ("image", "label"), ("key seed", "secret"), ("tag", "nonce")


class TinySigCore(Shell):
    def __init__(self, config):
        super().__init__(TinySigEngine(config))


class TinySigEngine(TinyEngine):
    def values(self, params):
        return {
            Lifetime.KEY: params.parts(PacketField.PUBLIC_KEY)
            | params.parts(PacketField.SECRET_KEY),
            Lifetime.PRECOMPUTATION: {"commitment": COMMITMENT_BYTES, "nonce": params.text_bytes},
            Lifetime.COMMAND: {
                "fresh": FRESH_BYTES,
                "seed": params.seed_bytes(Feature.SIGN, raw=True),
                "tag": params.parts(PacketField.SIGNATURE)["tag"],
            },
        }

    def program(self, p):
        """One pass through every command: each step runs if the command calls for it."""
        p.step(lambda: make_secret_key(p), makes_key)
        p.step(lambda: p.take(*SECRET_KEY), lambda c: takes_secret_key(c) and not c.compares_key)
        p.step(lambda: judge_secret_key(p), lambda c: c.judges_key)
        p.step(lambda: make_public_key(p), lambda c: makes_key(c) or takes_secret_key(c))
        p.step(lambda: take_to_verify(p), lambda c: c.gives_verdict or takes_public_key(c))
        p.step(lambda: make_nonce(p), lambda c: c.derives_seed)
        p.step(lambda: commit(p), lambda c: c.derives_seed or c.gives_verdict)
        p.step(lambda: hash_message(p), lambda c: PacketField.MESSAGE in c.takes)
        p.step(lambda: p.compare("tag"), lambda c: c.gives_verdict)
        p.step(lambda: respond(p), lambda c: PacketField.SIGNATURE in c.gives)
        p.step(lambda: p.give(*PUBLIC_KEY), lambda c: PacketField.PUBLIC_KEY in c.gives)
        p.step(lambda: p.give(*SECRET_KEY), lambda c: PacketField.SECRET_KEY in c.gives)
        p.step(lambda: p.give("secret"), lambda c: c.compares_key)


def makes_key(command):
    return Feature.KEYGEN in command.features or command.compares_key


def takes_secret_key(command):
    return PacketField.SECRET_KEY in command.takes


def takes_public_key(command):
    return PacketField.PUBLIC_KEY in command.takes


def make_secret_key(p):
    p.step(lambda: p.take("key seed"), lambda c: makes_key(c) and c.takes)
    p.step(
        lambda: p.take("key seed", source=Source.ENTROPY), lambda c: Feature.ENTROPY in c.features
    )
    p.begin(Purpose.SECRET_KEY, "key seed")
    p.squeeze("secret")


def judge_secret_key(p):
    p.begin(Purpose.SECRET_KEY, "key seed")
    p.compare("secret")


def make_public_key(p):
    p.begin(Purpose.PUBLIC_KEY, "secret")
    p.squeeze(*PUBLIC_KEY)


def take_to_verify(p):
    """The parts of the key and of the signature come in turn."""
    for of_key, of_signature in (("image", "nonce"), ("label", "tag")):
        p.step(lambda name=of_key: p.take(name), takes_public_key)
        p.step(lambda name=of_signature: p.take(name), lambda c: c.gives_verdict)


def make_nonce(p):
    with p.when(p.raw_seed):
        p.take("seed")
    with p.unless(p.raw_seed):
        p.take("fresh")
        p.begin(Purpose.SEED, "key seed", "fresh")
        p.absorb_from(Source.COUNTER)
        p.squeeze("seed")
    p.begin(Purpose.NONCE, "secret", "seed")
    p.squeeze("nonce")


def commit(p):
    p.begin(Purpose.COMMITMENT, *PUBLIC_KEY, "nonce")
    p.squeeze("commitment")


def hash_message(p):
    p.begin(Purpose.TAG, "commitment")
    p.absorb_from(Source.MESSAGE)


def respond(p):
    p.squeeze("tag")
    p.give(*SIGNATURE)
