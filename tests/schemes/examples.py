"""Seeded inputs for any command of any scheme, and what the model makes of them."""

import random
from functools import cached_property
from itertools import islice

from meds_hw import model
from meds_hw.host.packets import decode_response, encode_command
from meds_hw.layout import command_parts
from meds_hw.protocol import (
    FRESH_BYTES,
    WORD_BYTES,
    Feature,
    Key,
    Opcode,
    PacketField,
    Resident,
    SchemeKind,
    Status,
    words,
)

MOST_TRIES = 5000


def signs(scheme):
    return scheme.kind is SchemeKind.SIGNATURE


def is_kem(scheme):
    return scheme.kind is SchemeKind.KEM


def opcode_for(scheme, key, kind):
    """The first of the scheme's commands that takes a key of this kind, or needs it resident."""
    field = PacketField.PUBLIC_KEY if kind is Resident.PUBLIC else PacketField.SECRET_KEY
    return next(
        opcode
        for opcode, command in scheme.commands.items()
        if command.key is key and (command.key_kind is kind or field in command.takes)
    )


def flipped(data, bit):
    """`data` with one bit changed. Bits count as Python's indices do."""
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


class Example:
    """The inputs that `number` picks. The keys are those of `key_number`, if that is given.

    `key_seed` and `seed` are raw seeds, and `fresh` stands in for either where the core expands it.
    Any attribute may be replaced before the results are first read.
    """

    def __init__(self, params, number, key_number=None):
        self.params, self.number, self.scheme = params, number, params.scheme
        self._randomised = Feature.SIGN if signs(self.scheme) else Feature.ENCAPSULATE
        rng = random.Random(f"{params.name} {number}")
        self.key_seed = rng.randbytes(params.seed_bytes(Feature.KEYGEN, raw=True))
        self.seed = rng.randbytes(params.seed_bytes(self._randomised, raw=True))
        self.message = rng.randbytes(rng.choice([0, 1, 7, 8, 9, rng.randrange(400)]))
        self.fresh = rng.randbytes(FRESH_BYTES)
        if key_number is not None:
            self.key_seed = Example(params, key_number).key_seed

    @cached_property
    def _keys(self):
        return model.keygen(self.params, self.key_seed)

    @cached_property
    def public_key(self):
        return self._keys[0]

    @cached_property
    def secret_key(self):
        return self._keys[1]

    @cached_property
    def signature(self):
        return model.sign(self.params, self.secret_key, self.message, self.seed)

    @cached_property
    def ciphertext(self):
        return model.encapsulate(self.params, self.public_key, self.seed)[0]

    @property
    def entropy(self):
        """What KEYGEN_SEALED draws: the seed that KEYGEN takes by default, in whole words."""
        seed = self._sent_seed(Feature.KEYGEN, raw=False)
        return seed.ljust(words(len(seed)) * WORD_BYTES, b"\xa5")

    def _sent_seed(self, operation, raw):
        if operation in self.scheme.short_seeds and not raw:
            return self.fresh
        return self.key_seed if operation is Feature.KEYGEN else self.seed

    def _raw_seed(self, operation, raw, counter):
        seed = self._sent_seed(operation, raw)
        if raw:
            return seed
        return model.expand_seed(self.params, operation, seed, self.secret_key, counter)

    def command(self, opcode, *, raw_seed=False, transient=False):
        """A well-formed command with these inputs."""
        command, fields = self.scheme.commands[opcode], {}
        for field in command.takes:
            if field is PacketField.SEED:
                fields[field] = self._sent_seed(command.features, raw_seed)
            elif field is not PacketField.MESSAGE:
                fields[field] = getattr(self, field.name.lower())
        params = self.params if command.features else None
        flags = {"raw_seed": raw_seed, "transient": transient}
        return b"".join(encode_command(opcode, params, fields, self.message, **flags))

    def expected(self, opcode, *, raw_seed=False, counter=1):
        """The status and the fields of the response to `command`, for any but INFO."""
        params, command = self.params, self.scheme.commands[opcode]
        status, values = Status.OK, []
        if Feature.KEYGEN in command.features:
            values = model.keygen(params, self._raw_seed(Feature.KEYGEN, raw_seed, counter))
        elif PacketField.SIGNATURE in command.gives:
            seed = self._raw_seed(Feature.SIGN, raw_seed, counter)
            values = [model.sign(params, self.secret_key, self.message, seed)]
        elif PacketField.CIPHERTEXT in command.gives:
            seed = self._raw_seed(Feature.ENCAPSULATE, raw_seed, counter)
            values = model.encapsulate(params, self.public_key, seed)
        elif PacketField.CIPHERTEXT in command.takes:
            values = [model.decapsulate(params, self.secret_key, self.ciphertext)]
        elif command.gives_verdict:
            valid = model.verify(params, self.public_key, self.message, self.signature)
            status = Status.OK if valid else Status.INVALID
        return status, dict(zip(command.gives, values, strict=False))

    def run(self, core, opcode, **flags):
        """Send `command` to a simulated core, and give its `Response`."""
        return decode_response(opcode, self.params, core.exchange([self.command(opcode, **flags)]))

    def agrees(self, core, opcode, *, raw_seed=False, counter=1):
        """Whether the core answers `command` as the model does."""
        response = self.run(core, opcode, raw_seed=raw_seed)
        expected = self.expected(opcode, raw_seed=raw_seed, counter=counter)
        return (response.status, response.fields) == expected

    def ignores_padding(self, core, opcode):
        """Whether the core `agrees` when the bytes that fill up each part's last word are set."""
        command, start = bytearray(self.command(opcode)), WORD_BYTES
        for part in command_parts(opcode, self.params):
            end = start + WORD_BYTES * words(part.size)
            command[start + part.size : end] = b"\xff" * (end - start - part.size)
            start = end
        assert command != self.command(opcode)
        response = decode_response(opcode, self.params, core.exchange([bytes(command)]))
        return (response.status, response.fields) == self.expected(opcode)

    def prepare(self, core, opcode):
        """Give a core that holds nothing what this command needs."""
        command = self.scheme.commands[opcode]
        if command.key is Key.NEEDS:
            load = opcode_for(self.scheme, Key.INSTALLS, command.key_kind)
            assert self.run(core, load).status is Status.OK
        if command.uses_precomputation:
            assert self.run(core, Opcode.PRECOMPUTE).status is Status.OK
        if opcode is Opcode.KEYGEN_SEALED:
            core.feed_entropy(self.entropy)

    def works(self, core):
        """Whether the core signs or decapsulates correctly, with the key in the command."""
        opcode = opcode_for(self.scheme, Key.DISPLACES, Resident.SECRET)
        return self.agrees(core, opcode, raw_seed=signs(self.scheme))


def first_examples(params, wanted, how_many=1):
    """The first examples of a set that are `wanted`. There must be enough."""
    examples = (Example(params, number) for number in range(MOST_TRIES))
    found = list(islice(filter(wanted, examples), how_many))
    assert len(found) == how_many
    return found
