"""Seeds that reach the rare branches, altered keys and ciphertexts, and words for the decoders.

Every expected value in `data/` comes from the HQC authors' reference implementation (public
domain): its code of February 2026 with the changes of behaviour of version 5.1.0, a build that
regenerates the three official KAT files. Bouncy Castle 1.87 gives the same for every case and every
public key. `PQCkemKAT_32.rsp` is the first record of HQC-1.

A case holds seeds and digests, so `check` makes the keys and the ciphertext as it goes. It takes
anything with the three operations of `meds_hw.model`.
"""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from meds_hw.params import set_named

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Entry:
    fields: dict

    def __str__(self):
        return f"{self.params.name}-{self.name}"

    def __getitem__(self, key):
        return bytes.fromhex(self.fields[key])

    @property
    def name(self):
        return self.fields["name"]

    @property
    def params(self):
        return set_named(self.fields["set"])

    def _encapsulate(self, kem, public_key):
        ciphertext, shared_secret = kem.encapsulate(self.params, public_key, self["seed"])
        assert sha256(ciphertext).digest() == self["output_sha256"], "the ciphertext"
        assert shared_secret == self["shared_secret"], "the sender's shared secret"
        return ciphertext


class Case(Entry):
    """A key, a ciphertext, and what decapsulation makes of them after each list of edits."""

    def check(self, kem):
        public_key, secret_key = kem.keygen(self.params, self["key_seed"])
        assert sha256(public_key).digest() == self["public_key_sha256"], "the public key"
        assert sha256(secret_key).digest() == self["secret_key_sha256"], "the secret key"
        ciphertext = self._encapsulate(kem, public_key)
        for check in self.fields["checks"]:
            edited = _edited(check["edits"], secret_key=secret_key, ciphertext=ciphertext)
            shared_secret = kem.decapsulate(self.params, *edited)
            assert shared_secret.hex() == check["shared_secret"], check["name"]


class EditedPublicKey(Entry):
    """An encapsulation to a key that key generation cannot have made."""

    def check(self, kem):
        public_key, _ = kem.keygen(self.params, self["key_seed"])
        self._encapsulate(kem, *_edited(self.fields["edits"], public_key=public_key))


def _edited(edits, **values):
    copies = {name: bytearray(value) for name, value in values.items()}
    for edit in edits:
        new = bytes.fromhex(edit["put"]) if "put" in edit else bytes([edit["fill"]]) * edit["count"]
        copies[edit["on"]][edit["at"] : edit["at"] + len(new)] = new
    return [bytes(value) for value in copies.values()]


def _load(file, section, kind):
    return [kind(fields) for fields in json.loads((DATA / file).read_bytes())[section]]


CASES = _load("cases.json", "cases", Case)
PUBLIC_KEYS = _load("parts.json", "public_keys", EditedPublicKey)
REED_SOLOMON = _load("parts.json", "reed_solomon", Entry)
"""Each has a `message`, its `word`, and that word as `received` with up to t errors."""
REED_MULLER = _load("parts.json", "reed_muller", Entry)
"""Each has a block as `received`, which is never a tie, and its `symbol`."""
