"""The area and the cycles of any core. Both are deterministic, and cached by the design."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from inspect import getsource
from os import cpu_count
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from tqdm import tqdm

from meds_hw.boards.area import Resources
from meds_hw.boards.synthesis import core_design, synthesise_core
from meds_hw.cache import cached
from meds_hw.config import CoreConfig
from meds_hw.host import Device, bench, workbench
from meds_hw.schemes.description import SchemeSet
from meds_hw.sim import Simulator

_log = logging.getLogger(__name__)
T = TypeVar("T")
U = TypeVar("U")


def core_area(config: CoreConfig) -> Resources:
    return Resources.of(synthesise_core(config).cells)


def core_cycles(config: CoreConfig, params: SchemeSet, seeds: int) -> dict[str, int]:
    """For each of the core's operations, the mean over the first seeds of `meds-hw bench`."""

    def make(entry: Path) -> None:
        counts = defaultdict(list)
        with Device(Simulator(config), config.sets) as device:
            for seed in range(seeds):
                for sample in bench.measure(bench.whole_operations, params, seed, device):
                    counts[sample.operation].append(sample.cycles)
        means = {operation: round(fmean(cycles)) for operation, cycles in counts.items()}
        (entry / "cycles.json").write_text(json.dumps(means))

    sources = [getsource(module) for module in (bench, workbench)]
    entry = cached("cycles", [core_design(config).digest, repr(params), str(seeds), *sources], make)
    return json.loads((entry / "cycles.json").read_text())


def in_parallel(work: Callable[[T], U], items: Collection[T], jobs: int | None = None) -> list[U]:
    """Threads are enough, because Yosys and the simulator run outside Python's lock."""
    pool = ThreadPoolExecutor(jobs or cpu_count())
    try:
        results: list[U] = []
        for result in tqdm(
            pool.map(work, items), "measuring", len(items), leave=False, disable=None
        ):
            results.append(result)
            _log.info("Measured %d of %d.", len(results), len(items))
        return results
    finally:
        pool.shutdown(cancel_futures=True)
