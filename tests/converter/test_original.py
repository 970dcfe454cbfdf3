"""Traces and options of the original LKET."""

import itertools
import os

import pytest

from support import viewers
from support.original import EPOCH, SECOND, sample
from support.writer import ticks

LAYOUTS = pytest.mark.parametrize("layout", [(2006, "<"), (2006, ">"), (2007, "<"), (2007, ">")],
                                  ids=["2006-little", "2006-big", "2007-little", "2007-big"])
EXPECTED = [
    (0, 0, 7, 7, None, "process.snapshot", {"pid": 42, "name": "cat"}),
    (SECOND + 5000, 0, 42, 43, "cat", "syscall.entry", {"syscall": "read", "uid": -2, "who": "me"}),
    (SECOND + 6000, 1, 42, 43, "cat", "pagefault",
     {"addr": 0x1122334455667788, "write": 1, "odd": -300}),
    (SECOND + 9000, 1, 42, 43, "cat", "syscall.return", {"syscall": "read"}),
    (2 * SECOND, 2, 42, 43, "cat", "process.fork", {"pid": 50}),
    (3 * SECOND, 0, 50, 50, "cat", "process.execve", {"path": "/bin/ls"}),
    (4 * SECOND, 2, 50, 50, "ls", "tskdispatch.cpuidle", {})]


def read(b2a, *files, **options):
    return [(event["ts"] - EPOCH, *(event[key] for key in "cpu pid tid comm event fields".split()))
            for event in b2a.events(*files, **options) if event["event"] != "lket.loss"]


@LAYOUTS
def test_any_file_order(b2a, layout):
    for files in itertools.permutations(sample(*layout, header_cpu=2).files()):
        assert read(b2a, *files, b"", files[0]) == EXPECTED
        assert b2a.warnings == ""


@pytest.mark.parametrize("clock", [1, 2, 3])
def test_the_clocks_of_2007(b2a, clock):
    files = sample(2007, clock=clock).files()
    assert read(b2a, "-", *files[1:], input=files[0]) == EXPECTED
    assert b2a.database(*files).one("SELECT realtime_offset, host, complete FROM traces") == \
        (0 if clock == 2 else None, None, 1)


@LAYOUTS
@pytest.mark.integration
def test_every_output(b2a, layout):
    files = sample(*layout).files()
    assert b2a.database(*files).rows("SELECT name, dur, comm, ret FROM syscalls") == \
        [("read", 4000, "cat", None)]
    assert "format    1.1" in b2a.run("-F", "info", *files)
    assert ("read", SECOND + 5000 + EPOCH, SECOND + 9000 + EPOCH) in \
        [item[1:4] for item in viewers.Perfetto(b2a, *files).slices]
    b2a.run("-o", "old.ctf", *files)
    viewers.check_ctf(b2a.folder / "old.ctf", b2a.events(*files), renamed=False)
    for name in ("text", "latency", "html", "mysql", "postgres", "clickhouse"):
        assert b2a.run("-F", name, *files)


@LAYOUTS
def test_the_faults_of_the_original_recorder(b2a, layout):
    trace = sample(*layout)
    trace.event("syscall.entry", 5 * SECOND, "open", total=0)
    trace.frame(0, b"".join(trace.event_record("syscall.return", 6 * SECOND, "x" * size)
                            for size in (1, 232, 231)))
    trace.frame(0, trace.record(9, 9, 7 * SECOND, b"\1\2"))
    events = b2a.events(*trace.files())[len(EXPECTED):]
    assert [len(event["fields"].get("syscall", "")) for event in events] == [4, 1, 232, 231, 0]
    assert (events[-1]["event"], events[-1]["undecoded"]) == ("group9.hook9", "0102")


@LAYOUTS
def test_what_is_missing_is_reported(b2a, layout):
    first, second, third = sample(*layout).files()
    assert read(b2a, first, third, status=3) == [row for row in EXPECTED if row[1] != 1]
    assert "2 records are missing" in b2a.warnings
    assert read(b2a, first, second, third[:-5], status=3) == EXPECTED[:-1]
    assert "cut short or damaged" in b2a.warnings
    assert read(b2a, first, b"\xff" * 9 + second, third, status=3) == EXPECTED
    b2a.run(second, third, status=1)
    assert "only one has the header" in b2a.warnings
    b2a.run(first, sample(*layout, header_cpu=1).files()[1], status=1)
    assert "two traces" in b2a.warnings


def test_a_long_trace_keeps_its_order(b2a):
    trace = sample(2006)
    for n in range(60000):
        trace.event("pagefault", 5 * SECOND + 1000 * n, n, 0, 0, cpu=n % 3)
    assert [row[-1]["addr"] for row in read(b2a, *trace.files())[7:]] == list(range(60000))
    assert b2a.warnings == ""


def test_old_and_new_together(b2a):
    assert b2a.database(ticks(3), *sample(2007).files()).column(
        "SELECT events FROM traces ORDER BY events") == [3, 7]


@pytest.mark.parametrize("options, middle", [
    ([], "APPNAME:cat EVT_NAME:syscall.entry"),
    (["-i", "1"], "APPNAME:cat EVT_NAME:syscall.entry HOOKGRP:2 HOOKID:1"),
    (["-n0", "-a", "0", "-i1"], "HOOKGRP:2 HOOKID:1")])
def test_lket_out(b2a, options, middle):
    assert b2a.run("-f", *options, *sample(2007).files()) == ""
    assert (b2a.folder / "lket.out").read_text().split("\n")[1] == \
        f"1.000005 CPU:0 TID:43, PID:42, PPID:1, {middle} syscall:read,uid:-2,who:me,"


def test_a_client_that_is_missing_or_fails(b2a):
    b2a.run("-m", ticks(3), status=1, environment={"PATH": str(b2a.folder)})
    assert "needs mariadb or mysql on PATH" in b2a.warnings
    os.symlink("/bin/false", b2a.folder / "mysql")
    b2a.run("-m", ticks(9000), status=1, environment={"PATH": str(b2a.folder)})
    assert "mysql failed" in b2a.warnings
