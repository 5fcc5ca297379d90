"""Tiny cores that promise to use less of their memories than they do."""

from meds_hw.gateware.shell.core import Shell
from meds_hw.protocol import Opcode
from tests.tiny.kem.engine import TinyKemEngine
from tests.tiny.signature.engine import TinySigEngine


class WrongAboutOneCommand(TinyKemEngine):
    def words_written(self, lifetime, params, command):
        true = super().words_written(lifetime, params, command)
        return true // 2 if command == params.scheme.commands[Opcode.DECAPSULATE_RESIDENT] else true


class WrongAboutAll(TinySigEngine):
    def words_written(self, lifetime, params, command):
        return super().words_written(lifetime, params, command) // 4


def planted_core(engine_name, config):
    return Shell(globals()[engine_name](config))
