"""The small core that MEDS's whole-core tests and the shared ones run on."""

from meds_hw.config import CoreConfig
from meds_hw.host.packets import parse_word
from meds_hw.model.sampling import xof
from meds_hw.params import MEDS_13220, TOY, ParameterSet
from meds_hw.protocol import HEADER, INFO_WORD, Feature, Opcode, Status, to_word
from tests.schemes.subjects import Subject

COMMANDS, ALL_OPERATIONS = TOY.scheme.commands, TOY.scheme.kind.operations

# With such primes, redraws, restarts, retries and zero pivots happen all the time.
TINY = ParameterSet("tiny", q=13, n=4, s=3, t=21, w=5, tree_seed_bytes=8, digest_bytes=24)
ODD = ParameterSet("odd", q=19, n=6, s=4, t=9, w=3, tree_seed_bytes=24)
# So short that seeds which discard no sample at all are easy to find.
LEAST = ParameterSet("least", q=31, n=4, s=2, t=2, w=1, tree_seed_bytes=32, digest_bytes=8)

SMALL_SETS = (TINY, ODD, LEAST, TOY)
SMALL = CoreConfig(SMALL_SETS, ALL_OPERATIONS | Feature.ENTROPY)

SUBJECT = Subject(core=SMALL, quickest=LEAST, stressed=(TINY, ODD, LEAST), standard=MEDS_13220)


def derived_delta(secret_key, fresh, counter):
    """The δ that the core derives when the caller does not give one."""
    return xof(secret_key[:32] + fresh + counter.to_bytes(8, "little"), 32)[0]


class Unchecking:
    """Shows a simulated core as one without `checks_keys`, and with `features` at most.

    Such a core would load any key, so a damaged one that reaches it fails the test.
    """

    def __init__(self, core, features=ALL_OPERATIONS):
        self._core, self._features = core, features

    def __getattr__(self, name):
        return getattr(self._core, name)

    def exchange(self, command):
        packet = b"".join(command)
        header = parse_word(HEADER, packet[:8])
        if header["transient"]:
            return Status.BAD_COMMAND.to_bytes(8, "little")
        if COMMANDS[header["opcode"]].features not in self._features:
            return Status.UNSUPPORTED_OPERATION.to_bytes(8, "little")
        response = self._core.exchange([packet])
        assert response[-8] != Status.BAD_KEY
        if header["opcode"] != Opcode.INFO:
            return response
        about = parse_word(INFO_WORD, response[:4])
        about["features"] &= self._features
        return to_word(INFO_WORD, **about).to_bytes(8, "little") + response[8:]
