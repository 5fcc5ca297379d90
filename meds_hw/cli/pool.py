"""Independent jobs on one simulated core per processor, or in turn on one board."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice
from queue import SimpleQueue
from threading import Lock
from typing import Generic, NamedTuple, Self, TypeVar

from meds_hw.cli.connect import core_name, open_device, require_set
from meds_hw.cli.report import cycle_bar
from meds_hw.config import PRESETS
from meds_hw.host import Device
from meds_hw.schemes.meds.sets import ParameterSet

T = TypeVar("T")
_JOBS_AHEAD = 4


class Job(NamedTuple, Generic[T]):
    run: Callable[[Device], T]
    cycles: int
    """Roughly, for the progress bar."""


class Pool:
    """Threads are enough, because a simulator runs outside Python's lock."""

    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._devices: list[Device] = []
        self._stack = ExitStack()
        self._bar = None
        self._lock = Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._stack.close()

    @property
    def first(self) -> Device:
        return self._devices[0] if self._devices else self._open()

    def sets(self) -> tuple[ParameterSet, ...]:
        """The one that `--set` names, else all that the core has."""
        if self._args.set:
            require_set(self._args, self._args.set)
            return (self._args.set,)
        if self._args.port is None:
            return PRESETS[core_name(self._args)].sets
        if sets := self.first.info().sets:
            return sets
        raise ValueError("the board has only custom parameter sets, which need the Python API")

    def run(self, jobs: Iterable[Job[T]], total_cycles: int | None) -> Iterator[T]:
        """The results in order. Only a few jobs are taken ahead, so there can be any number."""
        args, jobs = self._args, iter(jobs)
        alone = args.port is not None or args.vcd is not None
        head = list(islice(jobs, 1 if alone else args.jobs or os.cpu_count() or 1))
        while len(self._devices) < len(head):
            self._open()
        self._bar = self._stack.enter_context(cycle_bar(args.command, total_cycles))
        if len(head) > 1:
            yield from self._in_parallel(chain(head, jobs))
        else:
            for job in chain(head, jobs):
                yield job.run(self.first)
                if args.port is not None:
                    self._progress(job.cycles)
        self._bar.close()

    def _in_parallel(self, jobs: Iterator[Job[T]]) -> Iterator[T]:
        free: SimpleQueue[Device] = SimpleQueue()
        for device in self._devices:
            free.put(device)

        def work(job: Job[T]) -> T:
            device = free.get()
            try:
                return job.run(device)
            finally:
                free.put(device)

        executor = ThreadPoolExecutor(len(self._devices))
        self._stack.callback(executor.shutdown, cancel_futures=True)
        pending: deque[Future[T]] = deque()
        for job in jobs:
            pending.append(executor.submit(work, job))
            if len(pending) > _JOBS_AHEAD * len(self._devices):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _open(self) -> Device:
        self._devices.append(self._stack.enter_context(open_device(self._args, self._progress)))
        return self._devices[-1]

    def _progress(self, cycles: int) -> None:
        """Also how the simulators in other threads are stopped, after Ctrl-C or an error."""
        if self._closed:
            raise CancelledError
        if self._bar is not None:
            with self._lock:
                self._bar.update(cycles)
