"""The MEDS core."""

from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal
from amaranth.lib import wiring

from meds_hw.config import PRESETS, CoreConfig
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.controller import Controller
from meds_hw.gateware.meds.engine import Engine
from meds_hw.gateware.meds.outlet import Outlet
from meds_hw.gateware.meds.ports import core_signature
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import primes


class Core(wiring.Component):
    """Generates keys, signs and verifies, by the commands of `meds_hw.protocol`.

    `core_signature` describes the ports.
    """

    command: Any
    response: Any
    entropy: Any
    abort: Signal
    wipe: Signal
    idle: Signal
    activity: Signal

    def __init__(self, config: CoreConfig = PRESETS["fast"]) -> None:
        self.config = config
        super().__init__(core_signature(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        controller, engine = Controller(self.config), Engine(self.config)
        outlet = Outlet(Field(primes(self.config)))
        control = controller.control
        forget_hash = control.clear & ~control.keep_precomputation
        m.submodules.controller = ResetInserter(self.wipe)(controller)
        m.submodules.engine = ResetInserter(delayed(m, control.clear))(engine)
        m.submodules.outlet = ResetInserter(delayed(m, forget_hash))(outlet)

        wiring.connect(m, wiring.flipped(self.command), controller.command)
        wiring.connect(m, controller.response, wiring.flipped(self.response))
        wiring.connect(m, control, engine.control)
        wiring.connect(m, controller.fields, engine.fields)
        wiring.connect(m, engine.elements, outlet.elements)
        wiring.connect(m, engine.bytes, outlet.bytes)
        wiring.connect(m, outlet.digest, engine.digest)
        wiring.connect(m, outlet.results, controller.results)
        if Feature.ENTROPY in self.config.features:
            wiring.connect(m, wiring.flipped(self.entropy), engine.entropy)
        m.d.comb += [
            controller.abort.eq(self.abort),
            outlet.prime.eq(engine.prime),
            outlet.answering.eq(engine.answering),
            engine.outlet_idle.eq(outlet.idle),
            self.idle.eq(controller.idle),
            self.activity.eq(delayed(m, Cat(engine.activity, outlet.hashing))),
        ]
        return m
