"""Requests and SCSI commands as rows: the faults that other tracers shipped, one by one."""

import re

import pytest

from support.devices import ext4, mapped, null_disk, scsi_disk, slow_disk
from support.recorders import workload


def record(recorder, command, before, after=""):
    return recorder.record(command, before, after, events="default")


@pytest.mark.parametrize("scheduler", ["none", "mq-deadline"])
def test_each_read_is_one_row_and_belongs_to_its_submitter(recorder, scheduler):
    recording = record(recorder, workload("reads", "disk", 1000, 4096),
                       scsi_disk("ndelay=50000", scheduler))
    database, pid = recording.whole, recording.told["pid"]
    expected = [(16 * i, 4096, pid, "workload", "/dev/sda") for i in range(1000)]
    for table in ("block_requests", "scsi_commands"):
        assert database.rows(f"SELECT sector, bytes, tid, comm, path FROM {table}") == expected
    assert database.one("SELECT count(*) FROM block_requests WHERE attempts = 1 AND error = 0 AND "
                        "queue_ns + device_ns = dur AND device_ns >= 50000") == 1000
    assert database.one("SELECT count(*) FROM ioscheduler_elv_completed_request WHERE "
                        "context != 'task'") > 500
    kept = recording.converter.database("--pid", pid, *recording.files)
    for table in ("ioscheduler_elv_next_request", "ioscheduler_elv_completed_request",
                  "scsi_iodone"):
        assert kept.one(f"SELECT count(*) FROM {table}") == 1000


def test_a_large_read_is_split(recorder):
    database = record(recorder, workload("reads", "disk", 1, 1 << 20),
                      slow_disk(2, "max_sectors=4096") +
                      "echo 128 > /sys/block/$disk/queue/max_sectors_kb").whole
    assert database.rows("SELECT sector, bytes, comm FROM block_requests ORDER BY sector") == \
        [(256 * i, 128 << 10, "workload") for i in range(8)]
    assert database.one("SELECT unpaired FROM traces") == 0


def test_a_completion_in_pieces_is_one_row(recorder):
    """The disk transfers only half of every second command, and is asked for the rest."""
    control = "/sys/bus/pseudo/drivers/scsi_debug"
    database = record(recorder, workload("reads", "disk", 2, 65536), scsi_disk() + f"""
        echo 0x100 > {control}/opts; echo 2 > {control}/every_nth""").whole
    assert database.column("SELECT bytes FROM ioscheduler_elv_completed_request") == \
        [65536, 32768, 32768]
    assert database.rows("SELECT sector, bytes, error FROM block_requests") == \
        [(0, 65536, 0), (256, 65536, 0)]


@pytest.mark.xdist_group("flushes")
def test_a_write_with_a_flush_is_one_row(recorder):
    database = recorder.shared(workload("other-operations", "disk"), scsi_disk("lbpu=1")).whole
    rows = database.rows("SELECT op, sector, bytes, comm, dur > 0 FROM block_requests ORDER BY ts")
    assert [row for row in rows if row[0] != "flush"] == [
        ("write", 128, 8192, "workload", 1), ("discard", 2048, 65536, "workload", 1),
        ("passthrough", None, 0, "workload", 1)]
    assert {row for row in rows if row[0] == "flush"} == {("flush", None, 0, "workload", 1)}
    assert database.one("SELECT unpaired FROM traces") == 0


@pytest.mark.extended("tapset")
def test_counts_and_bytes_agree_with_diskstats(recorder):
    """Write-back through a scheduler, so bios and requests merge."""
    recording = record(recorder, "sh job", slow_disk(1, "memory_backed=1", "mq-deadline") + ext4(
        "nodelalloc") + """
        mount -o remount,ro mnt
        echo 'mount -o remount,rw mnt
              for name in a b c; do head -c 1500000 /dev/zero > mnt/$name; done
              mount -o remount,ro mnt
              dd if=/dev/zero of=disk bs=1M count=2 seek=100 conv=fsync
              for name in a b c; do dd if=mnt/$name of=/dev/null bs=1M iflag=direct; done' > job
        cat /sys/block/$disk/stat""", "cat /sys/block/$disk/stat")
    before, after = ([int(word) for word in line.split()]
                     for line in recording.result.stdout.splitlines()[-2:])
    change = [now - then for then, now in zip(before, after)]
    assert change[5] > 100, "the job must make the kernel merge"
    assert recording.whole.rows("SELECT op, count(dur), sum(bytes) / 512 FROM block_requests "
                                "GROUP BY op") == [("read", change[0], change[2]),
                                                   ("write", change[4], change[6])]
    assert recording.db.one("SELECT count(*) FROM block_requests WHERE comm IS NULL") == 0


