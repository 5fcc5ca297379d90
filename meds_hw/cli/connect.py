"""The one place where `--core` and `--port` become a `Device`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from meds_hw.cli.files import Files, waveform_path
from meds_hw.cli.options import DEFAULT_CORE
from meds_hw.cli.report import cycle_bar
from meds_hw.config import PRESETS
from meds_hw.framing import DEFAULT_BAUD
from meds_hw.host import Device
from meds_hw.protocol import PacketField
from meds_hw.schemes.meds.figures import BLOCK_BYTES, BLOCK_CYCLES, floor_cycles
from meds_hw.schemes.meds.sets import ParameterSet


def core_name(args: Namespace) -> str:
    return args.core or DEFAULT_CORE


def open_device(args: Namespace, progress: Callable[[int], object] | None = None) -> Device:
    """`progress` is called now and then with the cycles that a simulator has run since."""
    if args.vcd is None and (args.vcd_cycles or args.vcd_limit):
        raise ValueError("--vcd-cycles and --vcd-limit need --vcd")
    if args.port is not None:
        if args.vcd is not None:
            raise ValueError("--vcd records a simulation, so it cannot go with --port")
        from meds_hw.host.serial import SerialTransport

        return Device(SerialTransport(args.port, args.baud or DEFAULT_BAUD))

    if args.baud:
        raise ValueError("--baud is for a board, so it needs --port")
    from meds_hw.sim import Simulator, Waveform

    vcd = None
    if args.vcd is not None:
        start, stop = args.vcd_cycles or (0, None)
        limit = args.vcd_limit * 10**6 if args.vcd_limit else Waveform.max_bytes
        vcd = Waveform(waveform_path(args.vcd), start, stop, limit)
    return Device(Simulator(core_name(args), vcd=vcd, progress=progress))


def require_set(args: Namespace, params: ParameterSet) -> None:
    """Refuse a set that the chosen preset lacks, before its simulator is built."""
    sets = PRESETS[core_name(args)].sets
    if args.port is None and params not in sets:
        others = [f"--core {name}" for name, config in PRESETS.items() if params in config.sets]
        advice = f"use {' or '.join(others)}" if others else "it needs a custom core, from Python"
        raise ValueError(f"the {core_name(args)} core does not have {params.name}; {advice}")


def require_port(args: Namespace, what: str) -> None:
    if args.port is None:
        raise ValueError(
            f"{what} needs --port, because a simulated core ends with its command"
            " (`meds-hw serve` keeps one running behind a port)"
        )


def chosen_key(
    args: Namespace, files: Files, kind: PacketField
) -> tuple[ParameterSet, bytes | None]:
    """The set and the key that the options name. A resident key is None."""
    if args.resident is None:
        return files.read_key(args.key, kind)
    require_port(args, "--resident")
    return args.resident, None


def expected_cycles(args: Namespace, params: ParameterSet, message_bytes: int = 0) -> int:
    """Roughly what signing or verifying takes, for progress bars."""
    parallelism = PRESETS[core_name(args)].parallelism
    rounds = (params.t + params.w // 4 + params.s) * params.n**3 // parallelism
    return max(rounds, floor_cycles(params)) + message_bytes * BLOCK_CYCLES // BLOCK_BYTES


@contextmanager
def working_on(args: Namespace, params: ParameterSet, message_bytes: int = 0) -> Iterator[Device]:
    """A device for one operation on `params`, with a progress bar if that takes long."""
    require_set(args, params)
    with (
        cycle_bar(args.command, expected_cycles(args, params, message_bytes)) as bar,
        open_device(args, bar.update) as device,
    ):
        yield device
