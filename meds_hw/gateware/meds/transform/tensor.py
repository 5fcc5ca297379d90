"""The double buffer between pass T and pass A."""

from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.product.geometry import ProductGeometry
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class TensorBuffer(wiring.Component):
    """Holds two n×n×n tensors, and turns them from the slice axis to the row axis.

    `write` stores pair `column` of one `row` in each slice of a `group`, which is as many
    neighbouring slices as pass T gives at once. `read` names pair `column` of rows 2·`index` and
    2·`index` + 1 in one `slice`, and `tile` gives them `latency` cycles later.

    There is a memory for each place in a group and each parity of the row, so no two pairs of a
    write or of a read are in the same.
    """

    scrub: Any
    write: Any
    read: Any
    tile: Any

    def __init__(self, geometry: ProductGeometry) -> None:
        half, whole = range(geometry.lanes), range(geometry.max_n)
        self._geometry = geometry
        depth = self.words_for(geometry.max_n)
        self.banks = [
            [Ram(geometry.field.pair, depth, block=True) for _ in range(2)]
            for _ in range(geometry.rows)
        ]
        self.latency = self.banks[0][0].latency
        place = {"slot": 1, "column": half}
        write = {"en": 1, "group": range(geometry.steps), "row": whole, "block": geometry.result}
        super().__init__(
            {
                "scrub": In(SCRUB),
                "write": In(data.StructLayout(place | write)),
                "read": In(data.StructLayout(place | {"slice": whole, "index": half})),
                "tile": Out(geometry.field.tile),
            }
        )

    def words_for(self, n: int) -> int:
        """How much of each memory tensors of this size take: the group is the address's top."""
        return (n // self._geometry.outputs) << (2 * (self._geometry.lanes - 1).bit_length() + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        write, read = self.write, self.read
        member_bits = len(self.banks) - 1
        for member, banks in enumerate(self.banks):
            for parity, bank in enumerate(banks):
                m.submodules[f"slice{member}_row{parity}"] = bank
                share_scrub(m, self.scrub, bank)
                group = read.slice[member_bits:]
                m.d.comb += [
                    bank.write.en.eq(write.en & (write.row[0] == parity)),
                    bank.write.addr.eq(Cat(write.column, write.row[1:], write.slot, write.group)),
                    bank.write.data.eq(write.block[member]),
                    bank.read.addr.eq(Cat(read.column, read.index, read.slot, group)),
                ]

        tiles = [Cat(bank.read.data for bank in banks) for banks in self.banks]
        m.d.comb += Value.cast(self.tile).eq(select(delayed(m, read.slice[0], self.latency), tiles))
        return m
