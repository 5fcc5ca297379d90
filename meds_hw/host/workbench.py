"""Timed commands with seeded inputs, on a core of any scheme and with any of its operations."""

from collections.abc import Mapping
from hashlib import shake_256
from importlib import import_module
from typing import NamedTuple, Protocol, runtime_checkable

from meds_hw.figures import MESSAGE_BYTES
from meds_hw.host.device import Device
from meds_hw.host.errors import DeviceError
from meds_hw.protocol import Feature, Key, Opcode, PacketField, SchemeKind, Status
from meds_hw.schemes.description import SchemeSet

_MAKERS = {
    PacketField.PUBLIC_KEY: Opcode.KEYGEN,
    PacketField.SECRET_KEY: Opcode.KEYGEN,
    PacketField.SIGNATURE: Opcode.SIGN,
    PacketField.CIPHERTEXT: Opcode.ENCAPSULATE,
}


@runtime_checkable
class Simulated(Protocol):
    """A transport that sees more of the core than its packets."""

    @property
    def busy(self) -> dict[str, int]: ...

    def wait_idle(self) -> int: ...


class Sample(NamedTuple):
    """Only a `Simulated` core gives `clearing`, `period` and `busy`."""

    params: SchemeSet
    operation: str
    cycles: float
    modelled: frozenset[PacketField] = frozenset()
    """The inputs that the model made, because the core cannot."""
    retries: int = 0
    """By the scheme's `Figures.count_retries`."""
    clearing: int | None = None
    """The cycles after the response in which the core takes no command."""
    period: int | None = None
    """The cycles from one such command to the next, if they can follow each other."""
    busy: Mapping[str, int] = {}
    """For how many of `cycles` each stage was at work."""


class Workbench:
    """Runs commands on one set with the inputs of one seed, and times them."""

    def __init__(self, device: Device, params: SchemeSet, seed: int) -> None:
        self.device, self.params, self.info = device, params, device.info()
        self.simulator = device.transport if isinstance(device.transport, Simulated) else None
        self._commands = params.scheme.commands
        self._random = shake_256(b"bench %d" % seed)
        self._values: dict[PacketField, bytes] = {}
        self._modelled: set[PacketField] = set()

        # The random bytes are the key seed, the other operations' seed and the message, in turn.
        signs = params.scheme.kind is SchemeKind.SIGNATURE
        seeded = (Feature.KEYGEN, Feature.SIGN if signs else Feature.ENCAPSULATE)
        start = sum(params.seed_bytes(operation, raw=True) for operation in seeded)
        self.message = self._random.digest(start + MESSAGE_BYTES)[start:]

    def has(self, opcode: Opcode) -> bool:
        return opcode in self._commands and self._commands[opcode].features in self.info.features

    def change_message(self, message: bytes) -> None:
        self.message = message
        self._values.pop(PacketField.SIGNATURE, None)

    def inputs(self, opcode: Opcode) -> dict[PacketField, bytes]:
        """A command's keys, signature or ciphertext. Making them may displace a resident key."""
        fields = [field for field in self._commands[opcode].takes if field in _MAKERS]
        for field in fields:
            if field not in self._values:
                (self.run if self.has(_MAKERS[field]) else self._model)(_MAKERS[field])
        return {field: self._values[field] for field in fields}

    def run(self, opcode: Opcode, name: str | None = None, *, short_seed: bool = False) -> Sample:
        """Seeds are raw where the command accepts that, and a secret key is loaded as transient."""
        command, fields = self._commands[opcode], self.inputs(opcode)
        raw = command.accepts_raw_seed and not short_seed
        if PacketField.SEED in command.takes:
            fields[PacketField.SEED] = self._seed(command.features, raw)
        message = self.message if PacketField.MESSAGE in command.takes else b""
        transient = opcode is Opcode.LOAD_SECRET_KEY and self.info.checks_keys

        before = self.simulator.busy if self.simulator else {}
        response = self.device.execute(
            opcode, self.params, fields, message, raw_seed=raw, transient=transient
        )
        self._check(opcode, response.status, response.fields)
        self._values |= response.fields
        name = name or opcode.name.lower()
        modelled = frozenset(self._modelled.intersection(fields))
        retries = self._retries() if PacketField.SIGNATURE in command.gives else 0
        sample = Sample(self.params, name, response.cycles, modelled, retries)
        if not self.simulator:
            return sample

        busy = {stage: count - before[stage] for stage, count in self.simulator.busy.items()}
        clearing = self.simulator.wait_idle()
        alternates = command.precomputes or command.uses_precomputation
        repeats = command.key is not Key.INSTALLS and not alternates
        period = response.cycles + clearing if repeats else None
        return sample._replace(clearing=clearing, period=period, busy=busy)

    def foresee_retries(self) -> int:
        """Those of SIGN with the present message. The model finds them far sooner than a core."""
        self._model(Opcode.SIGN)
        return self._retries()

    def _seed(self, operation: Feature, raw: bool) -> bytes:
        key_seed = self.params.seed_bytes(Feature.KEYGEN, raw=True)
        start = 0 if operation is Feature.KEYGEN else key_seed
        return self._random.digest(start + self.params.seed_bytes(operation, raw=raw))[start:]

    def _model(self, opcode: Opcode) -> None:
        model = import_module(self.params.scheme.model)
        command, keys = self._commands[opcode], self.inputs(opcode).values()
        seed = self._seed(command.features, raw=True)
        if opcode is Opcode.SIGN:
            made = [model.sign(self.params, *keys, self.message, seed)]
        else:
            made = getattr(model, opcode.name.lower())(self.params, *keys, seed)
        self._values |= zip(command.gives, made, strict=True)
        self._modelled.update(command.gives)

    def _check(self, opcode: Opcode, status: Status, given: Mapping[PacketField, bytes]) -> None:
        """A core that takes a wrong turn may take another number of cycles."""
        name, secret = self.params.name, PacketField.SHARED_SECRET
        if status is Status.INVALID:
            raise DeviceError(f"the core rejects a valid {name} signature; run `meds-hw kat`")
        decapsulates = self._commands[opcode].features is Feature.DECAPSULATE and secret in given
        if decapsulates and given[secret] != self._values[secret]:
            raise DeviceError(f"the core decapsulates a wrong {name} secret; run `meds-hw kat`")

    def _retries(self) -> int:
        count = self.params.scheme.figures.count_retries
        key, signature = self._values[PacketField.SECRET_KEY], self._values[PacketField.SIGNATURE]
        return count(self.params, key, self.message, signature) if count else 0
