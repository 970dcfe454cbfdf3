"""Filters and usage."""

import pytest

from support.scenes import Scene
from support.writer import START, Trace, ticks


@pytest.fixture
def mixed():
    trace = Trace()
    trace.task(10, "db")
    trace.task(11, "db-worker", pid=10)
    trace.task(20, "a-very-long-nam")
    disk = trace.device(8, 0, "sda")
    trace.describe("disk.io", "n:UINT32 device:UINT32:device")
    trace.event("tick", 10**9, n=0)
    trace.event("tick", 2 * 10**9, n=1, tid=11, cpu=1)
    trace.event("tick", 3 * 10**9, n=2, tid=20, cpu=5)
    trace.event("disk.io", 4 * 10**9, n=3, device=disk)
    trace.event("disk.io", 5 * 10**9, n=4, device=trace.device(8, 1, "sda", disk=disk, partition=1))
    trace.event("disk.io", 6 * 10**9, n=5, device=trace.device(8, 257, "sdb"))
    return trace


@pytest.mark.parametrize("options, expected", [
    (["-e", "tick"], [0, 1, 2]),
    (["-e", "disk"], [3, 4, 5]),
    (["-e", "ti*, disk_io "], [0, 1, 2, 3, 4, 5]),
    (["--pid", "10", "-e", "tick"], [0, 1]),
    (["--tid", "11,20"], [1, 2]),
    (["--comm", "db-*"], [1]),
    (["--comm", "a-very-long-name-indeed"], [2]),
    (["--cpu", "1-5"], [1, 2]),
    (["--device", "/dev/sda"], [3, 4]),
    (["--device", "sda1"], [4]),
    (["--device", "8:257"], [5]),
    (["--from", "1.5s", "--to", "3000 ms"], [1, 2]),
    (["--from", "5"], [4, 5]),
    (["--to", str(START + 10**9)], [0]),
])
def test_filters(b2a, mixed, options, expected):
    assert [event["fields"]["n"] for event in b2a.events(mixed, *options)] == expected


def test_slower(b2a):
    trace = Trace()
    trace.call(0, 0, 999_999, ret=1)
    trace.call(0, 2_000_000, 3_000_000, ret=2)
    assert [event["fields"]["ret"] for event in b2a.events("--slower", "1ms", trace)] == [2]
    assert b2a.database("--slower=1ms", trace).column("SELECT dur FROM syscalls") == [1_000_000]


def test_cpu_chooses_among_requests_by_where_they_were_submitted(b2a):
    scene = Scene()
    for number, cpu in enumerate([0, 3, 3], start=1):
        scene.io(number, 10, 100 * number, 100 * number, 100 * number + 50, cpu=cpu)
    assert [b2a.database("--cpu", cpu, scene).one("SELECT count(*) FROM block_requests")
            for cpu in (0, 3, 77)] == [1, 2, 0]


@pytest.mark.parametrize("options, blamed", [
    ("--device vdz", "--device vdz"), ("--pid 10 --comm nosuch", "--comm nosuch"),
    ("--slower 20 --comm db", "--slower 20s"), ("--cpu 77", "--cpu 77"), ("--from 9", "--from 9"),
    ("--slower 5us --to 500ns", "--slower 5us --to 500ns")])
def test_the_filter_that_left_nothing_is_named(b2a, options, blamed):
    scene = Scene()
    scene.read(scene.read(1) + 10, device=9000)
    sentence = f"There is no I/O that passes {blamed}, though the trace has some."
    assert b2a.run("-F", "latency", *options.split(), scene).startswith(sentence)
    assert sentence in b2a.run("-F", "html", *options.split(), scene)
    assert b2a.run(*options.split(), scene) == ""
    assert b2a.warnings.endswith(f"warning: nothing passes {blamed}\n")


@pytest.mark.parametrize("options, complaint", [
    (["-F", "jsnl"], "did you mean jsonl?"),
    (["-o", "out.xyz"], "no format has the extension .xyz"),
    (["-F", "sqlite"], "needs a file"),
    (["--pid", "ten"], '--pid: "ten" is not a number'),
    (["--slower", "5 parsecs"], "is not a time"),
    (["--from", "2s", "--to", "1s"], "--from is after --to"),
    (["--devise", "sda"], "did you mean --device?"),
    (["-e", "syscal"], "did you mean syscall?"),
    (["-Z"], "no option -Z"),
    (["--cpu"], "--cpu needs a value"),
])
def test_usage_errors(b2a, options, complaint):
    assert b2a.run(ticks(1), *options, status=2) == ""
    assert complaint in b2a.warnings


def test_the_extension_picks_the_format(b2a):
    b2a.run("-o", "my trace.JSONL", ticks(1))
    assert (b2a.folder / "my trace.JSONL").read_text().startswith('{"ts":')
