"""One pass through every command: each step runs if the command's fields call for it."""

from collections.abc import Callable
from typing import Any

from meds_hw.gateware.meds.program.keygen import KeygenSteps
from meds_hw.gateware.meds.program.keys import load_public_key, load_secret_key
from meds_hw.gateware.meds.program.machine import Machine
from meds_hw.gateware.meds.program.signature import SignatureSteps
from meds_hw.protocol import COMMANDS, Command, Feature, Field


def main(p: Machine) -> None:
    features = p.path.config.features
    signature = SignatureSteps(p)

    def step(action: Callable[[], None], needed: Callable[[Command], Any]) -> None:
        """A step that no command of this core needs is left out."""
        if any(needed(command) for command in COMMANDS.values() if command.features in features):
            with p.when(p.command(needed)):
                action()

    def takes_delta(command: Command) -> bool:
        return Feature.SIGN in command.features and Field.SEED in command.takes

    p.wait(p.control.run)
    step(lambda: KeygenSteps(p).run(), lambda c: Field.PUBLIC_KEY in c.gives or c.checks_key)
    step(lambda: load_secret_key(p), lambda c: Field.SECRET_KEY in c.takes and not c.checks_key)
    step(lambda: load_public_key(p), lambda c: Field.PUBLIC_KEY in c.takes)
    step(signature.plant_tree, takes_delta)
    step(signature.take_signature, lambda c: Field.DIGEST in c.takes)
    step(signature.commit, lambda c: takes_delta(c) or Field.DIGEST in c.takes)
    step(signature.hash_message, lambda c: Field.MESSAGE in c.takes)
    step(signature.compare_digest, lambda c: Field.DIGEST in c.takes)
    step(signature.respond, lambda c: Field.DIGEST in c.gives)
    p.wait(p.path.seeds.job.ready, p.outlet_idle)
    p.pulse(p.control.finished)
    p.halt()
