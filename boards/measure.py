"""The area and the cycles of any core. Both are deterministic, and cached by the design."""

import json
import logging
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from statistics import mean
from typing import TypeVar

from tqdm import tqdm

from meds_hw.boards.area import Resources
from meds_hw.boards.synthesis import core_design, synthesise_core
from meds_hw.cache import cached
from meds_hw.config import CoreConfig
from meds_hw.host import Device, bench
from meds_hw.schemes.meds.sets import ParameterSet
from meds_hw.sim import Simulator

_log = logging.getLogger(__name__)
T = TypeVar("T")
U = TypeVar("U")
OPERATIONS = ("keygen", "sign", "verify")


def core_area(config: CoreConfig) -> Resources:
    return Resources.of(synthesise_core(config).cells)


def core_cycles(config: CoreConfig, params: ParameterSet, seeds: int) -> dict[str, int]:
    """For each of `OPERATIONS`, the mean over the first seeds of `meds-hw bench`."""

    def make(entry: Path) -> None:
        with Simulator(config) as simulator:
            device = Device(simulator)
            runs = [dict(bench.whole_operations(device, params, seed)) for seed in range(seeds)]
        means = {name: round(mean(run[name] for run in runs)) for name in OPERATIONS}
        (entry / "cycles.json").write_text(json.dumps(means))

    trial = [repr(params), str(seeds), Path(bench.__file__).read_bytes()]
    entry = cached("cycles", [core_design(config).digest, *trial], make)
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
