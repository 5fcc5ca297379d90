"""One pass through every command: each step runs if the command's fields call for it."""

from collections.abc import Callable
from typing import Any

from meds_hw.gateware.meds.program.keygen import KeygenSteps
from meds_hw.gateware.meds.program.keys import load_public_key, load_secret_key
from meds_hw.gateware.meds.program.machine import Machine
from meds_hw.gateware.meds.program.signature import SignatureSteps
from meds_hw.protocol import Command, Feature, PacketField


def main(p: Machine) -> None:
    signature = SignatureSteps(p)

    def step(action: Callable[[], None], needed: Callable[[Command], Any]) -> None:
        """A step that no command of this core needs is left out."""
        if any(needed(command) for command in p.path.config.commands.values()):
            with p.when(p.command(needed)):
                action()

    def takes_delta(command: Command) -> bool:
        return Feature.SIGN in command.features and PacketField.SEED in command.takes

    p.wait(p.control.run)
    step(lambda: KeygenSteps(p).run(), lambda c: PacketField.PUBLIC_KEY in c.gives or c.checks_key)
    step(
        lambda: load_secret_key(p), lambda c: PacketField.SECRET_KEY in c.takes and not c.checks_key
    )
    step(lambda: load_public_key(p), lambda c: PacketField.PUBLIC_KEY in c.takes)
    step(signature.plant_tree, takes_delta)
    step(signature.take_signature, lambda c: c.gives_verdict)
    step(signature.commit, lambda c: takes_delta(c) or c.gives_verdict)
    step(signature.hash_message, lambda c: PacketField.MESSAGE in c.takes)
    step(signature.compare_digest, lambda c: c.gives_verdict)
    step(signature.respond, lambda c: PacketField.SIGNATURE in c.gives)
    p.wait(p.path.seeds.job.ready, p.outlet_idle)
    p.pulse(p.control.finished)
    p.halt()
