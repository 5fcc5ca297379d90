"""A small design with one of everything that synthesis maps to a special cell."""

import random

from amaranth import Cat, Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.winograd import Accumulator
from meds_hw.gateware.storage.ram import Ram


class Table(wiring.Component):
    addr: In(11)
    clear: In(1)
    data: Out(9)

    def elaborate(self, platform):
        m = Module()
        init = random.Random(1).choices(range(512), k=2048)
        m.submodules.rom = rom = memory.Memory(shape=9, depth=2048, init=init)
        port = rom.read_port()
        m.d.comb += [port.addr.eq(self.addr), port.en.eq(~self.clear), self.data.eq(port.data)]
        return m


class Product(wiring.Component):
    i: In(48)
    o: Out(26)

    def elaborate(self, platform):
        m = Module()
        a, b, c, d = (delayed(m, self.i.word_select(k, 12)) for k in range(4))
        m.d.comb += self.o.eq(delayed(m, delayed(m, delayed(m, a + d) * b) + c))
        return m


class Sampler(wiring.Component):
    i: In(48)
    o: Out(110)

    def elaborate(self, platform):
        m = Module()
        i = delayed(m, self.i)
        m.submodules.product = product = Product()
        m.submodules.table = table = Table()
        m.d.comb += [product.i.eq(i), table.addr.eq(i), table.clear.eq(i[11:13].all())]
        m.submodules.sums = sums = Accumulator(ProductGeometry(Field((4093,)), 30, 4, Side.LEFT))
        m.d.comb += [sums.x.eq(i[:24]), sums.more.eq(i[24])]
        results = [product.o, table.data, sums.o]
        shapes = {"wide": (18, 1024), "odd": (9, 2048), "deep": (4, 4096), "small": (6, 32)}
        for name, (width, depth) in shapes.items():
            m.submodules[name] = ram = Ram(width, depth, block=depth > 32, spare=name == "odd")
            m.d.comb += [ram.write.en.eq(i[0]), ram.write.data.eq(i[28:])]
            m.d.comb += [ram.write.addr.eq(i[1:13]), ram.read.addr.eq(i[13:25])]
            results.append(ram.read.data)
            if name == "odd":
                m.d.comb += ram.spare.addr.eq(i[20:])
                results.append(ram.spare.data)
        o = Signal(110)
        m.d.sync += o.eq(Cat(results))
        m.d.comb += self.o.eq(o)
        return m
