"""A compiled design, running in this process."""

import ctypes
import weakref
from ctypes import CDLL, CFUNCTYPE, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Self

from meds_hw.sim.backends import Cxxrtl, choose_backend
from meds_hw.sim.build import build_driver, build_model
from meds_hw.sim.design import Design
from meds_hw.sim.waveform import Recording, Waveform

SLICE = 2048
"""The most cycles to run in one call of C++, during which Ctrl-C has to wait."""


class Model:
    """Any `Design`, cycle by cycle.

    Set inputs with `model["name"] = value`, call `tick`, and read `model["name"]`: an output holds
    what a register would have sampled at the last rising edge. Loops that must be fast go in a
    `driver`. With `vcd`, a path or a `Waveform`, it records waveforms.
    """

    def __init__(
        self,
        design: Design,
        *,
        backend: str | None = None,
        vcd: str | Path | Waveform | None = None,
    ) -> None:
        chosen, self._recording, self._closed = choose_backend(backend), None, False
        if vcd is not None:
            self._recording = Recording(vcd if isinstance(vcd, Waveform) else Waveform(vcd))
        library, self.ports = build_model(design, chosen, waveforms=vcd is not None)
        self.backend = chosen.name
        self._library = CDLL(str(library))
        self._library.model_open.restype = c_void_p
        if self._recording:
            self._recording.begin()
        address = self._library.model_open(self._recording and ctypes.byref(self._recording.state))
        # Not in `close` and not at exit, when another thread may still be running the model.
        weakref.finalize(self, self._library.model_close, c_void_p(address)).atexit = False

        class Dut(ctypes.Structure):
            _fields_ = [("clock", c_void_p), ("cycles", c_uint64)] + [
                (port.name, ctypes.c_uint8 * (8 * -(-port.bits // 64))) for port in self.ports
            ]

        self._pins = Dut.from_address(address)
        self._input_bits = {port.name: port.bits for port in self.ports if not port.output}

    @property
    def _open_pins(self) -> ctypes.Structure:
        if self._closed:
            raise ValueError("the simulator is closed")
        return self._pins

    @property
    def dut(self) -> c_void_p:
        """The `Dut *` to pass to a driver."""
        return c_void_p(ctypes.addressof(self._open_pins))

    @property
    def cycles(self) -> int:
        return self._open_pins.cycles

    def __getitem__(self, port: str) -> int:
        return int.from_bytes(getattr(self._open_pins, port), "little")

    def __setitem__(self, port: str, value: int) -> None:
        if not 0 <= value < 1 << self._input_bits[port]:
            raise ValueError(f"{value} does not fit in {port}")
        pin = getattr(self._open_pins, port)
        pin[:] = value.to_bytes(len(pin), "little")

    def tick(self, cycles: int = 1) -> None:
        for done in range(0, cycles, SLICE):
            self._library.model_tick(self.dut, c_uint64(min(SLICE, cycles - done)))
            self.check_waveforms()

    def check_waveforms(self) -> None:
        """Raise `OSError` if they could not be written. `tick` and `close` do this themselves."""
        if self._recording:
            self._recording.check()

    def driver(self, source: str) -> CDLL:
        """Compile and load C++ that includes "dut.h". It may use the C library, not the C++ one."""
        return CDLL(str(build_driver(source, self.ports)))

    def state(self) -> dict[str, bytes]:
        """Every register and memory that can affect an output, by its hierarchical name."""
        if self.backend != Cxxrtl.name:
            raise ValueError('only a simulator with backend="cxxrtl" can show its state')
        state: dict[str, bytes] = {}

        @CFUNCTYPE(None, c_char_p, c_void_p, c_size_t)
        def visit(name: bytes, address: int, size: int) -> None:
            state[name.decode()] = ctypes.string_at(address, size)

        self._library.model_state(self.dut, visit)
        return state

    def close(self) -> None:
        was_closed, self._closed = self._closed, True
        if self._recording and not was_closed:
            self._recording.close(self._pins.cycles)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
