"""The host's interface to a core, the same for the simulator and for a board."""

import hashlib
import hmac
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Self

from meds_hw.host.errors import (
    STATUS_ERRORS,
    BadKeyError,
    StatusError,
    TransportError,
    UnsupportedError,
)
from meds_hw.host.keys import set_of_key
from meds_hw.host.packets import (
    Message,
    Response,
    decode_info,
    decode_response,
    encode_command,
)
from meds_hw.host.results import Info, KeyPair, LoadedKey, Result, SealedKey, Signed, Verdict
from meds_hw.host.transport import Transport
from meds_hw.params import known_sets, set_named
from meds_hw.protocol import Feature, Opcode, PacketField, Status
from meds_hw.schemes.description import SchemeSet
from meds_hw.schemes.meds.sets import SEED_BYTES

_BAD_KEY_ADVICE = "restore it from a backup, because a signature made with it could leak the key"


def _seed(insecure_seed: bytes | None) -> dict[PacketField, bytes]:
    return {PacketField.SEED: os.urandom(SEED_BYTES) if insecure_seed is None else insecure_seed}


def _signed(params: SchemeSet, response: Response, check_cycles: int = 0) -> Signed:
    signature = response.fields[PacketField.SIGNATURE]
    return Signed(params, response.cycles, signature, check_cycles)


def _fingerprint(params: SchemeSet, secret_key: bytes) -> tuple[SchemeSet, bytes]:
    return params, hashlib.sha3_256(secret_key).digest()


