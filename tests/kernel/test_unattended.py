"""Flight recording, rotation and compression."""

import re
from pathlib import Path

import pytest

from support.devices import CLEAN_UP, slow_disk
from support.paths import EXAMPLES, LKET
from support.recorders import workload

RECORD = f"{LKET} record"


def calls_in(database):
    return database.one("SELECT count(*) FROM syscall_entry WHERE name = 'getppid'")


def assert_all_is_named(database):
    assert database.one("SELECT count(*) FROM syscall_entry WHERE comm IS NULL") == 0


@pytest.mark.parametrize("compress", ["", "--compress"])
def test_rotated_files_stand_alone_and_together(bpf_here, compress):
    recording = bpf_here.record(workload("storm", 50_000, 2), output="trace.lket",
                                only_syscalls=True, options=f"--rotate 128KiB {compress}")
    parts = [recording.converter.database(part) for part in recording.files]
    assert len(parts) > 3 and recording.files[1].name == "trace.0002.lket"
    assert all(part.stat().st_size < 2 * 128 * 1024 for part in recording.files)
    for part in parts:
        assert_all_is_named(part)
    assert len({part.one("SELECT trace_id FROM traces") for part in parts}) == len(parts)
    assert sum(map(calls_in, parts)) == 100_000
    for together in (reversed(recording.files), [b"".join(map(Path.read_bytes, recording.files))]):
        assert recording.converter.database(*together).one(
            "SELECT count(dur) FROM syscalls WHERE name = 'getppid'") == 100_000
        assert recording.converter.warnings == ""
    recording.converter.run("-F", "info", *recording.files[1:3])
    recording.converter.run("-F", "info", recording.files[0], recording.files[2], status=3)
    assert "missing" in recording.converter.warnings


def test_keep_bounds_the_files_of_this_run_and_the_last(bpf_here):
    run = f"{RECORD} -e syscall --rotate 64k --keep 3 -- {workload('storm', 20_000, 1)}"
    recording = bpf_here.capture(f"touch trace.1.lket trace.0001.lket.old; {run}; {run}")
    kept = [path for path in recording.files if re.fullmatch(r"trace.\d{4}.lket", path.name)]
    assert (len(kept), len(recording.files)) == (3, 5) and kept[0].name > "trace.0016.lket"
    assert recording.converter.database(*kept).one("SELECT complete FROM traces") == 1


def test_a_dump_on_request_stands_alone(bpf_here):
    ask = "kill -USR1 $PPID; until [ -e trace.000{}.lket ]; do sleep 0.05; done"
    job = f"exec 7< /etc/passwd; read -u7; {workload('storm', 100_000, 1)}; read -u7; " \
          f"{ask.format(1)}; {ask.format(2)}; kill -USR1 $PPID; sleep 0.2"
    recording = bpf_here.record(f"bash -c '{job}'", output="trace.lket", events="default",
                                options="--flight 1M --max-dumps 2 --dump-interval 0.1s --compress")
    assert len(recording.files) == 2 and "the last dump" in recording.result.stderr
    first = recording.converter.database(recording.files[0])
    assert recording.converter.warnings == ""
    assert 15_000 < calls_in(first) < 24_000
    assert_all_is_named(first)
    assert first.one("SELECT path FROM syscalls WHERE name = 'read' AND fd = 7") == "/etc/passwd"


def test_a_slow_read_sets_off_a_dump_that_explains_it(bpf):
    job = f"sleep 0.5; {workload('storm', 30_000, 1)}; {workload('reads', 'disk', 3, 4096)}"
    recording = bpf.record(f"sh -c '{job}'", slow_disk(400), output="trace.lket", events="default",
                           options="--flight 512K --trigger-slower 350ms --dump-interval 1min")
    assert len(recording.files) == 1
    assert "2 more slow operations set off no dump" in recording.result.stderr
    report = recording.converter.run("-F", "latency", *recording.files)
    assert "went to the device nullb0" in report.split("\n")[0]
    assert re.search(r"pread64  workload\[\d+\]  /dev/nullb0  4\d\d", report)


def test_a_slow_span_sets_off_a_dump(bpf_here):
    recording = bpf_here.record("sleep 0.3", output="trace.lket", events="none", options=(
        "--flight 1M --trigger-slower 200ms --no-children --uprobe libc:nanosleep"))
    assert recording.whole.one("SELECT dur FROM spans") > 3e8


def test_systemtaps_rotated_files_are_readable(tapset):
    module = tapset.module(EXAMPLES / "disk-io.stp", "-b")
    recording = tapset.capture(
        f"staprun -S 1,10 -o trace -c '{workload('storm', 60_000, 2)}' {module}")
    assert len(recording.files) >= 6 and calls_in(recording.whole) == 120_000
    middle = recording.converter.database(recording.folder / "trace_cpu1.1", status=3)
    assert calls_in(middle) > 20_000 and middle.one("SELECT host FROM traces") == "guest"
    assert middle.column("SELECT comm FROM syscall_entry WHERE cpu = 1")[-1] == "workload"


def test_systemtaps_flight_recorder_is_readable(tapset):
    module = tapset.module(EXAMPLES / "disk-io.stp")
    recording = tapset.capture(f"""
        {CLEAN_UP}name=$(basename {module} .ko); staprun -L -b 2 {module}
        later "rmmod $name 2>/dev/null"
        taskset -c 0 {workload('storm', 150_000, 1)}; rmdir /needle || true
        staprun -A -o trace $name &
        until grep -qs /needle trace; do sleep 0.2; done; kill -INT $!; wait""")
    database = recording.converter.database(*recording.files, status=3)
    assert 10_000 < calls_in(database) < 100_000  # what 2 MiB hold, more or less
    assert database.one("SELECT comm FROM syscalls WHERE path = '/needle'") == "rmdir"
