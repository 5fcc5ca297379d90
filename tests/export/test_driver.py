"""The C driver against the exported Verilog, over its simulated AXI4-Lite port."""

import ctypes
import re
import shutil
from ctypes import CFUNCTYPE, byref, c_int, c_size_t, c_uint32, c_ulonglong, c_void_p
from ctypes import create_string_buffer as buffer
from pathlib import Path

import pytest

from meds_hw import model
from meds_hw.config import PRESETS, CoreConfig
from meds_hw.host import kat
from meds_hw.host.kat.drbg import Drbg
from meds_hw.params import TOY
from meds_hw.protocol import Feature, Opcode, Status
from meds_hw.registers import IDENTITY, STATUS_BITS, Register, mask
from meds_hw.sim import Design, Model
from meds_hw.tools import ZIG, run_tool
from tests.meds import vectors

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
SET, ERROR_BUS, ERROR_TIMEOUT = TOY.public_key_bytes, -1, -2

PLATFORM = """
#include "meds_nist.h"
uint32_t (*on_read)(uint32_t);
void (*on_write)(uint32_t, uint32_t);
int (*on_random)(unsigned char *, unsigned long long);
uint32_t meds_read(uint32_t offset) { return on_read(offset); }
void meds_write(uint32_t offset, uint32_t value) { on_write(offset, value); }
int randombytes(unsigned char *x, unsigned long long size) { return on_random(x, size); }
"""

MASTER = """
#include "dut.h"
static Dut *dut;
EXPORT void attach(Dut *to) { dut = to; dut->s_axi_bready = 1; dut->s_axi_rready = 1; }
EXPORT uint32_t bus_read(uint32_t offset) {
  dut->s_axi_araddr = offset;
  for (dut->s_axi_arvalid = 1; dut->s_axi_arvalid; dut->s_axi_arvalid = !dut->s_axi_arready)
    dut->tick();
  do dut->tick(); while (!dut->s_axi_rvalid);
  return dut->s_axi_rdata;
}
EXPORT void bus_write(uint32_t offset, uint32_t value) {
  dut->s_axi_awaddr = offset, dut->s_axi_wdata = value, dut->s_axi_wstrb = 15;
  dut->s_axi_awvalid = 1, dut->s_axi_wvalid = 1;
  do dut->tick(); while (!dut->s_axi_awready);
  dut->s_axi_awvalid = 0, dut->s_axi_wvalid = 0;
  do dut->tick(); while (!dut->s_axi_bvalid);
}
"""

READ = CFUNCTYPE(c_uint32, c_uint32)
WRITE = CFUNCTYPE(None, c_uint32, c_uint32)
RANDOM = CFUNCTYPE(c_int, c_void_p, c_ulonglong)


def dirty(size):
    return buffer(b"?" * size, size)


def library(directory, scratch):
    (scratch / "platform.c").write_text(PLATFORM)
    sources = [directory / "meds.c", directory / "meds_nist.c", "platform.c"]
    flags = [*STRICT, "-O1", "-shared", "-fPIC", f"-I{directory}", "-DMEDS_MAX_POLLS=40000"]
    run_tool("Zig", [*ZIG, "cc", *flags, *sources, "-o", "driver.so"], scratch)
    return ctypes.CDLL(str(scratch / "driver.so"))


