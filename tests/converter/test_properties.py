"""What must hold for any trace, tried on random ones from fixed seeds. And compressed input."""

import gzip
import os
import random
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.converter import Converter, zstd
from support.paths import B2A, BUILD, HANG, SOURCE
from support.writer import INTEGERS, NO_CPU, START, Trace, packet, text, ticks


def random_value(chance, kind):
    if kind.endswith("?") and chance.random() < 0.4:
        return None
    kind = kind.rstrip("?")
    if kind not in INTEGERS:
        return "".join(chance.choices("ab \"\n\té漢", k=chance.choice([0, 1, 9, 200])))
    bits = int(kind.partition("INT")[2])
    number = chance.choice([0, 2**bits - 1, 10**chance.randrange(20), chance.getrandbits(bits)])
    return number % 2**bits - (0 if kind[0] == "U" else 2**(bits - 1))


def random_trace(seed, events, records_per_packet):
    """Returns it, and its events as (ts, cpu, name, fields)."""
    chance = random.Random(seed)
    trace, expected, ts = Trace(records_per_packet=records_per_packet), [], 0
    kinds = [*INTEGERS, *(kind + "?" for kind in INTEGERS), "TEXT", "STRING"]
    for name in ("a", "b", "c"):
        trace.describe(name, [("p", "PRESENT", "")] + [(f"f{n}", chance.choice(kinds), "")
                                                       for n in range(chance.randrange(9))])
    cpus = chance.sample(range(8192), 3)
    for _ in range(events):
        name, cpu = chance.choice("abc"), chance.choice(cpus)
        ts += chance.choice([1, 1000, 2**40])
        fields = {field: random_value(chance, kind) for field, kind, _ in trace.types[name][2][1:]}
        trace.event(name, ts, cpu=cpu, **fields)
        expected.append((START + ts, cpu, name, fields))
    return trace, expected


def read(b2a, data, status=0):
    return [(event["ts"], event["cpu"], event["event"], event["fields"])
            for event in b2a.events("-", input=data, status=status)
            if event["event"] != "lket.loss"]


@pytest.mark.parametrize("seed", range(10))
def test_what_is_written_is_read(b2a, seed):
    trace, expected = random_trace(seed, 200, 1 + 3 * seed)
    assert read(b2a, trace.bytes()) == expected
    for line, (_, _, _, fields) in zip(b2a.run(trace).splitlines(), expected, strict=True):
        assert all(f" {name}={value}" in line for name, value in fields.items()
                   if isinstance(value, int))


def test_a_cut_at_every_byte(tmp_path):
    trace, expected = random_trace(2, 8, 4)
    data = trace.bytes()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda size: read(Converter(B2A, tmp_path), data[:size], (1, 3)),
                                range(len(data) - 28)))
    for shorter, longer in zip(results, results[1:] + [expected]):
        assert all(event in longer for event in shorter)
    assert results[-1] == expected


@pytest.mark.parametrize("seed", range(10))
def test_damage_costs_only_its_own_packets(b2a, seed):
    chance = random.Random(seed)
    trace, expected = random_trace(seed, 60, 4)
    packets, sent = trace.packets(), {}
    for place, (cpu, data) in enumerate(packets):
        own = sent.setdefault(cpu, [event for event in expected if event[1] == cpu])
        sent[cpu] = own[4:]
        if cpu != NO_CPU and (place == len(packets) - 2 or chance.random() < 0.3):
            at = chance.randrange(len(data))
            middle = chance.choice([b"", bytes([data[at] ^ 1 << chance.randrange(8)])])
            packets[place] = (cpu, data[:at] + middle + data[at + 1:])
            expected = [event for event in expected if event not in own[:4]]
    assert read(b2a, b"".join(data for _, data in packets), 3) == expected


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_a_compressed_trace(b2a, compress):
    data = ticks(30000).bytes()
    assert b2a.numbers(compress(data[:999]) + compress(data[999:])) == list(range(30000))
    assert b2a.warnings == ""
    half = b2a.numbers("-", input=compress(data)[:len(compress(data)) // 2], status=3)
    assert len(half) > 5000 and half[:5000] == list(range(5000)) and "cut short" in b2a.warnings
    b2a.run(compress(data[:9000] + bytes(100 << 20)), status=1)
    assert "expands to over 500 times its size" in b2a.warnings


def of_many_types(count):
    trace = Trace()
    for number in range(count):
        trace.describe(f"e{number}", "n:UINT32", 128 + number // 250, 1 + number % 250)
        trace.event(f"e{number}", 1 + number, n=number)
    return trace


def test_exactly_as_many_event_types_as_the_limit(b2a):
    trace = b2a.as_argument(of_many_types(4096))
    for output in ("out.txt", "out.ctf", "out.pftrace"):
        b2a.run("-o", output, trace)
    assert "events    4096" in b2a.run("-F", "info", trace)
    database = b2a.database(trace)
    assert database.one("SELECT count(*), sum(events) FROM event_types") == (4096, 4096)
    assert (database.one("SELECT n FROM e4095"), database.one("PRAGMA integrity_check")) == \
        (4095, "ok")


def test_many_kernel_stacks_are_kept(b2a):
    trace = Trace(records_per_packet=2000)
    trace.describe("woken", "by:UINT64:stack")
    for number in range(1, 70_001):
        trace.control(12, struct.pack("<Q", number) + text(f"f{number};"))
    trace.event("woken", 1, by=70_000)
    assert b2a.events(trace)[0]["fields"] == {"by": "f70000"} and b2a.warnings == ""


def test_names_beyond_a_limit_are_reported(b2a):
    trace = ticks(1, records_per_packet=2000)
    for minor in range(65_538):
        trace.device(8, minor, "sd")
    b2a.run(trace, status=3)
    assert "more than 65536 devices; 2 names were skipped" in b2a.warnings


def test_each_limit_is_refused_by_name(b2a):
    b2a.run(of_many_types(4097), status=1)
    assert "more than 4096 event types" in b2a.warnings
    b2a.run(ticks(1, cpus=[8192]), status=1)
    assert "above the limit of 8191" in b2a.warnings
    wide = Trace()
    wide.describe("wide", " ".join(f"f{number}:INT8" for number in range(65)))
    wide.event("wide", 1)
    b2a.run(wide, status=3)
    assert "65 fields, above the limit of 64" in b2a.warnings
    b2a.run(packet(bytes(131073), trace=1, cpu=0, sequence=0, begin=1, horizon=1), status=1)
    assert "too cut or damaged" in b2a.warnings


@pytest.mark.integration
def test_a_short_fuzzing_run(tmp_path):
    result = subprocess.run([SOURCE / "tests/fuzz/run", BUILD, "-seed=1", "-runs=700",
                             f"-timeout={HANG}"],
                            env={**os.environ, "CORPUS": str(tmp_path)}, capture_output=True,
                            text=True, errors="replace")
    assert result.returncode == 0 and result.stderr.count("Done 700 runs") == 2, \
        result.stderr[-5000:]
