"""The datapath with the program that runs on it."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.codec.pack import elements_layout
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.datapath import Datapath, link
from meds_hw.gateware.meds.ports import STAGES, control_signature
from meds_hw.gateware.meds.program.machine import Machine
from meds_hw.gateware.meds.program.main import main
from meds_hw.gateware.payloads import BEAT, BYTES
from meds_hw.protocol import words
from meds_hw.schemes.meds.sets import primes


class Engine(wiring.Component):
    """Carries out one command after each reset, as `control` directs.

    `fields` brings the command's words, and is ready only when one is needed. The other ports are
    those of `Outlet`, which stands outside because a precomputation outlives the engine's reset.
    """

    control: Any
    fields: Any
    entropy: Any
    prime: Signal
    answering: Signal
    elements: Any
    bytes: Any
    digest: Any
    outlet_idle: Signal
    activity: Signal

    def __init__(self, config: CoreConfig) -> None:
        self._config, field = config, Field(primes(config))
        super().__init__(
            {
                "control": In(control_signature(config)),
                "fields": In(stream.Signature(BEAT)),
                "entropy": In(stream.Signature(64)),
                "prime": Out(field.index),
                "answering": Out(1),
                "elements": Out(stream.Signature(elements_layout(field))),
                "bytes": Out(stream.Signature(BYTES)),
                "digest": In(stream.Signature(64)),
                "outlet_idle": In(1),
                "activity": Out(len(STAGES) - 1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        control = self.control
        path = Datapath(m, self._config, delayed(m, control.select))
        seeds, unpacker = path.seeds, path.unpacker

        machine = Machine(m, path, control, self.answering, self.outlet_idle)
        main(machine)
        machine.build(m)
        path.join_round_jobs(m)

        link(m, self.fields, seeds.command)
        m.d.comb += [
            unpacker.i.valid.eq(self.fields.valid),
            unpacker.i.payload.eq(self.fields.payload.data),
        ]
        with m.If(unpacker.i.ready):
            m.d.comb += self.fields.ready.eq(1)
        link(m, self.entropy, seeds.entropy)
        link(m, self.digest, seeds.digest)
        link(m, seeds.packer, self.bytes)
        link(m, path.transform.o, self.elements)

        agrees = seeds.agreed == path.constant(lambda params: words(params.digest_bytes))
        busy = (path.xof, path.rank, path.lead, path.inverter, path.transform)
        m.d.sync += control.valid.eq(agrees & ~path.rounds.rejected)
        m.d.comb += [
            self.prime.eq(path.prime),
            self.activity.eq(Cat(block.busy for block in busy)),
            control.malformed.eq(seeds.malformed),
            seeds.counter.eq(control.counter),
            seeds.keep_key.eq(control.keep_key),
            seeds.keep_tree.eq(control.keep_precomputation),
            path.left.keep_key.eq(control.keep_key),
            path.right.keep_key.eq(control.keep_key),
        ]
        spared = {"codes": control.keep_key, "attempts": control.keep_precomputation}
        for name, block in path.blocks.items():
            if "scrub" in block.signature.members:
                active = control.scrub.active & ~spared.get(name, 0)
                m.d.comb += block.scrub.active.eq(delayed(m, active[0]))
                m.d.comb += block.scrub.address.eq(delayed(m, control.scrub.address))
        return m