class System:
    """The driver's library `c` on the simulated core."""

    def __init__(self, directory, scratch):
        self.c = library(directory, scratch)
        self.c.meds_cycles.restype = self.c.meds_check_cycles.restype = c_ulonglong

        read = "read_verilog meds.v; cd meds; rename aclk clk; cd"
        design = Design({"meds.v": (directory / "meds.v").read_text()}, read, "meds")
        self.model = Model(design, backend="cxxrtl")
        self.bus = self.model.driver(MASTER)
        self.hooks = {}

    def reset(self):
        self.bus.attach(self.model.dut)
        self.hook(on_read=self.bus.bus_read, on_write=self.bus.bus_write)
        self.model["aresetn"] = 0
        self.model.tick()
        self.model["aresetn"] = 1

    def hook(self, **functions):
        self.hooks |= functions
        for name, function in functions.items():
            c_void_p.in_dll(self.c, name).value = ctypes.cast(function, c_void_p).value

    def fail_at(self, register, reads):
        """After so many reads of a register, STATUS shows a fault, once."""
        left = reads

        def read(offset):
            nonlocal left
            if left == 0 and offset == Register.STATUS.offset:
                left = -1
                return mask(STATUS_BITS, "fault")
            left -= offset == register.offset and left > 0
            return self.bus.bus_read(offset)

        self.hook(on_read=READ(read))

    def draw_from(self, draw):
        self.hook(on_random=RANDOM(lambda to, size: ctypes.memmove(to, draw(size), size) and 0))

    def keypair(self):
        pk, sk = dirty(SET), dirty(TOY.secret_key_bytes)
        return self.c.crypto_sign_keypair(pk, sk), pk.raw, sk.raw

    def sign(self, message, sk):
        """In place, as NIST's API allows."""
        sm, size = buffer(message, TOY.signature_bytes + len(message)), c_ulonglong(1)
        result = self.c.crypto_sign(sm, byref(size), sm, c_ulonglong(len(message)), sk)
        return result, sm.raw[: size.value]

    def open(self, sm, pk):
        m, size = buffer(len(sm)), c_ulonglong(1)
        result = self.c.crypto_sign_open(m, byref(size), sm, c_ulonglong(len(sm)), pk)
        assert not any(m.raw[size.value :])
        return result, m.raw[: size.value]


@pytest.fixture(scope="module")
def built(exported, tmp_path_factory):
    return System(exported("axi-lite"), tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="module")
def compact_driver(exported_echo, tmp_path_factory):
    """With no bus behind it, so that an access would crash."""
    directory = exported_echo("axi-lite", config=PRESETS["compact"])
    return library(directory, tmp_path_factory.mktemp("compact"))


@pytest.fixture
def system(built):
    built.reset()
    return built


@pytest.fixture(scope="module")
def known():
    record = vectors.answered(kat.nist_records(TOY)[0])
    return *record.answer, record.message


def test_nist_api_reproduces_known_answer_records(system):
    # Their messages leave each number of bytes, 0 to 7, for the tail word.
    for record in kat.nist_records(TOY)[:8]:
        system.draw_from(Drbg(record.seed).draw)
        generated, pk, sk = system.keypair()
        signed, sm = system.sign(record.message, sk)
        assert (generated, signed) == (0, 0)
        assert (
            kat.digest_of(kat.Answer(pk, sk, sm), "pk+sk+sm") in kat.pinned_digests(record).values()
        )
        assert system.open(sm, pk) == (0, record.message)


def test_altered_and_short_signed_messages_do_not_open(system, known):
    pk, _, sm, _ = known
    for altered in (sm + b"!", b"?" + sm[1:], sm[: TOY.signature_bytes - 1], b""):
        assert system.open(altered, pk) == (-1, b"")


