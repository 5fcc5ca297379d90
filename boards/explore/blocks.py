"""A scheme's blocks, each beside the nearest one of a published design."""

from pkgutil import resolve_name
from typing import NamedTuple

from amaranth.hdl import Fragment

from meds_hw.boards.area import Resources
from meds_hw.boards.measure import in_parallel
from meds_hw.boards.synthesis import synthesise
from meds_hw.figures import BlockTable, ComparedBlock, PublishedBlock, Workload
from meds_hw.sim import Design, Model

_SETTLING_CYCLES = 32
"""For a block to take in its settings."""
_WARM_UP, _TIMED = 6, 2
"""How many results fill a block's buffers, and how many are then timed."""
_PATIENCE = 200_000


class Comparison(NamedTuple):
    ours: str
    area: Resources
    cycles: tuple[int, ...]
    theirs: str
    published: PublishedBlock


def compare_blocks(table: BlockTable, jobs: int | None) -> list[Comparison]:
    return in_parallel(lambda item: compare_block(*item), table.blocks.items(), jobs)


def compare_block(published_name: str, block: ComparedBlock) -> Comparison:
    design = Design.from_factory(block.factory, *block.arguments)
    if block.stream is None:
        pipeline = resolve_name(block.factory)(*block.arguments)
        Fragment.get(pipeline, None)  # Amaranth warns of a component that is never elaborated.
        cycles = (pipeline.latency,)
    else:
        cycles = tuple(_period(design, block.stream, workload) for workload in block.workloads)
    area = Resources.of(synthesise(design).cells)
    return Comparison(block.description, area, cycles, published_name, block.published)


def _period(design: Design, stream: str, workload: Workload) -> int:
    """The cycles from one result to the next, once the block's buffers are full."""
    with Model(design) as model:
        for port, value in workload.settings.items():
            model[port] = value
        model.tick(_SETTLING_CYCLES)
        for port in model.ports:
            if not port.output and port.name.endswith(("__valid", "__ready")):
                model[port.name] = 1
        taken: list[int] = []
        while len(taken) <= (_WARM_UP + _TIMED) * workload.beats:
            if model.cycles > _PATIENCE:
                raise RuntimeError(f"a block stopped moving data on `{stream}`")
            model.tick()
            taken += [model.cycles] * (model[f"{stream}__valid"] & model[f"{stream}__ready"])
    return round((taken[-1] - taken[_WARM_UP * workload.beats]) / _TIMED)
