"""The leading block of π(A, B, G), computed ahead of the rest."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.accumulate import Accumulators, MatrixSweep
from meds_hw.gateware.linalg.halves import Halves, double_buffer
from meds_hw.gateware.linalg.outbox import Outbox
from meds_hw.gateware.meds.codes import code_port
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Lead(wiring.Component):
    """Gives M, the first n columns of π(A, B, G): row i of M is row 0 of A·P_i·B.

    Each `job` names the base address of G in `Codes`, and uses up one row from `a` (row 0 of A) and
    one matrix from `b`. The three are independent, and each is buffered a job ahead. Once `a` or
    `b` is ready for a first pair, it stays ready up to the last. `o` starts when all of M is there,
    and then gives a pair per clock. `busy` says that multipliers are at work.

    Two stages of `parallelism` DSPs follow each other, a group of `parallelism`/2 rows apart. The
    first makes X, whose row i is A[0]·P_i, and the second M = X·B. A job takes n³/`parallelism`
    cycles (from n = 14 up; a little more below), whatever the data.
    """

    n: Signal
    prime: Signal
    scrub: Any
    busy: Signal
    job: Any
    a: Any
    b: Any
    code: Any
    o: Any

    def __init__(
        self, field: Field, max_n: int, code_depth: int, code_latency: int, parallelism: int
    ) -> None:
        if parallelism not in (2, 4):
            raise ValueError(f"parallelism must be 2 or 4, not {parallelism}")
        self._field, self._max_n, self._code_latency = field, max_n, code_latency
        self._rows = parallelism // 2
        super().__init__(
            {
                "n": In(range(max_n + 1)),
                "prime": In(field.index),
                "scrub": In(SCRUB),
                "busy": Out(1),
                "job": In(stream.Signature(data.StructLayout({"base": range(code_depth)}))),
                "a": In(stream.Signature(field.pair)),
                "b": In(stream.Signature(field.pair)),
                "code": Out(code_port(field, code_depth)),
                "o": Out(stream.Signature(field.pair)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        field, max_n, rows = self._field, self._max_n, self._rows
        n = delayed(m, self.n)
        last_index = delayed(m, (n - 1)[: (max_n - 1).bit_length()])

        m.submodules.x_sweep = x_sweep = MatrixSweep(max_n, rows)
        m.submodules.m_sweep = m_sweep = MatrixSweep(max_n, rows)
        m.submodules.outbox = outbox = Outbox(field, max_n)
        m.submodules.b_store = b_store = Ram(field.pair, 1 << 2 * len(last_index), block=True)
        m.submodules.x_sums = x_sums = Accumulators(field, max_n, rows, self._code_latency + 2)
        m.submodules.m_sums = m_sums = Accumulators(field, max_n, rows, b_store.latency)
        share_scrub(m, self.scrub, outbox, b_store)
        for sweep, sums in (x_sweep, x_sums), (m_sweep, m_sums):
            m.d.comb += [
                sweep.n.eq(n),
                sums.prime.eq(self.prime),
                sums.term.eq(sweep.term),
                sums.last.eq(sweep.last),
                sums.place.eq(sweep.place),
            ]
        m.d.comb += [outbox.n.eq(n), self.busy.eq(x_sweep.running | m_sweep.running)]

        has_job = self._feed_code(m, x_sweep, x_sums, n)
        has_a = self._feed_a(m, x_sweep, x_sums, last_index)
        has_b = self._feed_b(m, m_sweep, m_sums, b_store, last_index)
        self._feed_x(m, x_sweep, x_sums.o, m_sweep, m_sums, b_store.latency, last_index)

        result = m_sums.o
        m.d.comb += [
            x_sweep.matrix_ready.eq(has_job & has_a),
            m_sweep.matrix_ready.eq(has_b & outbox.room),
            outbox.claim.eq(m_sweep.matrix_starts),
            outbox.write.en.eq(result.valid & result.lane[0]),
            outbox.write.half.eq(result.place.matrix_parity),
            outbox.write.row.eq(Cat(result.lane[1:], result.place.group)),
            outbox.write.column.eq(result.place.column),
            outbox.write.pair.eq(Cat(delayed(m, result.element), result.element)),
            outbox.commit.eq(_ends_group(result) & result.place.last_group),
        ]
        wiring.connect(m, outbox.o, wiring.flipped(self.o))
        expose(self, x_sweep=x_sweep, m_sweep=m_sweep, x_sums=x_sums, m_sums=m_sums, outbox=outbox)
        return m

    def _feed_code(self, m: Module, sweep: MatrixSweep, sums: Accumulators, n: Signal) -> Signal:
        """Walk down a pair of columns in two slices at a time. Returns whether a job waits."""
        has_job = Signal()
        next_base, base = Signal.like(self.code.addr), Signal.like(self.code.addr)
        m.d.comb += self.job.ready.eq(~has_job)
        with m.If(self.job.valid & self.job.ready):
            m.d.sync += [has_job.eq(1), next_base.eq(self.job.payload.base)]

        slice_pairs = Signal(range(self._max_n**2 // 2 + 1))
        offset = Signal.like(slice_pairs)
        m.d.sync += slice_pairs.eq(Array(2 * k * k for k in range(self._max_n // 2 + 1))[n[1:]])
        # With one row per group, an odd slice is in the same tiles as the one before.
        odd = sweep.place.group[0] if self._rows == 1 else 0
        with m.If(sweep.matrix_starts):
            m.d.sync += [has_job.eq(0), base.eq(next_base)]
        with m.Elif(sweep.group_starts & (odd == 0)):
            m.d.sync += base.eq(base + slice_pairs)
        m.d.sync += [
            offset.eq(Mux(sweep.term == 0, sweep.place.column, offset + n[1:])),
            self.code.addr.eq(base + offset),
        ]

        if self._rows == 1:
            m.d.comb += sums.y[0].eq(self.code.data[delayed(m, odd, self._code_latency + 2)])
        else:
            m.d.comb += sums.y.eq(self.code.data)
        return has_job

    def _feed_a(self, m: Module, sweep: MatrixSweep, sums: Accumulators, last_index: Signal) -> Any:
        """Buffer two rows, and give an entry with each tile. Returns whether a row waits."""
        m.submodules.a_store = store = Ram(self._field.pair, 1 << len(last_index), block=False)
        share_scrub(m, self.scrub, store)
        column = Counter(m, self.a.valid & self.a.ready, last_index[1:], name="a_column")
        lag = self._code_latency
        ends = delayed(m, sweep.matrix_ends, lag)
        index = delayed(m, Cat(sweep.term, sweep.place.matrix_parity), lag)
        m.d.comb += store.read.addr.eq(index[1:])
        entry = delayed(m, store.read.data[delayed(m, index[0], store.latency)])
        m.d.comb += sums.x.eq(entry.replicate(2 * self._rows))
        halves = double_buffer(m, "a", self.a, store, [column], sweep.matrix_starts, ends)
        expose(self, a_store=store, a_halves=halves)
        return halves.full.any

    def _feed_b(
        self, m: Module, sweep: MatrixSweep, sums: Accumulators, store: Ram, last_index: Signal
    ) -> Any:
        """Buffer two matrices, and walk down a pair of columns. Returns whether a matrix waits."""
        column = Counter(m, self.b.valid & self.b.ready, last_index[1:], name="b_column")
        row = Counter(m, column.carry, last_index, name="b_row")
        m.d.comb += [
            store.read.addr.eq(Cat(sweep.place.column, sweep.term, sweep.place.matrix_parity)),
            sums.y.eq(store.read.data.as_value().replicate(self._rows)),
        ]
        starts, ends = sweep.matrix_starts, sweep.matrix_ends
        halves = double_buffer(m, "b", self.b, store, [column, row], starts, ends)
        expose(self, b_store=store, b_halves=halves)
        return halves.full.any

    def _feed_x(
        self,
        m: Module,
        writer: MatrixSweep,
        result: Any,
        reader: MatrixSweep,
        sums: Accumulators,
        lag: int,
        last_index: Signal,
    ) -> None:
        """Hand X from the first stage to the second, through a buffer for two groups of rows."""
        index = delayed(m, Cat(reader.term, reader.place.group_parity), lag - 1)
        stores = [Ram(self._field.width, 1 << len(index), block=False) for _ in range(self._rows)]
        for row, store in enumerate(stores):
            m.submodules[f"x_store{row}"] = store
            share_scrub(m, self.scrub, store)
            place = result.place
            m.d.comb += [
                store.write.en.eq(result.valid & (result.lane[1:] == row)),
                store.write.addr.eq(Cat(result.lane[0], place.column, place.group_parity)),
                store.write.data.eq(result.element),
                store.read.addr.eq(index),
                sums.x[row].eq(store.read.data.replicate(2)),
            ]

        # A half is given back two pairs of columns early, which hides the writer's latency. The
        # reader cannot pause, and is past each entry for the last time before the writer has it.
        nearly_read = (reader.term == 1) & (reader.place.column + 1 == last_index[1:])
        free, full = halves = Halves.add(m, "x")
        m.d.comb += [
            writer.group_ready.eq(free.any),
            free.take.eq(writer.group_starts),
            full.put.eq(_ends_group(result)),
            reader.group_ready.eq(full.any),
            full.take.eq(reader.group_starts),
            free.put.eq(nearly_read),
        ]
        expose(self, x_stores=stores, x_halves=halves)


def _ends_group(result: Any) -> Any:
    return result.valid & result.lane.all() & result.place.last_column
