"""The scripts of docs/examples, through plain stap, against what their workloads did."""

import re

import pytest

from incidents.waits import nfs
from support import devices
from support.applications import build
from support.recorders import compile_plainly


def reads(*sizes):
    return "".join(f"dd if=disk of=/dev/null bs={size}K count=1 iflag=direct status=none\n"
                   for size in sizes)


def run(tapset, example, job, *arguments, before=""):
    module = compile_plainly(tapset.machine.kernel.release, example, *arguments)
    recording = tapset.record("sh -e job", f"{before}\ncat > job <<'END'\n{job}\nEND",
                              module=module)
    assert recording.db.rows("SELECT * FROM losses") == []
    assert recording.converter.warnings == ""
    return recording


def report(recording):
    return recording.converter.report(*recording.files)


def printed(recording):
    return recording.converter.run("-F", "printed", *recording.files)


@pytest.fixture
def saver(tapset):
    return build(tapset.machine, "saver.c", "-O0")


def test_only_requests_over_64_kib(tapset):
    recording = run(tapset, "large-requests.stp", reads(4, 68, 64, 4, 100),
                    before=devices.null_disk(scheduler="mq-deadline"))
    for table in ("add", "next", "completed"):
        assert recording.db.rows(f"SELECT device, bytes FROM ioscheduler_elv_{table}_request "
                                 "ORDER BY ts") == [("nullb0", 68 << 10), ("nullb0", 100 << 10)]
    assert recording.db.rows("SELECT bytes, comm FROM block_requests WHERE dur > 0 "
                             "ORDER BY ts") == [(68 << 10, "dd"), (100 << 10, "dd")]
    assert "The trace is filtered" in report(recording)["caveats"][0]


def test_one_programs_calls(tapset):
    """cat names the file first, in events that are left out."""
    recording = run(tapset, "one-program.stp", "cat data > /dev/null; sleep 0.2\n"
                    "dd if=data of=/dev/null bs=7 count=50 status=none; cat data > /dev/null",
                    before="head -c 999 /dev/zero > data")
    assert recording.db.column("SELECT DISTINCT comm FROM syscall_entry UNION "
                               "SELECT comm FROM syscall_return") == ["dd"]
    assert recording.db.one("SELECT count(dur) FROM syscalls WHERE name = 'read' AND ret = 7 AND "
                            "path LIKE '/dev/shm/%/data'") == 50
    assert report(recording)["stuck"] == []


@pytest.mark.extended
def test_only_calls_slower_than_10_ms(tapset):
    """An emulated machine is slow at other calls too, but not at reading /dev/zero."""
    recording = run(tapset, "slow-calls.stp", reads(4, 8) + "dd if=/dev/zero of=/dev/null bs=1 "
                    "count=1 status=none", before=devices.slow_disk(40))
    assert recording.db.rows("SELECT name, ret, took_ns >= 40e6 FROM syscall_return WHERE "
                             "name = 'read' AND file = '/dev/nullb0' ORDER BY ts") == \
        [("read", 4096, 1), ("read", 8192, 1)]
    assert recording.db.one("SELECT min(took_ns) FROM syscall_return") > 10e6
    assert recording.db.one("SELECT count(*) FROM syscall_entry") == 0


def test_a_window_between_two_markers(tapset, saver):
    # SystemTap 5.1 goes by the inode that it finds at the start, and the share's do not last.
    in_memory = f"{devices.CLEAN_UP}cp {saver} .; mount --bind saver {saver}; later umount {saver}"
    recording = run(tapset, "window.stp", saver, saver, "batch__start", "batch__done",
                    before=in_memory)
    assert recording.db.rows("SELECT name, comm, dur > 0, path LIKE '%/saved' FROM syscalls") == \
        [("fsync", "saver", 1, 1)] * 6
    assert "stopped the recording" in report(recording)["caveats"][0]


def test_a_stack_on_each_fsync(tapset, saver):
    recording = run(tapset, "fsync-stacks.stp", saver)
    assert recording.converter.run("-F", "folded", *recording.files) == \
        "saver;main;save_journal;flush_file 6\nsaver;main;save_table;flush_file 1\n"
    assert "save_table" in recording.converter.run("-F", "flamegraph", *recording.files)


@pytest.mark.extended
def test_nfs_reads_by_server(tapset):
    before = devices.null_disk("memory_backed=1") + devices.ext4() + \
        "head -c 65536 /dev/zero > mnt/cold" + nfs() + """
        mkdir other; mount -i -t nfs4 -o vers=4.0,addr=127.0.0.2,clientaddr=127.0.0.1 \\
            127.0.0.2:/ other
        later umount "$PWD/other"
    """
    recording = run(tapset, "nfs-reads.stp",
                    "dd if=nfs/cold of=/dev/null bs=4K count=5 iflag=direct status=none\n"
                    "dd if=other/cold of=/dev/null bs=8K count=3 iflag=direct status=none",
                    before=before)
    assert printed(recording) == \
        "127.0.0.1: 5 reads, 20480 bytes\n127.0.0.2: 3 reads, 24576 bytes\n"
    assert recording.db.one("SELECT count(*) FROM sunrpc_begin") == 8


def test_an_event_of_ones_own_with_a_histogram(tapset):
    recording = run(tapset, "histogram.stp", reads(4, 4, 4, 16, 24), before=devices.null_disk())
    assert recording.db.column("SELECT bytes / 1024 FROM disk_request ORDER BY ts") == \
        [4, 4, 4, 16, 24]
    assert printed(recording).startswith("value |---")
    assert re.findall(r"(?m)^ *(\d+) \|@+ +(\d+)$", printed(recording)) == [("4", "3"), ("16", "2")]


def test_a_mark_freezes_the_flight_recorder(tapset, saver):
    module = compile_plainly(tapset.machine.kernel.release, "flight.stp")
    recording = tapset.capture(f"""{devices.slow_disk(300)}
        staprun -L {module}; name=$(basename {module} .ko)
        {saver}; dd if=/dev/zero of=disk bs=4K count=1 conv=fsync status=none; {saver}
        staprun -A -o trace $name""")
    assert recording.whole.column("SELECT comm FROM syscalls WHERE dur NOT NULL ORDER BY ts") == \
        ["saver"] * 7 + ["dd"]
    assert recording.db.rows("SELECT label, comm FROM lket_mark") == [("slow fsync in dd", "dd")]
    assert 'last mark is "slow fsync in dd"' in " ".join(report(recording)["findings"])
