"""Our blocks, each beside the nearest one of the published design. All have both primes."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from amaranth.hdl import Fragment

from meds_hw.boards.area import Resources
from meds_hw.boards.measure import in_parallel
from meds_hw.boards.synthesis import synthesise
from meds_hw.config import CoreConfig
from meds_hw.gateware.field.field import Field
from meds_hw.protocol import WORD_BYTES
from meds_hw.schemes.meds.figures import BLOCK_BYTES, PUBLISHED_BLOCKS, PublishedBlock
from meds_hw.schemes.meds.sets import primes
from meds_hw.sim import Design, Model

SIZES = (14, 22, 30)
_FIELD, _N = Field(primes(CoreConfig())), max(SIZES)
_WARM_UP, _TIMED, _PATIENCE = 6, 2, 200_000


class Block(NamedTuple):
    description: str
    factory: str
    arguments: tuple[Any, ...]
    stream: str | None = None
    """A stream that moves a matrix, or a block of bytes, for each result, and is not an input whose
    buffer fills slowly. Without one, the block is a pipeline, and its latency is given."""


class Comparison(NamedTuple):
    ours: str
    area: Resources
    cycles: tuple[int, ...]
    theirs: str
    published: PublishedBlock


BLOCKS = {
    "add": Block("add", "field.arithmetic:Adder", (_FIELD,)),
    "multiply": Block("multiply", "field.arithmetic:Multiplier", (_FIELD,)),
    "SHAKE256": Block("SHAKE256", "keccak.sponge:Sponge", (), "i"),
    "n×n matrix product, 8 lanes": Block(
        "n×n matrix product", "linalg.multiplier:MatrixMultiplier", (_FIELD, _N), "o"
    ),
    "n×n² systemizer, 8×8 array": Block(
        "n×n inverse, 8 lanes", "linalg.systemizer:Systemizer", (_FIELD, _N, 8, True), "i"
    ),
    "π, 8 × 4 lanes": Block(
        "π and the product with that inverse",
        "meds.transform:Transform",
        (_FIELD, _N, _N**3 // 4, 4, 4, False),
        "b",
    ),
}
"""By the name of the published block."""


def compare_blocks(jobs: int | None) -> list[Comparison]:
    return in_parallel(compare_block, BLOCKS, jobs)


def compare_block(name: str) -> Comparison:
    block = BLOCKS[name]
    factory = f"meds_hw.gateware.{block.factory}"
    design = Design.from_factory(factory, *block.arguments)
    if block.stream is None:
        pipeline = resolve_name(factory)(*block.arguments)
        Fragment.get(pipeline, None)  # Amaranth warns of a component that is never elaborated.
        cycles = (pipeline.latency,)
    elif _N in block.arguments:
        cycles = tuple(_period(design, block.stream, n * n // 2, n=n) for n in SIZES)
    else:
        cycles = (_period(design, block.stream, BLOCK_BYTES // WORD_BYTES),)
    area = Resources.of(synthesise(design).cells)
    return Comparison(block.description, area, cycles, name, PUBLISHED_BLOCKS[name])


def _period(design: Design, stream: str, beats: int, **settings: int) -> int:
    """The cycles in which `stream` moves that many beats, once the block's buffers are full."""
    with Model(design) as model:
        for port, value in settings.items():
            model[port] = value
        model.tick(32)
        for port in model.ports:
            if not port.output and port.name.endswith(("__valid", "__ready")):
                model[port.name] = 1
        taken: list[int] = []
        while len(taken) <= (_WARM_UP + _TIMED) * beats:
            if model.cycles > _PATIENCE:
                raise RuntimeError(f"a block stopped moving data on `{stream}`")
            model.tick()
            taken += [model.cycles] * (model[f"{stream}__valid"] & model[f"{stream}__ready"])
    return round((taken[-1] - taken[_WARM_UP * beats]) / _TIMED)
