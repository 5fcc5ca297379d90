"""The one place where `--core` and `--port` become a `Device`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from meds_hw.cli.files import check_not_a_key
from meds_hw.cli.options import DEFAULT_CORE
from meds_hw.cli.report import cycle_bar
from meds_hw.config import PRESETS
from meds_hw.figures import floor_cycles
from meds_hw.host import Device
from meds_hw.params import ParameterSet


def core_name(args: Namespace) -> str:
    return args.core or DEFAULT_CORE


def open_device(args: Namespace, progress: Callable[[int], object] | None = None) -> Device:
    """`progress` is called now and then with the cycles that a simulator has run since."""
    if args.port is not None:
        if args.vcd is not None:
            raise ValueError("--vcd records a simulation, so it cannot go with --port")
        from meds_hw.host.serial import SerialTransport

        baud = {"baud": args.baud} if args.baud else {}
        return Device(SerialTransport(args.port, **baud))

    if args.baud:
        raise ValueError("--baud is for a board, so it needs --port")
    if args.vcd is not None:
        check_not_a_key(args.vcd, "choose another name for the waveforms")
    from meds_hw.sim import Simulator

    return Device(Simulator(PRESETS[core_name(args)], vcd=args.vcd, progress=progress))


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


def expected_cycles(args: Namespace, params: ParameterSet) -> int:
    """Roughly what signing or verifying takes, for progress bars."""
    parallelism = PRESETS[core_name(args)].parallelism
    return max(floor_cycles(params), (params.t + params.s) * params.n**3 // parallelism)


@contextmanager
def working_on(args: Namespace, params: ParameterSet, message_bytes: int = 0) -> Iterator[Device]:
    """A device for one operation on `params`, with a progress bar if that takes long."""
    require_set(args, params)
    total = expected_cycles(args, params) + floor_cycles(params, message_bytes)
    with (
        cycle_bar(args.command, total - floor_cycles(params)) as bar,
        open_device(args, bar.update) as device,
    ):
        yield device