def test_a_sealed_key_signs_until_it_is_wiped(system):
    c, pk, signature = system.c, buffer(SET), buffer(TOY.signature_bytes)
    system.model["s_axis_entropy_tvalid"], system.model["s_axis_entropy_tdata"] = 1, 7
    assert c.meds_keygen_sealed(SET, pk) == 0
    assert pk.raw == model.keygen(TOY, (7).to_bytes(8, "little") * 4)[0]

    assert c.meds_precompute(SET, bytes(32)) == 0
    assert c.meds_cycles() > TOY.t * TOY.n**3 // 2
    assert c.meds_sign_precomputed(SET, None, c_size_t(0), signature) == 0
    assert model.verify(TOY, pk.raw, b"", signature.raw)
    assert (
        c.meds_sign_precomputed(SET, b"again", c_size_t(5), signature) == Status.NO_PRECOMPUTATION
    )
    assert not any(signature.raw)

    assert c.meds_sign_resident(SET, bytes(32), b"hello", c_size_t(5), signature) == 0
    other_key = model.keygen(TOY, bytes(32))[1]
    refusal = c.meds_sign(SET, 0, other_key, bytes(32), None, c_size_t(0), dirty(len(signature)))
    assert refusal == c.meds_load_public_key(SET, pk) == Status.KEY_SEALED
    assert (c.meds_wipe(), c.meds_load_public_key(SET, pk)) == (0, 0)
    assert c.meds_verify_resident(SET, signature, b"hello", c_size_t(5)) == 0
    assert c.meds_verify_resident(SET, signature, b"jello", c_size_t(5)) == Status.INVALID
    assert c.meds_precompute(SET, bytes(32)) == Status.NO_KEY
    assert c.meds_precompute(13220, bytes(32)) == Status.UNSUPPORTED_SET


def holds_no_key(system):
    return system.c.meds_precompute(SET, bytes(32)) == Status.NO_KEY


