"""Taking keys from a command."""

from meds_hw.gateware.meds.mover import Source
from meds_hw.gateware.meds.program.machine import MedsProgram
from meds_hw.gateware.meds.seed_map import CODE_SEED, KEY_SEED, SEED
from meds_hw.gateware.meds.xof import XofOutput


def start_base_code(p: MedsProgram) -> None:
    """G_0 = BaseCode(σ_G). It is there once the code store is ready again."""
    p.expand(CODE_SEED, XofOutput.ELEMENTS)
    p.issue(p.path.codes.load, base=0, public=0)


def load_secret_key(p: MedsProgram) -> None:
    p.move(Source.COMMAND, KEY_SEED, 2 * SEED)
    start_base_code(p)
    # μ = Ã·A⁻¹ and ν = B⁻¹·B̃, so the first are right factors and the second left ones.
    with p.each_code():
        p.unpack(p.secret_slot, right=1)
    with p.each_code():
        p.unpack(p.secret_slot, left=1)
    _finish(p)


def load_public_key(p: MedsProgram) -> None:
    path = p.path
    p.move(Source.COMMAND, CODE_SEED)
    start_base_code(p)
    p.do(path.loading_public.eq(1), once=path.codes.load.ready)
    with p.each_code():
        p.issue(path.codes.load, base=path.code_base(p.code), public=1)
        p.issue(path.unpacker.job, p.constant(lambda params: params.code_elements // 2))
    _finish(p)


def _finish(p: MedsProgram) -> None:
    """Wait for the codes, and drop the padding of the key's last word."""
    p.pulse(p.path.unpacker.clear, once=p.path.codes.load.ready)
