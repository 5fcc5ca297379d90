"""Tiny engines with faults that the shared tests must find."""

from meds_hw.gateware.shell.core import Shell
from meds_hw.protocol import Opcode
from meds_hw.sim.design import Design
from tests.tiny.kem.engine import TinyKemEngine
from tests.tiny.signature.engine import TinySigEngine


class WrongAboutOneCommand(TinyKemEngine):
    def words_written(self, lifetime, params, command):
        true = super().words_written(lifetime, params, command)
        return true // 2 if command == params.scheme.commands[Opcode.DECAPSULATE_RESIDENT] else true


class WrongAboutAll(TinySigEngine):
    def words_written(self, lifetime, params, command):
        return super().words_written(lifetime, params, command) // 4


class SlowToReject(TinyKemEngine):
    def program(self, p):
        super().program(p)
        with p.unless(self.control.valid):
            p.absorb("decoy")


def core_around(engine_name, config):
    return Shell(globals()[engine_name](config))


def planted(engine, config):
    """The design of a core with one of these engines."""
    return Design.from_factory(f"{__name__}:core_around", engine.__name__, config)
