"""Flight recording, rotation and compression."""

import re
from pathlib import Path

import pytest

from support.devices import CLEAN_UP, ext4, slow_disk
from support.paths import EXAMPLES, LKET
from support.recorders import BLOCK_A_READ, UNBLOCK_AT_EXIT, workload

RECORD = f"{LKET} record"

# For a traced command: has its recorder write the file with that number.
ASK = "kill -USR1 $PPID; until [ -e trace.000{}.lket ]; do sleep 0.05; done"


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
    backwards = recording.files[::-1]
    for together in (backwards, [b"".join(map(Path.read_bytes, backwards))]):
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


def test_a_blocked_call_keeps_its_path_however_many_files_are_named_meanwhile(bpf_here):
    job = f"{BLOCK_A_READ}; seq 50000 | xargs touch"
    recording = bpf_here.record(f"sh -c '{job}'", UNBLOCK_AT_EXIT, output="trace.lket",
                                events="default", options="--rotate 2M")
    assert len(recording.files) > 3
    assert recording.converter.database(recording.files[-1]).rows(
        "SELECT name, path LIKE '%/fifo' FROM operations WHERE comm = 'cat' AND began_before") == \
        [("read", 1)]


def test_a_dump_on_request_stands_alone(bpf_here):
    job = f"exec 7< /etc/passwd; read -u7; {workload('storm', 100_000, 1)}; read -u7; " \
          f"{ASK.format(1)}; {ASK.format(2)}; kill -USR1 $PPID"
    recording = bpf_here.record(f"bash -c '{job}'", output="trace.lket", events="default",
                                options="--flight 1M --max-dumps 2 --dump-interval 0.1s --compress")
    assert len(recording.files) == 2 and "the last dump" in recording.result.stderr
    first = recording.converter.database(recording.files[0])
    assert recording.converter.warnings == ""
    assert 15_000 < calls_in(first) < 24_000
    assert_all_is_named(first)
    assert first.one("SELECT path FROM syscalls WHERE name = 'read' AND fd = 7") == "/etc/passwd"


def test_dumps_that_overlap_give_each_event_once(bpf_here):
    storms = [f"{workload('storm', 4000, 1)}; {ASK.format(number)}" for number in (1, 2, 3)]
    recording = bpf_here.record(f"sh -c '{'; '.join(storms)}'", output="trace.lket",
                                events="syscall", options="--flight 384K --dump-interval 0")
    converter, calls = recording.converter, "SELECT count(*) FROM syscalls WHERE name = " \
        "'getppid' AND comm = 'workload'"
    assert 4000 < converter.database(recording.files[2]).one(calls) < 12_000
    assert converter.database(*recording.files[::-1]).one(calls) == 12_000
    database = converter.database(recording.files[1])
    for dump in (*recording.files, recording.files[2]):
        converter.run("--append", "-o", database.path, dump)
    assert database.one(calls) == 12_000


def test_a_dump_that_is_asked_for_last_of_all(bpf_here):
    job = ('kill -STOP $PPID; kill -USR1 $PPID; '
           '(until grep -q ") Z" /proc/$$/stat; do sleep 0.05; done; kill -CONT $PPID) &')
    recording = bpf_here.record(f"sh -c '{job}'", output="trace.lket", events="syscall",
                                options="--flight 1M")
    assert [path.name for path in recording.files] == ["trace.0001.lket"]


def test_a_dump_that_fails_shows_in_the_exit_status(bpf_here):
    recording = bpf_here.capture(f"""
        mkdir gone; {RECORD} -q -e syscall --flight 1M -o gone/trace.lket -- \\
            sh -c 'rmdir gone; kill -USR1 $PPID' || echo status $?""")
    assert recording.told["status"] == 1
    assert "1 dump could not be written" in recording.result.stderr


