"""Encapsulation and decapsulation, for any KEM."""

from meds_hw.host.device.commands import seeded_command
from meds_hw.host.device.keys import KeyCommands
from meds_hw.host.keys import require_length
from meds_hw.host.results import Decapsulated, Encapsulated
from meds_hw.protocol import Feature, Opcode, PacketField
from meds_hw.schemes.description import SchemeSet


class KemCommands(KeyCommands):
    def encapsulate(
        self,
        public_key: bytes,
        *,
        params: SchemeSet | str | None = None,
        insecure_seed: bytes | None = None,
    ) -> Encapsulated:
        """A new shared secret, and the ciphertext that carries it to the key's owner."""
        params = self._set_of_key(public_key, PacketField.PUBLIC_KEY, params, Feature.ENCAPSULATE)
        key = {PacketField.PUBLIC_KEY: public_key}
        return self._encapsulate(Opcode.ENCAPSULATE, params, key, insecure_seed)

    def encapsulate_resident(
        self, params: SchemeSet | str, *, insecure_seed: bytes | None = None
    ) -> Encapsulated:
        params = self._set(params, Feature.ENCAPSULATE)
        return self._encapsulate(Opcode.ENCAPSULATE_RESIDENT, params, {}, insecure_seed)

    def decapsulate(
        self, secret_key: bytes, ciphertext: bytes, *, params: SchemeSet | str | None = None
    ) -> Decapsulated:
        """A ciphertext's shared secret. One of the wrong length raises `ValueError`."""
        params = self._set_of_key(secret_key, PacketField.SECRET_KEY, params, Feature.DECAPSULATE)
        key = {PacketField.SECRET_KEY: secret_key}
        return self._decapsulate(Opcode.DECAPSULATE, params, key, ciphertext)

    def decapsulate_resident(self, params: SchemeSet | str, ciphertext: bytes) -> Decapsulated:
        params = self._set(params, Feature.DECAPSULATE)
        return self._decapsulate(Opcode.DECAPSULATE_RESIDENT, params, {}, ciphertext)

    def _encapsulate(
        self,
        opcode: Opcode,
        params: SchemeSet,
        key: dict[PacketField, bytes],
        insecure_seed: bytes | None,
    ) -> Encapsulated:
        command = seeded_command(opcode, params, insecure_seed, key)
        response = self._exchange(opcode, params, command)
        ciphertext = response.fields[PacketField.CIPHERTEXT]
        shared_secret = response.fields[PacketField.SHARED_SECRET]
        return Encapsulated(params, response.cycles, ciphertext, shared_secret)

    def _decapsulate(
        self, opcode: Opcode, params: SchemeSet, key: dict[PacketField, bytes], ciphertext: bytes
    ) -> Decapsulated:
        require_length(ciphertext, PacketField.CIPHERTEXT, params, self.sets)
        response = self.execute(opcode, params, key | {PacketField.CIPHERTEXT: ciphertext})
        return Decapsulated(params, response.cycles, response.fields[PacketField.SHARED_SECRET])