DAMAGE = {
    "seed": lambda key: bytes([key[0] ^ 1]) + key[1:],
    "zeroed tail": lambda key: key[:512].ljust(len(key), b"\0"),
    "last byte": lambda key: key[:-1] + bytes([key[-1] ^ 1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_no_function_signs_with_a_damaged_key(system, known, damage):
    c, key, signature = system.c, DAMAGE[damage](known[1]), dirty(TOY.signature_bytes)
    writes = []

    def write(offset, value):
        writes.append((offset, value))
        system.bus.bus_write(offset, value)

    system.hook(on_write=WRITE(write))
    system.draw_from(bytes)
    assert c.meds_sign(SET, 0, key, bytes(32), b"hi", c_size_t(2), signature) == Status.BAD_KEY
    assert not any(signature.raw)
    assert system.sign(b"hi", key) == (-1, b"")
    low = [value for offset, value in writes if offset == Register.COMMAND_LOW.offset]
    assert not {Opcode.SIGN, Opcode.SIGN | 1 << 8} & set(low)
    assert c.meds_load_secret_key(SET, key) == Status.BAD_KEY
    assert holds_no_key(system)


def test_the_checks_cycles_are_apart_from_the_signatures(system, known):
    c, key, signature = system.c, known[1], buffer(TOY.signature_bytes)
    assert c.meds_load_secret_key(SET, key) == 0
    load = c.meds_cycles()
    assert c.meds_sign_resident(SET, bytes(32), None, c_size_t(0), signature) == 0
    resident = c.meds_cycles()
    assert c.meds_wipe() == 0
    assert c.meds_sign(SET, 0, key, bytes(32), None, c_size_t(0), signature) == 0
    assert c.meds_check_cycles() == pytest.approx(load, rel=0.01)
    assert resident < c.meds_cycles() < resident + load // 2
    assert holds_no_key(system)


@pytest.mark.parametrize(
    ("register", "reads"),
    [
        pytest.param(Register.STATUS, 50, id="while the key goes in"),
        pytest.param(Register.RESPONSE_HIGH, 1, id="after the check"),
        pytest.param(Register.RESPONSE_HIGH, 50, id="while the signature comes out"),
    ],
)
def test_a_failed_signature_leaves_no_key_resident(system, known, register, reads):
    signature = dirty(TOY.signature_bytes)
    system.fail_at(register, reads)
    assert system.c.meds_sign(SET, 0, known[1], bytes(32), b"", c_size_t(0), signature) == ERROR_BUS
    assert not any(signature.raw)
    assert holds_no_key(system)


def test_a_check_whose_answer_is_garbled_leaves_no_key_resident(system, known):
    def read(offset):
        return system.bus.bus_read(offset) ^ (0x80 if offset == Register.RESPONSE_LOW.offset else 0)

    system.hook(on_read=READ(read))
    signature = buffer(TOY.signature_bytes)
    assert system.c.meds_sign(SET, 0, known[1], bytes(32), b"", c_size_t(0), signature) == ERROR_BUS
    system.hook(on_read=system.bus.bus_read)
    assert holds_no_key(system)


def test_a_wipe_leaves_nothing_of_a_key_in_the_wrapper_or_the_core(system):
    def state_after(seed):
        system.draw_from(lambda size: bytes([seed]) * size)
        assert system.keypair()[0] == 0
        system.bus.bus_write(Register.COMMAND_LOW.offset, seed)
        system.bus.bus_write(Register.CONTROL.offset, 0b10)
        system.model.tick(8192)
        return system.model.state()

    first, second = state_after(1), state_after(2)
    assert [name for name in first if first[name] != second[name]] == []


@pytest.mark.parametrize("stuck", [0, 0x07, 0xFFFFFFFF])
def test_a_dead_bus_never_reads_as_a_valid_signature(system, known, stuck):
    pk, _, sm, message = known
    system.hook(on_read=READ(lambda offset: stuck), on_write=WRITE(lambda offset, value: None))
    assert system.c.meds_init() == ERROR_BUS
    verdict = system.c.meds_verify(SET, pk, sm, message, c_size_t(len(message)))
    assert verdict == (ERROR_BUS if stuck else ERROR_TIMEOUT)


def test_a_refused_write_fails_one_command_and_not_the_next(system, known):
    pk, sk, _, message = known
    writes = iter(range(10_000))

    def misdirected(offset, value):
        system.bus.bus_write(0x3C if next(writes) == 50 else offset, value)

    system.draw_from(bytes)
    system.hook(on_write=WRITE(misdirected))
    assert system.sign(message, sk) == (-1, b"")
    assert system.open(system.sign(message, sk)[1], pk) == (0, message)
    assert system.bus.bus_read(Register.IDENTITY.offset) == IDENTITY


def test_nothing_is_made_without_randomness(system, known):
    system.hook(on_random=RANDOM(lambda to, size: -1))
    assert system.keypair() == (-1, bytes(SET), bytes(TOY.secret_key_bytes))
    assert system.sign(b"", known[1]) == (-1, b"")


SIGNATURE, LENGTH = TOY.signature_bytes, 40
OFFSETS = [-LENGTH, 1 - LENGTH, -1, 0, 1, SIGNATURE - 1, SIGNATURE, SIGNATURE + 1]
OFFSETS += [SIGNATURE + LENGTH - 1, SIGNATURE + LENGTH]


class Overlap:
    """One buffer, with `sm` in its middle and `m` at an offset from that."""

    def __init__(self, offset):
        self.memory, self.size = dirty(SIGNATURE + 4 * LENGTH), c_ulonglong(1)
        self.sm = slice(LENGTH, 2 * LENGTH + SIGNATURE)
        self.m = slice(LENGTH + offset, 2 * LENGTH + offset)

    def call(self, function, output, source, key):
        """The result, the length that it gives, and the whole buffer."""
        to, start = (byref(self.memory, part.start) for part in (output, source))
        result = function(to, byref(self.size), start, c_ulonglong(source.stop - source.start), key)
        return result, self.size.value, self.memory.raw


@pytest.mark.parametrize("offset", [-1, 1, SIGNATURE + 1])
def test_a_message_and_its_signed_form_may_overlap(system, known, offset):
    (pk, sk, *_), message, at = known, bytes(range(LENGTH)), Overlap(offset)
    system.draw_from(bytes)
    at.memory[at.m] = message
    result, size, memory = at.call(system.c.crypto_sign, at.sm, at.m, sk)
    assert (result, size) == (0, SIGNATURE + LENGTH)
    assert memory[at.sm] == model.sign(TOY, sk, message, bytes(32)) + message

    assert at.call(system.c.crypto_sign_open, at.m, at.sm, pk[::-1]) == (-1, 0, memory)
    result, size, memory = at.call(system.c.crypto_sign_open, at.m, at.sm, pk)
    assert (result, size, memory[at.m]) == (0, LENGTH, message)


@pytest.mark.parametrize(
    ("offset", "cause"),
    [*((offset, "no randomness") for offset in OFFSETS), (0, "cut off"), (-1, "cut off")],
)
def test_a_failed_signature_leaves_the_message_and_zeros(system, known, offset, cause):
    if cause == "no randomness":
        system.hook(on_random=RANDOM(lambda to, size: -1))
    else:
        system.draw_from(bytes)
        system.fail_at(Register.RESPONSE_HIGH, 100)
    at = Overlap(offset)
    expected = bytearray(at.memory.raw)
    expected[at.sm] = bytes(SIGNATURE + LENGTH)
    expected[at.m] = at.memory[at.m] = bytes(range(1, LENGTH + 1))
    assert at.call(system.c.crypto_sign, at.sm, at.m, known[1]) == (-1, 0, expected)


@pytest.mark.parametrize(
    ("named", "zeroed"),
    [
        (0, (9923, 1828, 9896)),
        (12345, (9923, 1828, 9896)),
        (55604, (9923, 1828, 9896)),
        (SET, (SET, TOY.secret_key_bytes, SIGNATURE)),
    ],
)
def test_an_unsupported_set_zeroes_what_is_sure_to_be_the_callers(compact_driver, named, zeroed):
    c, empty = compact_driver, c_size_t(0)
    pk, sk, *signatures = outputs = [dirty(20_000) for _ in range(5)]
    assert {
        c.meds_keygen(named, None, pk, sk),
        c.meds_sign(named, 0, None, None, None, c_size_t(5), signatures[0]),
        c.meds_sign_resident(named, None, None, empty, signatures[1]),
        c.meds_sign_precomputed(named, None, empty, signatures[2]),
        c.meds_verify(named, None, signatures[0], None, empty),
    } == {Status.UNSUPPORTED_SET}
    for output, size in zip(outputs, zeroed + zeroed[-1:] * 2, strict=True):
        assert output.raw == bytes(size).ljust(20_000, b"?")


def test_no_name_for_success_differs_from_what_the_functions_return(exported_echo):
    def defined(bus):
        header = (exported_echo(bus) / "meds.h").read_text()
        return dict(re.findall(r"#define MEDS_(OK|SUCCESS|STATUS_WORD_OK) (\w+)", header))

    assert defined("axi-lite") == {"SUCCESS": "0", "STATUS_WORD_OK": "0x01"}
    assert defined("axi-stream") == {"OK": "0x01"}


@pytest.mark.parametrize("features", [Feature.KEYGEN, Feature.SIGN, Feature.VERIFY])
def test_the_driver_of_any_core_compiles_cleanly(exported_echo, tmp_path, features):
    directory = exported_echo("wishbone", "Other_1", CoreConfig((TOY,), features))
    compilers = [[*ZIG, "cc", "-target", "riscv32-linux-musl"]]
    compilers += [["gcc", "-O2"]] if shutil.which("gcc") else []
    for compiler in compilers:
        for source in ("Other_1.c", "Other_1_nist.c"):
            run_tool("C", [*compiler, *STRICT, "-c", directory / source, "-o", "out.o"], tmp_path)


def test_the_examples_in_the_guide_compile(exported_echo, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "integration.md").read_text(encoding="utf-8")
    (tmp_path / "guide.c").write_text("".join(re.findall(r"```c\n(.*?)```", page, re.DOTALL)))
    flags = [
        f"-I{exported_echo('axi-lite', config=PRESETS['fast'])}",
        "-DMEDS_NIST_SET=MEDS_SET_55604",
    ]
    run_tool("Zig", [*ZIG, "cc", *STRICT, *flags, "-c", "guide.c"], tmp_path)
