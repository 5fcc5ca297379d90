"""A memory that can be scrubbed."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, SCRUB_DEPTH, Lifetime


class RamSignature(wiring.Signature):
    """A memory's `write` and `read` ports, its `scrub`, and perhaps a `spare` read port."""

    def __init__(self, shape: Any, depth: int, *, spare: bool = False) -> None:
        read = wiring.Signature({"addr": Out(range(depth)), "data": In(shape)})
        write = wiring.Signature({"en": Out(1), "addr": Out(range(depth)), "data": Out(shape)})
        ports = {"write": In(write), "read": In(read), "scrub": In(SCRUB)}
        super().__init__(ports | ({"spare": In(read)} if spare else {}))


class Ram(wiring.Component):
    """A memory with one write port and a read port that is always enabled.

    `read.data` follows `read.addr` by `latency` cycles, and shows the writes of earlier cycles.

    With `block=False` it is made of LUTs and `latency` is 1. Otherwise it is block RAM with
    registers on both sides, in banks of `bank_depth` words that are scrubbed together, and
    `latency` is 3, or 4 with more than one bank. Block RAM can have a second read port,
    `spare`, which shares the write port's pins and so is garbage in a cycle that writes.

    Its data has the given `lifetime`: no other scrub touches it.
    """

    write: Any
    read: Any
    spare: Any
    scrub: Any

    def __init__(
        self,
        shape: Any,
        depth: int,
        *,
        block: bool,
        spare: bool = False,
        lifetime: Lifetime = Lifetime.COMMAND,
        bank_depth: int = SCRUB_DEPTH,
    ) -> None:
        if bank_depth & (bank_depth - 1) or not 2 <= bank_depth <= SCRUB_DEPTH:
            raise ValueError(f"a bank's depth is a power of two up to {SCRUB_DEPTH}")
        if not block and (spare or depth > bank_depth):
            raise ValueError(f"a LUT memory has one read port and at most {bank_depth} words")
        self._width = Shape.cast(shape).width
        self.depth, self._block, self._has_spare = depth, block, spare
        self.lifetime, self.bank_depth = lifetime, bank_depth
        self.latency = 1 if not block else 3 if depth <= bank_depth else 4
        super().__init__(RamSignature(shape, depth, spare=spare))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        write, scrub, erasing = self.write, self.scrub, self.lifetime.ends(self.scrub)
        bank_bits = (min(self.depth, self.bank_depth) - 1).bit_length()

        def staged(value: Value) -> Value:
            return delayed(m, value) if self._block else value

        address = Mux(write.en, write.addr, self.spare.addr) if self._has_spare else write.addr
        write_address = staged(Mux(erasing, scrub.address, address)[:bank_bits])
        write_data = staged(Mux(erasing, 0, Value.cast(write.data)))
        readers = [(self.read, staged(self.read.addr[:bank_bits]), [])]
        if self._has_spare:
            readers.append((self.spare, write_address, []))

        banks = []
        for index, start in enumerate(range(0, self.depth, self.bank_depth)):
            # A whole power of two, so that no address is out of range.
            depth = 1 << (min(self.depth - start, self.bank_depth) - 1).bit_length()
            style = {"ram_style": "block" if self._block else "distributed"}
            bank = memory.Memory(shape=self._width, depth=depth, init=[], attrs=style)
            m.submodules[f"bank{index}"] = bank
            banks.append(bank)
            port = bank.write_port()
            selected = write.en & (write.addr >> bank_bits == index)
            m.d.comb += [
                port.en.eq(staged(erasing | selected)),
                port.addr.eq(write_address),
                port.data.eq(write_data),
            ]
            for _, read_address, outputs in readers:
                port = bank.read_port()
                m.d.comb += port.addr.eq(read_address)
                outputs.append(staged(port.data))

        expose(self, banks=banks)

        for reader, _, outputs in readers:
            if len(outputs) == 1:
                m.d.comb += Value.cast(reader.data).eq(outputs[0])
                continue
            chosen = Signal(self._width, reset_less=True)
            with m.Switch(delayed(m, Cat(reader.addr[bank_bits:]), 3)):
                for index, output in enumerate(outputs):
                    with m.Case(index) if index < len(outputs) - 1 else m.Default():
                        m.d.sync += chosen.eq(output)
            m.d.comb += Value.cast(reader.data).eq(chosen)
        return m
