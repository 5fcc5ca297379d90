"""Signing and verification, for any signature scheme."""

from meds_hw.host.device.commands import seeded_command
from meds_hw.host.device.keys import KeyCommands
from meds_hw.host.packets import Message, Response
from meds_hw.host.results import Result, Signed, Verdict
from meds_hw.protocol import Feature, Opcode, PacketField, Status
from meds_hw.schemes.description import SchemeSet


def _signed(params: SchemeSet, response: Response, check_cycles: int = 0) -> Signed:
    signature = response.fields[PacketField.SIGNATURE]
    return Signed(params, response.cycles, signature, check_cycles)


class SignatureCommands(KeyCommands):
    def sign(
        self,
        secret_key: bytes,
        message: Message,
        *,
        params: SchemeSet | str | None = None,
        insecure_seed: bytes | None = None,
    ) -> Signed:
        """A detached signature. No other signing takes `insecure_seed` as the raw seed.

        If its scheme can tell, a damaged key raises `BadKeyError`. That check is skipped for the
        last key that this device generated or checked.
        """
        params = self._set_of_key(secret_key, PacketField.SECRET_KEY, params, Feature.SIGN)
        key = {PacketField.SECRET_KEY: secret_key}
        command = seeded_command(Opcode.SIGN, params, insecure_seed, key, message)
        check_cycles = self._check_key(params, secret_key)
        return _signed(params, self._exchange(Opcode.SIGN, params, command), check_cycles)

    def sign_resident(
        self, params: SchemeSet | str, message: Message, *, insecure_seed: bytes | None = None
    ) -> Signed:
        params = self._set(params, Feature.SIGN)
        command = seeded_command(Opcode.SIGN_RESIDENT, params, insecure_seed, message=message)
        return _signed(params, self._exchange(Opcode.SIGN_RESIDENT, params, command))

    def precompute(self, params: SchemeSet | str, *, insecure_seed: bytes | None = None) -> Result:
        """Run one signature's rounds with the resident key, before its message is known."""
        params = self._set(params, Feature.SIGN)
        command = seeded_command(Opcode.PRECOMPUTE, params, insecure_seed)
        return Result(params, self._exchange(Opcode.PRECOMPUTE, params, command).cycles)

    def sign_precomputed(self, params: SchemeSet | str, message: Message) -> Signed:
        """Answer one message. Only `info` may come between `precompute` and this."""
        params = self._set(params, Feature.SIGN)
        return _signed(params, self.execute(Opcode.SIGN_PRECOMPUTED, params, message=message))

    def verify(
        self,
        public_key: bytes,
        message: Message,
        signature: bytes,
        *,
        params: SchemeSet | str | None = None,
    ) -> Verdict:
        params = self._set_of_key(public_key, PacketField.PUBLIC_KEY, params, Feature.VERIFY)
        key = {PacketField.PUBLIC_KEY: public_key}
        return self._verify(Opcode.VERIFY, params, key, message, signature)

    def verify_resident(
        self, params: SchemeSet | str, message: Message, signature: bytes
    ) -> Verdict:
        params = self._set(params, Feature.VERIFY)
        return self._verify(Opcode.VERIFY_RESIDENT, params, {}, message, signature)

    def _verify(
        self,
        opcode: Opcode,
        params: SchemeSet,
        key: dict[PacketField, bytes],
        message: Message,
        signature: bytes,
    ) -> Verdict:
        if len(signature) != params.signature_bytes:
            return Verdict(params, 0, valid=False)
        response = self.execute(opcode, params, key | {PacketField.SIGNATURE: signature}, message)
        return Verdict(params, response.cycles, response.status is Status.OK)
