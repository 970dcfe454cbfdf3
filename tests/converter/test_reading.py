"""Packets, transports and the merge."""

import os
import resource
import select
import struct
import subprocess

import pytest

from support import writer
from support.paths import B2A, HANG
from support.writer import NO_CPU, START, Trace, ticks


def test_merges_sparse_cpus_in_time_order(b2a):
    events = b2a.events(ticks(1000, cpus=(0, 7, 300, 8191)))
    assert [event["fields"]["n"] for event in events] == list(range(1000))
    assert events[2] == {"ts": START + 1020, "cpu": 300, "pid": 10, "tid": 10, "ppid": 1,
                         "comm": "clock", "context": "task", "event": "tick", "fields": {"n": 2}}
    assert b2a.warnings == ""


@pytest.mark.parametrize("magic", [b"", b"\xf0\x9f\xa9\xba"], ids=["stap4", "stap5"])
def test_per_cpu_files_in_any_order(b2a, magic):
    files = {0: b"", 1: b"", 2: b""}
    for sequence, (cpu, data) in enumerate(ticks(500).packets()):
        files[1 if cpu == NO_CPU else cpu] += magic + struct.pack("<II", sequence, len(data)) + data
    assert b2a.numbers(files[2], files[1], files[0]) == list(range(500))
    assert b2a.numbers(files[0], files[0], files[1]) == list(range(500))
    assert b2a.warnings == ""
    assert b2a.numbers(files[1], status=3) == list(range(1, 500, 2))
    assert "5 packets of CPU 0 missing" in b2a.warnings


def test_time_crosses_the_48_bits_of_a_record(b2a):
    trace = Trace()
    for n in range(-2, 2):
        trace.event("tick", (1 << 48) - START + n, n=0)
    assert [event["ts"] - (1 << 48) for event in b2a.events(trace)] == [-2, -1, 0, 1]


def test_several_traces_apart_or_concatenated(b2a):
    first, second = ticks(3).bytes(), ticks(2, trace_id=78).bytes()
    assert b2a.numbers(first, second) == [0, 1, 2, 0, 1]
    assert b2a.numbers("-", input=first + second) == [0, 1, 2, 0, 1]


def test_skips_what_a_later_version_adds(b2a):
    trace = ticks(2)
    trace.control(200, b"a new kind of control record")
    trace.describe("new", "a:UINT8:new_hint b:FLOAT128 c:UINT8")
    trace.raw(0, 5000, writer.record(*trace.types["new"][:2], START + 5000, 10, b"\7" * 18))
    trace.raw(0, 6000, writer.record(128, 1, START + 6000, 10, struct.pack("<I", 9) + b"more"))
    events = b2a.events(trace.bytes(minor=9, more_header=b"12345678"))
    assert [event["fields"] for event in events[2:]] == [{"a": 7, "b": None, "c": None}, {"n": 9}]


def test_a_live_pipe_does_not_wait_for_an_idle_cpu(b2a):
    trace = ticks(2)
    mark = writer.packet(b"", trace=trace.id, cpu=NO_CPU, sequence=1, begin=START + 9000,
                         horizon=START + 9000)
    with subprocess.Popen([b2a.program, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(trace.bytes(ended=False) + mark)
        assert select.select([process.stdout], [], [], HANG)[0]
        assert process.stdout.read(4096).count(b"tick") == 2


@pytest.mark.parametrize("piped", [False, True])
def test_memory_is_bounded_when_nothing_can_be_merged_early(tmp_path, piped):
    trace = Trace(records_per_packet=4)
    trace.describe("big", "n:UINT32 padding:BYTES")
    for n in range(2600):
        trace.event("big", 10 * n, cpu=n % 2, n=n, padding=bytes(30000))
    path = tmp_path / "trace"
    path.write_bytes(trace.bytes(horizons=False))
    limit = 48 << 20
    assert path.stat().st_size > 1.5 * limit
    result = subprocess.run(
        f"cat trace | '{B2A}' -F info -" if piped else f"'{B2A}' -F info trace", shell=True,
        cwd=tmp_path, capture_output=True, text=True, env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert (result.returncode, result.stderr) == (0, "")
    assert "events    2600\n" in result.stdout


def test_a_tid_used_again_is_another_task(b2a):
    trace = Trace()
    trace.task(10, "old", started=1)
    trace.event("process.exit", 10)
    trace.task(10, "new", pid=9, ppid=8, started=2, ts=20)
    trace.event("tick", 30, context=2)
    trace.event("tick", 40, tid=11)
    trace.event("tick", 50, tid=0, cpu=3)
    assert [(event["tid"], event["pid"], event["ppid"], event["comm"], event["context"])
            for event in b2a.events(trace)] == [
        (10, 10, 1, "old", "task"), (10, 9, 8, "new", "hardirq"), (11, None, None, None, "task"),
        (0, 0, 0, "swapper/3", "task")]
    assert b2a.database(trace).rows("SELECT tid, comm, end_ts FROM tasks ORDER BY task_id") == [
        (10, "old", START + 10), (10, "new", None), (11, None, None)]


def test_added_fields_that_disagree_spoil_only_themselves(b2a):
    trace = Trace()
    trace.extend("tick", "n:INT8 who:STRING")
    for ts, added in enumerate([b"\xffme\0", b"\1no end", b"", b"\1x\0more", b"\2you\0"]):
        trace.event("tick", ts, n=ts, added=added)
    events = b2a.events(trace)
    assert [list(event["fields"].values()) for event in events] == [
        [0, -1, "me"], [1, None, None], [2, None, None], [3, None, None], [4, 2, "you"]]
    assert list(events[0]["fields"]) == ["n", "n_2", "who"]
    assert bytes.fromhex(events[1]["undecoded"]) == b"\1no end"
    assert "2 tick events printed bytes that disagree" in b2a.warnings
    assert "1 tick event printed none" in b2a.warnings


@pytest.mark.parametrize("output", ["text", "jsonl", "info"])
def test_a_second_cpu_changes_no_byte_and_no_warning(b2a, output):
    """The trace is long enough to be read ahead, and has damage and a new type late in it."""
    trace = ticks(60_000)
    trace.task(10, "renamed", ts=450_000)
    trace.describe("late", "words:TEXT")
    trace.event("late", 500_005, words="here", added=b"\1\2")
    packets = [data for _, data in trace.packets()]
    packets[700] = packets[700][:100] + b"\xff" + packets[700][101:]
    path = b2a.as_argument(b"".join(packets[:900] + packets[902:-1]))
    results = [(b2a.run("-F", output, path, status=3,
                        preexec_fn=lambda cpus=cpus: os.sched_setaffinity(0, cpus)), b2a.warnings)
               for cpus in (os.sched_getaffinity(0), [min(os.sched_getaffinity(0))])]
    assert results[0] == results[1] and results[0][1].count("\n") >= 4
    assert output == "info" or results[0][0].count("\n") > 59_000
