"""TinyJudge: TinySig with an engine that judges a key itself, as if the key did not hold its seed.

It differs in nothing else, so it is not among the `PACKAGES` that take all the shared tests.
"""

from dataclasses import dataclass, replace

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.description import Preset
from tests.schemes.subjects import Subject
from tests.tiny import signature


@dataclass(frozen=True)
class TinyJudgeSet(signature.TinySigSet):
    package = __name__


SETS = tuple(TinyJudgeSet(f"TinyJudge-{name}", 19, 30, each) for each, name in enumerate("AB"))

SCHEME = replace(
    signature.SCHEME,
    title="TinyJudge",
    number=253,
    set_class=TinyJudgeSet,
    sets=SETS,
    presets={"fast": Preset(SETS, 2)},
    judges_keys=True,
)

SMALL = CoreConfig(SETS, SCHEME.kind.operations | Feature.ENTROPY)
SUBJECT = Subject(core=SMALL, quickest=SETS[0], stressed=SETS, standard=SETS[0])