@pytest.mark.parametrize("bound", ["--flight", "--rotate"])
def test_a_file_that_appears_meanwhile_is_not_replaced(bpf_here, bound):
    recording = bpf_here.record(f"sh -c 'echo other > trace.0002.lket; {ASK.format(1)}; "
                                f"{ASK.format(3)}'", output="trace.lket", events="syscall",
                                options=f"{bound} 1M")
    assert recording.files[1].read_text() == "other\n"
    recording.converter.run(recording.files[2])


def write_back_of_earlier_data(between):
    """A commit for one file flushes another, whose writer has long gone."""
    return slow_disk(5, "memory_backed=1") + ext4("data=ordered,nodelalloc,commit=9999") + f"""
        cp /bin/dd hog; cat > job <<'END'
        ./hog if=/dev/zero of=mnt/big bs=1M count=2
        {between}
        dd if=/dev/zero of=mnt/small count=1 conv=fsync
END"""


def assert_names_the_dirtier(database):
    assert database.column("SELECT comm FROM writeback_dirty WHERE comm = 'hog'") == []
    blame = database.one("SELECT blame FROM operations JOIN causes ON operation_id = id WHERE "
                         "name = 'fsync' AND cause = 'journal' ORDER BY ns DESC LIMIT 1")
    assert re.fullmatch(r"a commit on nullb0, which flushes the data of hog\[\d+\]", blame)


@pytest.mark.parametrize("bound", ["--flight", "--rotate"])
@pytest.mark.extended("--rotate")
def test_who_dirtied_a_file_is_remembered(bpf, bound):
    before = write_back_of_earlier_data(f"{workload('storm', 30_000, 1)}; sleep 1.5") + \
        "\necho 'kill -USR1 $PPID' >> job" * (bound == "--flight")
    recording = bpf.record("sh job", before, output="trace.lket", events="default",
                           options=f"{bound} 512K")
    assert_names_the_dirtier(recording.converter.database(*recording.files[-2:]))


def test_the_tapset_repeats_who_dirtied_a_file(tapset):
    recording = tapset.record("sh job", write_back_of_earlier_data(workload("storm", 60_000, 1)),
                              events="default")
    data = recording.files[0].read_bytes()
    assert_names_the_dirtier(recording.converter.database(data[len(data) // 2:], status=3))


def test_a_slow_read_sets_off_a_dump_that_explains_it(bpf):
    job = f"sleep 0.5; {workload('storm', 30_000, 1)}; {workload('reads', 'disk', 3, 4096)}"
    # Read first, because a program that comes from the host may be slow too.
    before = slow_disk(400) + f"cat /bin/sh /bin/sleep {workload()} > /dev/null"
    recording = bpf.record(f"sh -c '{job}'", before, output="trace.lket", events="default",
                           options="--flight 512K --trigger-slower 350ms --dump-interval 60min")
    assert len(recording.files) == 1
    assert "2 more slow operations set off no dump" in recording.result.stderr
    report = recording.converter.run("-F", "latency", *recording.files)
    assert "went to the device nullb0" in report.split("\n")[0]
    assert re.search(r"pread64  workload\[\d+\]  /dev/nullb0  ([4-9]\d\d\.\dms|[\d.]+s) ", report)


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
    """`staprun -A` 4.8 ignores a signal that a busy reader takes, so it is sent again."""
    module = tapset.module(EXAMPLES / "disk-io.stp")
    recording = tapset.capture(f"""
        {CLEAN_UP}name=$(basename {module} .ko); staprun -L -b 2 {module}
        later "rmmod $name 2>/dev/null"
        taskset -c 0 {workload('storm', 150_000, 1)}; rmdir /needle || true
        staprun -A -o trace $name &
        until grep -qs /needle trace; do sleep 0.2; done
        while kill -INT $! 2>/dev/null; do sleep 2; done; wait""")
    database = recording.converter.database(*recording.files, status=3)
    assert 10_000 < calls_in(database) < 100_000  # what 2 MiB hold, more or less
    assert database.one("SELECT comm FROM syscalls WHERE path = '/needle'") == "rmdir"
