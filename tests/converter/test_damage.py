"""Cut, damaged and lossy traces, and files that are none."""

import random
import struct

import pytest

from support import writer
from support.writer import NO_CPU, START, ticks


def numbers_in(packet):
    return set(struct.unpack_from("<I", packet, at + 16)[0] for at in range(64, len(packet), 20))


def test_a_cut_gives_every_whole_record(b2a):
    packets = ticks(40, records_per_packet=10).packets()
    data, start, whole = b"".join(packet for _, packet in packets), 0, set()
    for cpu, packet in packets:
        for kept in range(0, len(packet), 13) if start else ():
            partial = packet[:64 + max(kept - 64, 0) // 20 * 20] if cpu != NO_CPU else b""
            assert b2a.numbers(data[:start + kept], status=3) == sorted(whole | numbers_in(partial))
            assert "the trace is cut" in b2a.warnings
        start += len(packet)
        whole |= numbers_in(packet) if cpu != NO_CPU else set()


def test_damage_costs_only_its_own_packet(b2a):
    packets, generator = ticks(300, records_per_packet=20).packets(), random.Random(1)
    for victim, (cpu, packet) in enumerate(packets):
        if cpu == NO_CPU:
            continue
        spoilt = bytearray(packet)
        spoilt[generator.randrange(len(packet))] ^= 1 << generator.randrange(8)
        before, after = (b"".join(data for _, data in part)
                         for part in (packets[:victim], packets[victim + 1:]))
        events = b2a.events(before + spoilt + after, status=3)
        assert [event["fields"]["n"] for event in events if event["event"] == "tick"] == \
            sorted(set(range(300)) - numbers_in(packet))
        assert f"offset {len(before)}: {len(packet)} bytes" in b2a.warnings
        assert f"1 packet of CPU {cpu} missing" in b2a.warnings
        # Whoever follows the events must hear of the hole before the time that it covers.
        (loss,) = [event for event in events if event["event"] == "lket.loss"]
        assert loss["ts"] <= START + 1000 + 10 * min(numbers_in(packet))
        assert loss["fields"]["until"] >= START + 1000 + 10 * max(numbers_in(packet))


def test_rubbish_between_packets_is_reported(b2a):
    packets = [data for _, data in ticks(200).packets()]
    data = b"WARNING: text\n" + b"".join(packets[:2]) + packets[2][:30] + b"".join(packets[2:])
    assert b2a.numbers(data, status=3) == list(range(200))
    assert "offset 0: 14 bytes" in b2a.warnings and "44 bytes are damaged" in b2a.warnings


def test_counted_losses_warn_but_succeed(b2a):
    trace = ticks(10)
    trace.loss(2000, 3000, 1234, cpu=1)
    trace.loss(4000, 5000, 2, cpu=NO_CPU, reason=2)
    database = b2a.database(trace)
    assert "dropped 1234 events" in b2a.warnings and "skipped 2 probes" in b2a.warnings
    assert database.rows("SELECT cpu, ts, end_ts, count, reason FROM losses") == [
        (1, START + 2000, START + 3000, 1234, "buffer_full"),
        (None, START + 4000, START + 5000, 2, "skipped")]
    assert database.one("SELECT events, lost, complete FROM traces") == (10, 1236, 1)
    assert "1234 events on CPU 1 from 0.000002 s to 0.000003 s" in b2a.run("-F", "info", trace)


def test_records_that_cannot_be_decoded_are_counted(b2a):
    trace = ticks(2)
    trace.raw(0, 2000, writer.record(50, 60, START + 2000, 10))
    trace.raw(0, 2001, writer.record(128, 1, START + 2001, 10, b"\1"))
    trace.event("tick", 3000, n=2)
    assert b2a.numbers(trace, status=3) == [0, 1, 2]
    assert "group 50, hook 60" in b2a.warnings and "1 record too short" in b2a.warnings


@pytest.mark.parametrize("content, complaint", [
    (b"", "is empty"),
    (b"hello\n" * 1000, "is not an LKET trace"),
    (b"lket.begin|1.000000000|0|", "is already text"),
    (ticks(1).bytes(major=3), "has format version 3"),
    (ticks(1).bytes()[:40], "too cut or damaged"),
], ids=["empty", "text", "ascii", "future", "stub"])
def test_what_is_no_trace_gets_one_line(b2a, content, complaint):
    assert b2a.run("-o", "out.db", content, status=1) == ""
    assert complaint in b2a.warnings and b2a.warnings.count("\n") == 1
    assert not list(b2a.folder.glob("out*"))


@pytest.mark.parametrize("path, complaint", [
    ("absent", "No such file"), (".", "Is a directory"), ("/dev/zero", "not an LKET trace")])
def test_unreadable_input(b2a, path, complaint):
    b2a.run(path, status=1)
    assert complaint in b2a.warnings


def test_a_negative_interval_is_flagged_and_never_wrapped(b2a):
    trace = writer.Trace()
    trace.event("syscall.entry", 1000, name=writer.X86_64)
    trace.need("syscall.return")
    # Sorted after the entry, but stamped before it.
    trace.raw(0, 2000, writer.record(2, 2, START + 900, 10, struct.pack("<Hq", writer.X86_64, 5)))
    trace.event("tick", 0)
    assert b2a.database(trace).one("SELECT dur, ret FROM syscalls") == (None, 5)
    assert "1 record came too late" in b2a.warnings
