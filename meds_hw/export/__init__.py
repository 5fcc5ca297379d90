"""The core as IP: Verilog, a FuseSoC description, a C driver and a testbench."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import jinja2

from meds_hw import protocol, registers
from meds_hw.config import CoreConfig
from meds_hw.export import names, vectors, verilog
from meds_hw.gateware.peripheral import Peripheral
from meds_hw.host.patience import patience
from meds_hw.params import known_sets
from meds_hw.protocol import COMMANDS, PacketField
from meds_hw.schemes.meds.sets import SEED_BYTES, ParameterSet

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["ascii"] = lambda text: text.replace("δ", "delta")


def export(
    config: CoreConfig, bus: str = "axi-lite", top: str = names.DEFAULT, *, core: Any = None
) -> dict[str, str]:
    """The text of each file, by name. It depends on the arguments alone.

    Every file, module and C name starts with `top`, so several exports can share a design.
    `core` stands in for the core that `config` describes.
    """
    names.check_verilog(top)
    labels = {_label(params): params for params in config.sets}
    if len(labels) != len(config.sets):
        raise ValueError("the sets' names must differ in their letters or digits, to be used in C")
    tested = min(config.sets, key=lambda params: params.t * params.n**3)

    context = {
        "top": top,
        "TOP": top.upper(),
        "bus": bus,
        "has_registers": bus != "axi-stream",
        "config": config,
        "patience": patience(config),
        "features": [str(feature.name).lower() for feature in config.features],
        "sets": labels,
        "version": version("meds-hw"),
        "protocol": protocol,
        "registers": registers,
        "seed_bytes": SEED_BYTES,
        "calls": [
            _Call(opcode, command)
            for opcode, command in COMMANDS.items()
            if command.features in config.features and PacketField.INFO not in command.gives
        ],
        "absent": _absent_sets(config),
        "tested": _label(tested),
    }

    def render(*suffixes: str) -> dict[str, str]:
        return {
            top + suffix: _TEMPLATES.get_template(f"top{suffix}.in").render(context)
            for suffix in suffixes
        }

    # The C files come first, so that a name is refused before the slow part.
    driver = render(".h", ".c", "_nist.h", "_nist.c") if context["has_registers"] else render(".h")
    names.check_c(top, driver)
    pins = verilog.Pins(Peripheral(config, bus, core=core), bus)
    context |= {"pins": pins, "design": pins.convert(top)}
    context |= {"steps": vectors.steps(config, tested), "kinds": vectors.Kind}
    return render(".v", ".core", "_tb.v", "_vectors.hex") | driver


def _absent_sets(config: CoreConfig) -> dict[int, tuple[int, ...]]:
    """How much of a public key, a secret key and a signature to zero for a set that a core lacks.

    The caller's buffers may be meant for any set of the core or for the named one, so only the
    least of those sizes is safe. The last entry, for set 0, is that of every set not listed.
    """

    def least(*sets: ParameterSet) -> tuple[int, ...]:
        sizes = ((p.public_key_bytes, p.secret_key_bytes, p.signature_bytes) for p in sets)
        return tuple(map(min, zip(*sizes, strict=True)))

    otherwise = least(*config.sets)
    known = {params.public_key_bytes: least(params, *config.sets) for params in known_sets()}
    return {name: sizes for name, sizes in known.items() if sizes != otherwise} | {0: otherwise}


def _label(params: ParameterSet) -> str:
    """What a set is called in C: 13220, or TOY."""
    return "_".join(re.findall(r"[A-Z0-9]+", params.name.upper().removeprefix("MEDS"))) or "CUSTOM"


@dataclass(frozen=True)
class _Call:
    """A command as a C function, to which the four fields of a signature are one argument."""

    opcode: protocol.Opcode
    command: protocol.Command

    @property
    def summary(self) -> str:
        """The command's own, unless the function does more or offers less."""
        return {
            protocol.Opcode.SIGN: "Check a secret key and sign with it. No key stays resident.",
            protocol.Opcode.LOAD_SECRET_KEY: "Check a secret key and make it resident.",
        }.get(self.opcode, self.command.summary)

    @property
    def needs_set(self) -> bool:
        return bool(self.command.features)

    @property
    def parameters(self) -> list[str]:
        takes, gives = self._arguments(self.command.takes), self._arguments(self.command.gives)
        return [
            *(["uint32_t set"] if self.needs_set else []),
            *(["int raw_seed"] if self.opcode is protocol.Opcode.SIGN else []),
            *(f"const uint8_t *{name}" for name in takes),
            *(["size_t message_bytes"] if PacketField.MESSAGE in self.command.takes else []),
            *(f"uint8_t *{name}" for name in gives),
        ]

    @staticmethod
    def _arguments(fields: Iterable[PacketField]) -> list[str]:
        names = ("signature" if f in protocol.SIGNATURE else f.name.lower() for f in fields)
        return list(dict.fromkeys(names))
