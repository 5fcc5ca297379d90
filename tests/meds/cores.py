"""The small core that the whole-core tests share, and inputs for it."""

import random
from dataclasses import dataclass
from functools import cached_property

from meds_hw import model
from meds_hw.config import CoreConfig
from meds_hw.host.packets import encode_command, parse_word
from meds_hw.model.sampling import xof
from meds_hw.params import TOY, ParameterSet
from meds_hw.protocol import (
    HEADER,
    INFO_WORD,
    Feature,
    Key,
    Opcode,
    PacketField,
    Status,
    to_word,
)

COMMANDS, ALL_OPERATIONS = TOY.scheme.commands, TOY.scheme.kind.operations

# With such primes, redraws, restarts, retries and zero pivots happen all the time.
TINY = ParameterSet("tiny", q=13, n=4, s=3, t=21, w=5, tree_seed_bytes=8, digest_bytes=24)
ODD = ParameterSet("odd", q=19, n=6, s=4, t=9, w=3, tree_seed_bytes=24)
# So short that seeds which discard no sample at all are easy to find.
LEAST = ParameterSet("least", q=31, n=4, s=2, t=2, w=1, tree_seed_bytes=32, digest_bytes=8)

SMALL_SETS = (TINY, ODD, LEAST, TOY)
SMALL = CoreConfig(SMALL_SETS, ALL_OPERATIONS | Feature.ENTROPY)


def derived_delta(secret_key, fresh, counter):
    """The δ that the core derives when the caller does not give one."""
    return xof(secret_key[:32] + fresh + counter.to_bytes(8, "little"), 32)[0]


def flipped(data, bit):
    """`data` with one bit changed. Bits count as Python's indices do."""
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


class Unchecking:
    """Shows a simulated core as one without `checks_keys`, and with `features` at most.

    Such a core would load any key, so a damaged one that reaches it fails the test.
    """

    def __init__(self, core, features=ALL_OPERATIONS):
        self._core, self._features = core, features

    def __getattr__(self, name):
        return getattr(self._core, name)

    def exchange(self, command):
        packet = b"".join(command)
        header = parse_word(HEADER, packet[:8])
        if header["transient"]:
            return Status.BAD_COMMAND.to_bytes(8, "little")
        if COMMANDS[header["opcode"]].features not in self._features:
            return Status.UNSUPPORTED_OPERATION.to_bytes(8, "little")
        response = self._core.exchange([packet])
        assert response[-8] != Status.BAD_KEY
        if header["opcode"] != Opcode.INFO:
            return response
        about = parse_word(INFO_WORD, response[:4])
        about["features"] &= self._features
        return to_word(INFO_WORD, **about).to_bytes(8, "little") + response[8:]


@dataclass
class Example:
    """Seeded inputs, and what the model makes of them."""

    params: ParameterSet
    seed: int

    def __post_init__(self):
        rng = random.Random(f"{self.params.name} {self.seed}")
        self.key_seed, self.delta = rng.randbytes(32), rng.randbytes(32)
        self.message = rng.randbytes(rng.choice([0, 1, 7, 8, 9, rng.randrange(400)]))
        self.public_key, self.secret_key = model.keygen(self.params, self.key_seed)

    @cached_property
    def signature(self):
        return model.sign(self.params, self.secret_key, self.message, self.delta)

    def command(self, opcode, **flags):
        """A well-formed command with these inputs."""
        fields = {
            PacketField.SEED: self.key_seed if opcode is Opcode.KEYGEN else self.delta,
            PacketField.PUBLIC_KEY: self.public_key,
            PacketField.SECRET_KEY: self.secret_key,
            PacketField.SIGNATURE: self.signature,
        }
        chunks = encode_command(opcode, self.params, fields, self.message, **flags)
        return b"".join(chunks)

    def prepare(self, device, opcode):
        """Give a core that holds nothing what this command needs."""
        if opcode is Opcode.VERIFY_RESIDENT:
            device.load_public_key(self.public_key)
        elif COMMANDS[opcode].key is Key.NEEDS:
            device.load_secret_key(self.secret_key)
        if opcode is Opcode.SIGN_PRECOMPUTED:
            device.precompute(self.params, insecure_seed=self.delta)
        if opcode is Opcode.KEYGEN_SEALED:
            device.transport.feed_entropy(self.key_seed)

    def signs_correctly(self, device):
        signed = device.sign(self.secret_key, self.message, insecure_seed=self.delta)
        return signed.signature == self.signature
