"""The stream rules at the product blocks' ports, at full size: the arrays may give anything."""

from formal.bench import Bench
from formal.meds.instances import CODE_DEPTH, CODE_LATENCY, CONFIG, FIELD
from formal.runner import bit_induction, prove
from formal.streams import check_streams
from meds_hw.gateware.linalg.multiplier import MatrixMultiplier
from meds_hw.gateware.linalg.product.array import ProductArray
from meds_hw.gateware.meds.transform import Transform
from meds_hw.gateware.storage.ram import Ram
from meds_hw.schemes.meds.sets import max_n


def ports_bench():
    b = Bench()
    blocks = {
        f"transform{p}": Transform(FIELD, max_n(CONFIG), CODE_DEPTH, CODE_LATENCY, p, products=True)
        for p in (2, 4)
    }
    for name, block in (blocks | {"multiplier": MatrixMultiplier(FIELD, max_n(CONFIG))}).items():
        b.add(block, name=name, hollow=[ProductArray, Ram])
        check_streams(b, block, prefix=f"{name} ")
    return b


def test_ports_at_full_size():
    prove(ports_bench(), bit_induction(2))
