"""The core as IP: Verilog, a FuseSoC description, a C driver and a testbench."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import jinja2

from meds_hw import protocol, registers
from meds_hw.config import CoreConfig
from meds_hw.export import vectors, verilog
from meds_hw.gateware.peripheral import Peripheral
from meds_hw.host.patience import patience
from meds_hw.params import SEED_BYTES, ParameterSet
from meds_hw.protocol import COMMANDS, Field

_MAX_NAME = 48
_C_HEADERS = ("stddef", "stdint", "string")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["ascii"] = lambda text: text.replace("δ", "delta")


def export(
    config: CoreConfig, bus: str = "axi-lite", top: str = "meds", *, core: Any = None
) -> dict[str, str]:
    """The text of each file, by name. It depends on the arguments alone.

    Every file, module and C name starts with `top`, so several exports can share a design.
    `core` stands in for the core that `config` describes.
    """
    _check_name(top)
    labels = {_label(params): params for params in config.sets}
    if len(labels) != len(config.sets):
        raise ValueError("the sets' names must differ in their letters or digits, to be used in C")
    pins = verilog.Pins(Peripheral(config, bus, core=core), bus)
    design = pins.convert(top)
    tested = min(config.sets, key=lambda params: params.t * params.n**3)
    steps = vectors.steps(config, tested)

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
            if command.features in config.features and Field.INFO not in command.gives
        ],
        "pins": pins,
        "design": design,
        "steps": steps,
        "kinds": vectors.Kind,
        "tested": _label(tested),
    }
    suffixes = [".v", ".core", "_tb.v", "_vectors.hex", ".h"]
    if context["has_registers"]:
        suffixes += [".c", "_nist.h", "_nist.c"]
    return {
        top + suffix: _TEMPLATES.get_template(f"top{suffix}.in").render(context)
        for suffix in suffixes
    }


def _check_name(top: str) -> None:
    # A double underscore is kept for the inner modules, so that no two exports have one in common.
    if len(top) > _MAX_NAME or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", top):
        raise ValueError(
            f"{top[:_MAX_NAME]!r} cannot name the top module: use up to {_MAX_NAME} letters and"
            " digits, starting with a letter, with single underscores between them"
        )
    if top.lower() in _C_HEADERS or verilog.is_keyword(top):
        raise ValueError(f"{top!r} cannot name the top module: Verilog or C reserves it")


def _label(params: ParameterSet) -> str:
    """What a set is called in C: 13220, or TOY."""
    return "_".join(re.findall(r"[A-Z0-9]+", params.name.upper().removeprefix("MEDS"))) or "CUSTOM"


@dataclass(frozen=True)
class _Call:
    """A command as a C function, to which the four fields of a signature are one argument."""

    opcode: protocol.Opcode
    command: protocol.Command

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
            *(["size_t message_bytes"] if Field.MESSAGE in self.command.takes else []),
            *(f"uint8_t *{name}" for name in gives),
        ]

    @staticmethod
    def _arguments(fields: Iterable[Field]) -> list[str]:
        names = ("signature" if f in protocol.SIGNATURE else f.name.lower() for f in fields)
        return list(dict.fromkeys(names))
