"""The C of every scheme. None of its gateware is built, but for the slow test."""

import random
import shutil
from ctypes import c_size_t

import pytest

from meds_hw.config import CoreConfig
from meds_hw.export import c_files, export, names
from meds_hw.export.calls import calls
from meds_hw.host import kat
from meds_hw.host.packets import encode_command
from meds_hw.layout import command_parts, response_parts
from meds_hw.protocol import WORD_BYTES, Feature, Opcode, PacketField, Status, words
from meds_hw.tools import ZIG, run_tool
from tests.export.programs import check_lint, check_testbench
from tests.export.system import STRICT, Chip, Driver, Replay, System, dirty, write_files
from tests.schemes.subjects import every_scheme, subject_of
from tests.tiny import kem


def whole_core(scheme, sets):
    return CoreConfig(sets, scheme.kind.operations | Feature.ENTROPY)


def check_call(driver, call, params, raw_seed):
    """It sends what the host would, and gives whole fields, with not a byte beyond them."""
    rng, opcode, command = random.Random(params.name), call.opcode, call.command
    fields = {PacketField.MESSAGE: rng.randbytes(13)}
    for part in command_parts(opcode, params, raw_seed=raw_seed) + response_parts(opcode, params):
        fields[part.field] = fields.get(part.field, b"") + rng.randbytes(part.size)
    body = b"".join(
        part.of(fields[part.field]).ljust(words(part.size) * WORD_BYTES, b"\0")
        for part in response_parts(opcode, params)
    )
    named = params if call.needs_set else None
    packets = [
        encode_command(opcode, named, fields, fields[PacketField.MESSAGE], raw_seed=raw_seed)
    ]
    if opcode is Opcode.SIGN and params.scheme.checks_keys:
        packets.insert(0, encode_command(Opcode.LOAD_SECRET_KEY, params, fields, transient=True))
    driver.expect(*[b""] * (len(packets) - 1), body)

    outputs = [dirty(len(fields[field]) + WORD_BYTES) for field in command.gives]
    arguments = [
        *([params.code] if named else []),
        *([raw_seed] if command.accepts_raw_seed else []),
        *(fields[field] for field in command.takes),
        *([c_size_t(len(fields[PacketField.MESSAGE]))] if call.takes_message else []),
    ]
    assert getattr(driver, opcode.name.lower())(*arguments, *outputs) == 0
    assert driver.sent == b"".join(chunk for packet in packets for chunk in packet)
    assert [each.raw for each in outputs] == [fields[f] + b"?" * WORD_BYTES for f in command.gives]


def check_calls(config, scratch):
    driver = Replay(config, scratch)
    for call in calls(config).values():
        for params in config.sets:
            for raw_seed in {False, call.command.accepts_raw_seed}:
                check_call(driver, call, params, raw_seed)


@every_scheme(sample=True)
def test_each_function_moves_the_hosts_packets(scheme, tmp_path):
    check_calls(whole_core(scheme, scheme.sets), tmp_path)


def test_sets_may_differ_in_their_parts_and_fields_may_share_a_parts_name(monkeypatch, tmp_path):
    def parts(params, field):
        if field is not PacketField.CIPHERTEXT:
            return {"salt": 3, field.value: params.key_bytes}
        return {"u": 5, "int": 9, "v": 2} if params.variant else {"u": 7, "v": 11}

    monkeypatch.setattr(kem.TinyKemSet, "parts", parts)
    monkeypatch.setitem(vars(kem.SCHEME), "orders", {})
    check_calls(CoreConfig(kem.SETS), tmp_path)


@every_scheme(sample=True)
def test_an_unsupported_set_zeroes_what_is_sure_to_be_the_callers(scheme, tmp_path):
    largest = max(scheme.sets, key=lambda params: params.public_key_bytes)
    config = whole_core(scheme, [largest])
    driver = Driver(config, tmp_path)
    absent = {0: largest, 1: largest} | {p.code: p for p in scheme.known_sets if p is not largest}
    for call in (call for call in calls(config).values() if call.needs_set):
        command = call.command
        inputs = [None] * (command.accepts_raw_seed + len(command.takes) + call.takes_message)
        for code, meant in absent.items():
            outputs = [dirty(largest.size(field) + 1) for field in command.gives]
            function = getattr(driver, call.opcode.name.lower())
            assert function(code, *inputs, *outputs) == Status.UNSUPPORTED_SET
            for field, output in zip(command.gives, outputs, strict=True):
                zeroed = min(largest.size(field), meant.size(field))
                assert output.raw == bytes(zeroed).ljust(len(output), b"?")


@every_scheme(sample=True)
def test_the_default_names_clash_with_nothing_in_c(scheme):
    top = names.default_top(scheme)
    names.check_c(top, c_files(whole_core(scheme, scheme.sets), "axi-lite", top))


@every_scheme(sample=True)
def test_the_driver_of_any_core_compiles_cleanly(scheme, tmp_path):
    compilers = [[*ZIG, "cc", "-target", "riscv32-linux-musl"]]
    compilers += [["gcc", "-O2"]] if shutil.which("gcc") else []
    top = names.default_top(scheme)
    for operation in scheme.kind.operations:
        write_files(tmp_path, c_files(CoreConfig(scheme.sets, operation), "wishbone", top))
        for compiler in compilers:
            run_tool("C", [*compiler, *STRICT, "-c", f"{top}.c", f"{top}_nist.c"], tmp_path)


@pytest.mark.slow
@every_scheme()
def test_a_real_export_passes_lint_its_testbench_and_a_record_through_nists_api(scheme, tmp_path):
    params = subject_of(scheme).standard
    config = CoreConfig([params], parallelism=min(scheme.parallelisms))
    texts = export(config)
    chip = Chip(texts, names.default_top(scheme))
    System(chip, config, tmp_path).reset().check_record(kat.nist_records(params)[0])
    check_lint(write_files(tmp_path, texts), tmp_path)
    check_testbench(tmp_path, "sim", tmp_path, signs=Feature.SIGN in config.features)
