"""The elements of the vectors that a sweep multiplies by."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from meds_hw.gateware.mayo.shape import MayoShape
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import Lifetime, share_sparing_scrub, using


class ScalarTable(wiring.Component):
    """A `Ram` with a page for each group of vectors. Word r of a page has their elements r.

    The oil vectors' pages last as long as the key.
    """

    write: Any
    read: Any
    scrub: Any

    def __init__(self, shape: MayoShape) -> None:
        ram = Ram(shape.geometry.scalars, shape.pages * shape.page, block=True)
        self._ram, self.latency = using(ram, shape.table_words_used), ram.latency
        self.lasting = {Lifetime.KEY: range(shape.oil_page * shape.page, ram.depth)}
        super().__init__(ram.signature)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        wiring.connect(m, wiring.flipped(self.write), ram.write)
        wiring.connect(m, wiring.flipped(self.read), ram.read)
        share_sparing_scrub(m, self.scrub, self.lasting, ram)
        expose(self, ram=ram)
        return m
