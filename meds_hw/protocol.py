"""The core's commands and responses, defined once for gateware, hosts, the C header and the docs.

Commands and responses are packets of 64-bit words, with `last` set on the final word. Bytes fill
a word from its least significant end, and every field is padded with zeros to a whole word.

A command is a header and the fields that `COMMANDS` lists. Its response is the listed fields and
a status word, or the status word alone if the status is not OK. The core takes the whole command
before it gives any of the response, so a host may write and then read.

A message has no stated length and no limit. It is sent as its whole words and then one *tail*
word, which holds the 0 to 7 bytes left over and, in its top byte, their number.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum, IntFlag

from meds_hw.params import SEED_BYTES, ParameterSet

VERSION = 1
WORD_BYTES = 8

HEADER = {"opcode": 8, "raw_seed": 1, "transient": 1, "reserved": 22, "set": 32}
"""The first word of a command, as field widths from bit 0 up.

`set` is the length of the set's public key (13220 for MEDS-13220); INFO and WIPE ignore it.
`raw_seed` says that the command's seed is δ itself. Without it, δ is the first 32 bytes of
SHAKE256(key seed ‖ the command's seed ‖ counter), where the counter is 8 bytes, little-endian,
and is the number of δ derived since the last wipe, this one included.
`transient`, on LOAD_SECRET_KEY alone, makes the key one that an abort erases.
"""

TAIL = {"data": 56, "count": 8}
"""The last word of a message."""

STATUS_WORD = {"status": 8, "reserved": 8, "cycles": 48}
"""The last word of a response. `cycles` counts from the header's clock to this word's first."""

INFO_WORD = {
    "version": 8,
    "features": 8,
    "parallelism": 8,
    "sets": 8,
    "resident": 8,
    "resident_set": 8,
    "checks_keys": 1,
    "reserved": 15,
}
"""The first word of INFO's response. A word follows for each set: its public key's length.

`resident` is a `Resident`. If there is a key, `resident_set` is its set's place in that list.

`checks_keys` says that LOAD_SECRET_KEY accepts `transient`, and answers BAD_KEY unless every byte
of the key is what KEYGEN makes of its first 32. It takes those, and then no word for about as long
as KEYGEN runs. SIGN checks nothing, so its sender first loads the key as transient and then aborts.
Where `checks_keys` is 0, the sender runs KEYGEN on the key's first 32 bytes and compares.
"""


def to_word(layout: dict[str, int], **values: int) -> int:
    word = 0
    for name, width in reversed(layout.items()):
        word = word << width | values.get(name, 0)
    return word


def from_word(layout: dict[str, int], word: int) -> dict[str, int]:
    values = {}
    for name, width in layout.items():
        word, values[name] = divmod(word, 1 << width)
    return values


def words(size: int) -> int:
    """How many words a field of `size` bytes takes."""
    return -(-size // WORD_BYTES)


class Feature(IntFlag):
    KEYGEN = 1
    SIGN = 2
    VERIFY = 4
    ENTROPY = 8


class Resident(IntEnum):
    """The kind of key that a core holds."""

    UNKNOWN = 0
    """The core does not say."""
    NONE = 1
    PUBLIC = 2
    SECRET = 4
    TRANSIENT = 5
    """A secret key that an abort erases."""
    SEALED = 6
    """A secret key that the core made, and that only a wipe or a reset erases."""


class Opcode(IntEnum):
    INFO = 0x01
    WIPE = 0x02
    KEYGEN = 0x10
    KEYGEN_SEALED = 0x11
    SIGN = 0x20
    LOAD_SECRET_KEY = 0x21
    SIGN_RESIDENT = 0x22
    PRECOMPUTE = 0x23
    SIGN_PRECOMPUTED = 0x24
    VERIFY = 0x30
    LOAD_PUBLIC_KEY = 0x31
    VERIFY_RESIDENT = 0x32


class Status(IntEnum):
    """Neither zero nor all ones is a status, so a dead bus never reads as a valid signature."""

    OK = 0x01
    INVALID = 0x02
    BAD_COMMAND = 0x10
    BAD_LENGTH = 0x11
    UNSUPPORTED_OPERATION = 0x12
    UNSUPPORTED_SET = 0x13
    NO_KEY = 0x20
    WRONG_SET = 0x21
    RAW_SEED_REFUSED = 0x22
    NO_PRECOMPUTATION = 0x23
    KEY_SEALED = 0x24
    BAD_KEY = 0x25


STATUS_MEANINGS = {
    Status.OK: "done; for a verification, the signature is valid",
    Status.INVALID: "the signature is not valid",
    Status.BAD_COMMAND: "the header has an unknown opcode or a bit that must be zero",
    Status.BAD_LENGTH: "the command ended early or late, or its tail word counts more than 7 bytes",
    Status.UNSUPPORTED_OPERATION: "the core was built without this operation",
    Status.UNSUPPORTED_SET: "the core was built without this parameter set",
    Status.NO_KEY: "no key of the kind that this operation needs is resident",
    Status.WRONG_SET: "the resident key belongs to another parameter set",
    Status.RAW_SEED_REFUSED: "a raw δ is accepted only together with the secret key",
    Status.NO_PRECOMPUTATION: "there is no unused precomputation",
    Status.KEY_SEALED: "this would destroy the resident sealed key; wipe first if that is meant",
    Status.BAD_KEY: "the secret key is damaged: it does not match its own seed",
}


class Field(Enum):
    SEED = "seed"
    PUBLIC_KEY = "public key"
    SECRET_KEY = "secret key"
    RESPONSES = "responses"
    PATH = "path"
    DIGEST = "digest"
    SALT = "salt"
    MESSAGE = "message"
    INFO = "info"

    def size(self, params: ParameterSet) -> int:
        """The field's length in bytes. MESSAGE and INFO have no fixed one."""
        return {
            Field.SEED: SEED_BYTES,
            Field.PUBLIC_KEY: params.public_key_bytes,
            Field.SECRET_KEY: params.secret_key_bytes,
            Field.RESPONSES: params.responses_bytes,
            Field.PATH: params.path_bytes,
            Field.DIGEST: params.digest_bytes,
            Field.SALT: SEED_BYTES,
        }[self]


SIGNATURE = (Field.RESPONSES, Field.PATH, Field.DIGEST, Field.SALT)
"""A signature's fields in MEDS's order, in which the core gives them."""

SIGNATURE_TO_VERIFY = (Field.DIGEST, Field.SALT, Field.PATH, Field.RESPONSES)
"""The order in which the core takes them, so that it never stores the responses."""


class Key(Enum):
    """What a command has to do with the resident key."""

    IGNORES = "leaves the resident key alone"
    DISPLACES = "works on a key of its own and leaves none resident"
    INSTALLS = "makes its key the resident one"
    NEEDS = "uses the resident key"


@dataclass(frozen=True)
class Command:
    summary: str
    features: Feature
    key: Key
    takes: tuple[Field, ...] = ()
    gives: tuple[Field, ...] = ()

    @property
    def checks_key(self) -> bool:
        """Whether the core generates the command's secret key again, and compares the two."""
        return self.key is Key.INSTALLS and Field.SECRET_KEY in self.takes


COMMANDS = {
    Opcode.INFO: Command("Describe the core.", Feature(0), Key.IGNORES, gives=(Field.INFO,)),
    Opcode.WIPE: Command("Clear everything, then answer.", Feature(0), Key.DISPLACES),
    Opcode.KEYGEN: Command(
        "Generate a key pair from a key seed.",
        Feature.KEYGEN,
        Key.DISPLACES,
        (Field.SEED,),
        (Field.PUBLIC_KEY, Field.SECRET_KEY),
    ),
    Opcode.KEYGEN_SEALED: Command(
        "Generate a key pair from four words of the entropy stream. The secret key never leaves.",
        Feature.KEYGEN | Feature.SIGN | Feature.ENTROPY,
        Key.INSTALLS,
        gives=(Field.PUBLIC_KEY,),
    ),
    Opcode.SIGN: Command(
        "Sign with the key in the command, unchecked. Only this command accepts `raw_seed`.",
        Feature.SIGN,
        Key.DISPLACES,
        (Field.SECRET_KEY, Field.SEED, Field.MESSAGE),
        SIGNATURE,
    ),
    Opcode.LOAD_SECRET_KEY: Command(
        "Check a secret key and make it resident. Only this command accepts `transient`.",
        Feature.SIGN,
        Key.INSTALLS,
        (Field.SECRET_KEY,),
    ),
    Opcode.SIGN_RESIDENT: Command(
        "Sign with the resident secret key.",
        Feature.SIGN,
        Key.NEEDS,
        (Field.SEED, Field.MESSAGE),
        SIGNATURE,
    ),
    Opcode.PRECOMPUTE: Command(
        "Run all rounds of one signature ahead. Any next command but INFO uses or discards them.",
        Feature.SIGN,
        Key.NEEDS,
        (Field.SEED,),
    ),
    Opcode.SIGN_PRECOMPUTED: Command(
        "Answer one message from the precomputation.",
        Feature.SIGN,
        Key.NEEDS,
        (Field.MESSAGE,),
        SIGNATURE,
    ),
    Opcode.VERIFY: Command(
        "Verify with the key in the command.",
        Feature.VERIFY,
        Key.DISPLACES,
        (Field.PUBLIC_KEY, *SIGNATURE_TO_VERIFY, Field.MESSAGE),
    ),
    Opcode.LOAD_PUBLIC_KEY: Command(
        "Make a public key resident.", Feature.VERIFY, Key.INSTALLS, (Field.PUBLIC_KEY,)
    ),
    Opcode.VERIFY_RESIDENT: Command(
        "Verify with the resident public key.",
        Feature.VERIFY,
        Key.NEEDS,
        (*SIGNATURE_TO_VERIFY, Field.MESSAGE),
    ),
}