def test_layers_are_shown_and_bytes_counted_once(recorder):
    before = null_disk() + mapped("lower", "0 100000 linear $below 5000") + \
        mapped("upper", "0 90000 linear $below 300")
    database = record(recorder, workload("reads", "disk", 10, 4096), before).whole
    assert database.rows("SELECT device, sector, bytes, comm FROM block_requests") == \
        [("nullb0", 5300 + 16 * i, 4096, "workload") for i in range(10)]
    assert database.rows("SELECT device, lower_device, min(sector), count(dur) FROM block_layers "
                         "GROUP BY device") == \
        [("dm-0", "nullb0", 300, 10), ("dm-1", "dm-0", 0, 10)]


@pytest.mark.extended("bpf")
def test_wide_minors_and_partitions(recorder):
    make = "; major=$(awk '/device-mapper/ { print $1 }' /proc/devices)"
    for minor, count in ((34, 2), (290, 3)):
        make += f"""
            dmsetup create --noudevsync m{minor} -j $major -m {minor} --table "0 999 linear 8:1 0"
            later dmsetup remove --noudevsync --retry m{minor}
            echo '{workload('reads', f'/dev/dm-{minor}', count, 4096)}' >> job"""
    recording = record(recorder, "sh job", scsi_disk("num_parts=2") + f"""
        modprobe dm_mod {make}
        echo '{workload('reads', '/dev/sda2', 4, 4096)}' >> job
        {mapped('volume', '0 999 linear /dev/sda2 0')}
        echo '{workload('reads', 'disk', 1, 4096)}' >> job
        echo start $(cat /sys/class/block/sda2/start)""")
    database = recording.whole
    assert database.rows("SELECT minor, count(*) FROM block_layers GROUP BY minor") == \
        [(0, 1), (34, 2), (290, 3)]
    assert database.column("SELECT sector FROM block_remap")[-1] == recording.told["start"]
    assert database.rows("SELECT device, minor, sector FROM block_requests "
                         "WHERE partition = 'sda2'") == \
        [("sda", 0, recording.told["start"] + 16 * i) for i in (0, 1, 2, 3, 0)]
    assert recording.converter.database("--device", "sda2", *recording.files).one(
        "SELECT count(*) FROM block_requests") == 5


@pytest.mark.extended("bpf")
def test_stepping_the_wall_clock_changes_no_duration(recorder):
    recording = record(recorder, "sh -c 'sleep 999 & echo $! > pid; wait'", """
        (until [ -s pid ] && grep -qs nanosleep /proc/$(cat pid)/wchan; do sleep 0.05; done
         date -s '+1 hour'; sleep 2; kill $(cat pid)) > /dev/null &""",
                       "wait; date -s '-1 hour' > /dev/null")
    assert 2e9 <= recording.db.one("SELECT dur FROM syscalls WHERE name LIKE '%nanosleep'") < 60e9


def test_a_tid_that_is_used_again_is_another_task(recorder):
    recording = record(recorder, "sh job", """
        for program in true false; do
            echo "echo 19999 > /proc/sys/kernel/ns_last_pid; /bin/$program; :" >> job
        done""")
    assert recording.whole.rows("SELECT comm, end_ts > start_ts FROM tasks WHERE tid = 20000 "
                                "ORDER BY start_ts") == [("true", 1), ("false", 1)]


def test_a_file_that_was_open_before_the_trace_has_its_path(recorder):
    recording = record(recorder, "head -c 5", "echo hello > early; exec < early; mv early renamed")
    path = recording.whole.one("SELECT path FROM syscalls WHERE name = 'read' AND fd = 0")
    assert re.fullmatch("/dev/shm/.*/renamed", path)