class Device:
    """A MEDS core behind a transport. A key's length picks its parameter set from `sets`.

    Where a method takes a set, it takes a `SchemeSet` or its name.

    Every call draws its seed afresh from the operating system. `insecure_seed` replaces those 32
    bytes, for tests only: whoever knows it, or sees it used for two messages, gets the secret key.

    The core holds one resident key at a time, and `keygen`, `sign` and `verify` displace it.
    `sign` and `load_secret_key` raise `BadKeyError` for a key that does not match its own seed.
    """

    def __init__(self, transport: Transport, sets: Sequence[SchemeSet] = known_sets()) -> None:
        self.transport = transport
        self.sets = tuple(sets)
        self._sound_key: tuple[SchemeSet, bytes] | None = None
        """The fingerprint of the last secret key that the core generated or checked."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the transport. A board keeps its resident key, unless that is transient."""
        self.transport.close()

    def info(self) -> Info:
        return decode_info(self.execute(Opcode.INFO).fields[PacketField.INFO], self.sets)

    def keygen(self, params: SchemeSet | str, *, insecure_seed: bytes | None = None) -> KeyPair:
        params = self._set(params)
        response = self.execute(Opcode.KEYGEN, params, _seed(insecure_seed))
        secret_key = response.fields[PacketField.SECRET_KEY]
        self._sound_key = _fingerprint(params, secret_key)
        return KeyPair(params, response.cycles, response.fields[PacketField.PUBLIC_KEY], secret_key)

    def keygen_sealed(self, params: SchemeSet | str) -> SealedKey:
        """Make a resident key from the core's entropy stream. Only the public key leaves."""
        params = self._set(params)
        response = self.execute(Opcode.KEYGEN_SEALED, params)
        return SealedKey(params, response.cycles, response.fields[PacketField.PUBLIC_KEY])

    def sign(
        self, secret_key: bytes, message: Message, *, insecure_seed: bytes | None = None
    ) -> Signed:
        """A detached signature. Here alone, `insecure_seed` is δ itself, as the KATs need.

        The key is checked first, unless it is the last one that this device generated or checked.
        """
        params = set_of_key(secret_key, PacketField.SECRET_KEY, self.sets)
        fields = {PacketField.SECRET_KEY: secret_key} | _seed(insecure_seed)
        raw = insecure_seed is not None
        command = encode_command(Opcode.SIGN, params, fields, message, raw_seed=raw)
        check_cycles = self._check_key(params, secret_key)
        return _signed(params, self._exchange(Opcode.SIGN, params, command), check_cycles)

    def verify(self, public_key: bytes, message: Message, signature: bytes) -> Verdict:
        params = set_of_key(public_key, PacketField.PUBLIC_KEY, self.sets)
        key = {PacketField.PUBLIC_KEY: public_key}
        return self._verify(Opcode.VERIFY, params, key, message, signature)

    def load_secret_key(self, secret_key: bytes, *, transient: bool = False) -> LoadedKey:
        """Check a key and make it resident. An abort or a new host erases a `transient` one."""
        params = set_of_key(secret_key, PacketField.SECRET_KEY, self.sets)
        info = self.info()
        if info.checks_keys:
            cycles = self._load_secret_key(params, secret_key, transient)
            return LoadedKey(params, cycles, check_cycles=cycles)
        if transient and Feature.SIGN in info.features:
            raise UnsupportedError(
                Status.UNSUPPORTED_OPERATION,
                "it cannot erase a key once its host has gone, so build the bitstream again, or"
                " load the key, sign with it as the resident one, and wipe it",
            )
        check_cycles = self._check_by_comparing(params, secret_key, info)
        return LoadedKey(params, self._load_secret_key(params, secret_key, False), check_cycles)

    def load_public_key(self, public_key: bytes) -> Result:
        params = set_of_key(public_key, PacketField.PUBLIC_KEY, self.sets)
        response = self.execute(
            Opcode.LOAD_PUBLIC_KEY, params, {PacketField.PUBLIC_KEY: public_key}
        )
        return Result(params, response.cycles)

    def sign_resident(
        self, params: SchemeSet | str, message: Message, *, insecure_seed: bytes | None = None
    ) -> Signed:
        params = self._set(params)
        response = self.execute(Opcode.SIGN_RESIDENT, params, _seed(insecure_seed), message)
        return _signed(params, response)

    def verify_resident(
        self, params: SchemeSet | str, message: Message, signature: bytes
    ) -> Verdict:
        return self._verify(Opcode.VERIFY_RESIDENT, self._set(params), {}, message, signature)

    def precompute(self, params: SchemeSet | str, *, insecure_seed: bytes | None = None) -> Result:
        """Run one signature's rounds with the resident key, before its message is known."""
        params = self._set(params)
        return Result(params, self.execute(Opcode.PRECOMPUTE, params, _seed(insecure_seed)).cycles)

    def sign_precomputed(self, params: SchemeSet | str, message: Message) -> Signed:
        """Answer one message. Only `info` may come between `precompute` and this."""
        params = self._set(params)
        return _signed(params, self.execute(Opcode.SIGN_PRECOMPUTED, params, message=message))

    def abort(self) -> None:
        """Drop whatever the core is doing, any precomputation, and a key that is transient."""
        self.transport.abort()

    def wipe(self) -> int:
        """Clear everything in the core, a sealed key too. Returns the cycles that it took."""
        return self.execute(Opcode.WIPE).cycles

    def execute(
        self,
        opcode: Opcode,
        params: SchemeSet | str | None = None,
        fields: Mapping[PacketField, bytes] | None = None,
        message: Message = b"",
        *,
        raw_seed: bool = False,
        transient: bool = False,
    ) -> Response:
        """Run one bare command of `protocol.COMMANDS`. Any status but OK and INVALID is raised.

        Nothing checks the key of a SIGN that is sent this way.
        """
        params = None if params is None else self._set(params)
        command = encode_command(
            opcode, params, fields, message, raw_seed=raw_seed, transient=transient
        )
        return self._exchange(opcode, params, command)

    def _set(self, params: SchemeSet | str) -> SchemeSet:
        return set_named(params, self.sets) if isinstance(params, str) else params

    def _exchange(
        self, opcode: Opcode, params: SchemeSet | None, command: Iterable[bytes]
    ) -> Response:
        try:
            packet = self.transport.exchange(command)
        except TransportError:
            raise
        except BaseException:
            # The message's source failed or the user interrupted, and the core is in mid-command.
            with suppress(TransportError):
                self.abort()
            raise
        response = decode_response(opcode, params, packet)
        if response.status in (Status.OK, Status.INVALID):
            return response

        advice = _BAD_KEY_ADVICE if response.status is Status.BAD_KEY else ""
        if response.status is Status.UNSUPPORTED_SET and params is not None:
            names = ", ".join(self.info().set_names)
            advice = f"use one of its sets ({names}), or a core that has {params.name}"
        raise STATUS_ERRORS.get(response.status, StatusError)(response.status, advice)

    def _load_secret_key(self, params: SchemeSet, secret_key: bytes, transient: bool) -> int:
        """For a key that the core will check, or that has been checked."""
        fields = {PacketField.SECRET_KEY: secret_key}
        response = self.execute(Opcode.LOAD_SECRET_KEY, params, fields, transient=transient)
        self._sound_key = _fingerprint(params, secret_key)
        return response.cycles

    def _check_key(self, params: SchemeSet, secret_key: bytes) -> int:
        """Refuse a damaged key, and leave nothing of a sound one in the core. Gives the cycles."""
        if self._sound_key == _fingerprint(params, secret_key):
            return 0
        info = self.info()
        if not info.checks_keys:
            return self._check_by_comparing(params, secret_key, info)
        cycles = self._load_secret_key(params, secret_key, transient=True)
        self.abort()  # Or else the next command would count the cycles for erasing the key.
        return cycles

    def _check_by_comparing(self, params: SchemeSet, secret_key: bytes, info: Info) -> int:
        """For a core that does not check keys: generate the key again. Gives the cycles."""
        if Feature.SIGN not in info.features:
            raise UnsupportedError(Status.UNSUPPORTED_OPERATION)
        seed = bytes(secret_key[:SEED_BYTES])
        if Feature.KEYGEN in info.features:
            keys = self.keygen(params, insecure_seed=seed)
            expected, cycles = keys.secret_key, keys.cycles
        else:
            from meds_hw import model  # NumPy is slow to import, and other cores do without it.

            warnings.warn(
                "this core can neither check nor generate keys, so the Python model checks the key;"
                " build the core again to have it do that",
                stacklevel=1,
            )
            expected, cycles = model.keygen(params, seed)[1], 0
        if not hmac.compare_digest(expected, secret_key):
            raise BadKeyError(Status.BAD_KEY, _BAD_KEY_ADVICE)
        return cycles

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
