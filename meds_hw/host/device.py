"""The host's interface to a core, the same for the simulator and for a board."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

from meds_hw import protocol
from meds_hw.host.errors import STATUS_ERRORS, ProtocolError, StatusError, TransportError
from meds_hw.host.keys import set_of_key
from meds_hw.host.packets import (
    Message,
    Response,
    decode_response,
    encode_command,
    parse_word,
    split_signature,
)
from meds_hw.host.results import Info, KeyPair, Result, SealedKey, Signed, Verdict
from meds_hw.host.transport import Transport
from meds_hw.params import KNOWN_SETS, SEED_BYTES, ParameterSet
from meds_hw.protocol import WORD_BYTES, Feature, Field, Opcode, Status


def _seed(insecure_seed: bytes | None) -> dict[Field, bytes]:
    return {Field.SEED: os.urandom(SEED_BYTES) if insecure_seed is None else insecure_seed}


def _signed(params: ParameterSet, response: Response) -> Signed:
    signature = b"".join(response.fields[field] for field in protocol.SIGNATURE)
    return Signed(params, response.cycles, signature)


class Device:
    """A MEDS core behind a transport. A key's length picks its parameter set from `sets`.

    Every call draws its seed afresh from the operating system. `insecure_seed` replaces those 32
    bytes, for tests only: whoever knows it, or sees it used for two messages, gets the secret key.

    The core holds one resident key at a time, and `keygen`, `sign` and `verify` displace it.
    """

    def __init__(self, transport: Transport, sets: Sequence[ParameterSet] = KNOWN_SETS) -> None:
        self.transport = transport
        self.sets = tuple(sets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the transport. A board keeps its resident key."""
        self.transport.close()

    def info(self) -> Info:
        data = self.execute(Opcode.INFO).fields[Field.INFO]
        head = parse_word(protocol.INFO_WORD, data[:WORD_BYTES])
        if head["version"] != protocol.VERSION:
            raise ProtocolError(
                f"the core speaks protocol version {head['version']} and this host speaks"
                f" {protocol.VERSION}; build the bitstream again"
            )
        sizes = [
            int.from_bytes(data[at : at + WORD_BYTES], "little")
            for at in range(WORD_BYTES, len(data), WORD_BYTES)
        ]
        if len(sizes) != head["sets"]:
            raise ProtocolError(f"the core announces {head['sets']} sets and lists {len(sizes)}")
        known = {params.public_key_bytes: params for params in self.sets}
        return Info(
            head["version"],
            Feature(head["features"]),
            head["parallelism"],
            sets=tuple(known[size] for size in sizes if size in known),
            unknown_sets=tuple(size for size in sizes if size not in known),
        )

    def keygen(self, params: ParameterSet, *, insecure_seed: bytes | None = None) -> KeyPair:
        response = self.execute(Opcode.KEYGEN, params, _seed(insecure_seed))
        keys = response.fields[Field.PUBLIC_KEY], response.fields[Field.SECRET_KEY]
        return KeyPair(params, response.cycles, *keys)

    def keygen_sealed(self, params: ParameterSet) -> SealedKey:
        """Make a resident key from the core's entropy stream. Only the public key leaves."""
        response = self.execute(Opcode.KEYGEN_SEALED, params)
        return SealedKey(params, response.cycles, response.fields[Field.PUBLIC_KEY])

    def sign(
        self, secret_key: bytes, message: Message, *, insecure_seed: bytes | None = None
    ) -> Signed:
        """A detached signature. Here alone, `insecure_seed` is δ itself, as the KATs need."""
        params = set_of_key(secret_key, Field.SECRET_KEY, self.sets)
        fields = {Field.SECRET_KEY: secret_key} | _seed(insecure_seed)
        raw = insecure_seed is not None
        return _signed(params, self.execute(Opcode.SIGN, params, fields, message, raw_seed=raw))

    def verify(self, public_key: bytes, message: Message, signature: bytes) -> Verdict:
        params = set_of_key(public_key, Field.PUBLIC_KEY, self.sets)
        key = {Field.PUBLIC_KEY: public_key}
        return self._verify(Opcode.VERIFY, params, key, message, signature)

    def load_secret_key(self, secret_key: bytes) -> Result:
        return self._load(Opcode.LOAD_SECRET_KEY, Field.SECRET_KEY, secret_key)

    def load_public_key(self, public_key: bytes) -> Result:
        return self._load(Opcode.LOAD_PUBLIC_KEY, Field.PUBLIC_KEY, public_key)

    def sign_resident(
        self, params: ParameterSet, message: Message, *, insecure_seed: bytes | None = None
    ) -> Signed:
        response = self.execute(Opcode.SIGN_RESIDENT, params, _seed(insecure_seed), message)
        return _signed(params, response)

    def verify_resident(self, params: ParameterSet, message: Message, signature: bytes) -> Verdict:
        return self._verify(Opcode.VERIFY_RESIDENT, params, {}, message, signature)

    def precompute(self, params: ParameterSet, *, insecure_seed: bytes | None = None) -> Result:
        """Run one signature's rounds with the resident key, before its message is known."""
        return Result(params, self.execute(Opcode.PRECOMPUTE, params, _seed(insecure_seed)).cycles)

    def sign_precomputed(self, params: ParameterSet, message: Message) -> Signed:
        """Answer one message. Only `info` may come between `precompute` and this."""
        return _signed(params, self.execute(Opcode.SIGN_PRECOMPUTED, params, message=message))

    def abort(self) -> None:
        """Drop whatever the core is doing, and any precomputation. A resident key stays."""
        self.transport.abort()

    def wipe(self) -> int:
        """Clear everything in the core, a sealed key too. Returns the cycles that it took."""
        return self.execute(Opcode.WIPE).cycles

    def execute(
        self,
        opcode: Opcode,
        params: ParameterSet | None = None,
        fields: Mapping[Field, bytes] | None = None,
        message: Message = b"",
        *,
        raw_seed: bool = False,
    ) -> Response:
        """Run one command of `protocol.COMMANDS`. Any status but OK and INVALID is raised."""
        command = encode_command(opcode, params, fields, message, raw_seed=raw_seed)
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

        advice = ""
        if response.status is Status.UNSUPPORTED_SET and params is not None:
            names = ", ".join(self.info().set_names)
            advice = f"use one of its sets ({names}), or a core that has {params.name}"
        raise STATUS_ERRORS.get(response.status, StatusError)(response.status, advice)

    def _load(self, opcode: Opcode, kind: Field, key: bytes) -> Result:
        params = set_of_key(key, kind, self.sets)
        return Result(params, self.execute(opcode, params, {kind: key}).cycles)

    def _verify(
        self,
        opcode: Opcode,
        params: ParameterSet,
        key: dict[Field, bytes],
        message: Message,
        signature: bytes,
    ) -> Verdict:
        if len(signature) != params.signature_bytes:
            return Verdict(params, 0, valid=False)
        response = self.execute(opcode, params, key | split_signature(params, signature), message)
        return Verdict(params, response.cycles, response.status is Status.OK)
