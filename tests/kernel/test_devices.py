"""Block, SCSI, network and CPU frequency events."""

import shutil
import subprocess

import pytest

from support.devices import scsi_disk
from support.paths import SOURCE, WORKLOAD
from support.recorders import workload

SCSI_EVENTS = ("ioentry", "iodispatching", "iodone", "iocompleted")
TELL_NUMBERS = """
echo major $((0x$(stat -c %t /dev/$disk))); echo minor $((0x$(stat -c %T /dev/$disk)))
echo host $(basename $(readlink /sys/block/$disk/device) | cut -d: -f1)"""


@pytest.mark.parametrize("scheduler", ["none", "mq-deadline"])
@pytest.mark.extended("mq-deadline")
def test_a_thousand_direct_reads(recorder, scheduler):
    recording = recorder.record(workload("reads", "disk", 1000, 4096),
                                before=scsi_disk("delay=0", scheduler) + TELL_NUMBERS)
    database, told = recording.whole, recording.told
    sectors = [16 * i for i in range(1000)]
    assert database.rows("SELECT offset / 512, size, ret, path FROM syscalls "
                         "WHERE name = 'pread64'") == [(s, 4096, 4096, "/dev/sda") for s in sectors]
    common = "sector, bytes, op, device, major, minor"
    expected = [(s, 4096, "read", "sda", told["major"], told["minor"]) for s in sectors]
    requests = database.column("SELECT request FROM ioscheduler_elv_next_request")
    for table in ("ioscheduler_elv_next_request", "ioscheduler_elv_completed_request",
                  *(f"scsi_{event}" for event in SCSI_EVENTS)):
        assert database.rows(f"SELECT {common} FROM {table}") == expected
        assert database.column(f"SELECT request FROM {table}") == requests
    for event in SCSI_EVENTS:
        assert database.rows(f"SELECT DISTINCT host, channel, target, lun, device_state, opcode, "
                             f"direction FROM scsi_{event}") == \
            [(told["host"], 0, 0, 0, "running", "READ_10", "from_device")]
    assert database.one("SELECT DISTINCT elevator, error, remaining "
                        "FROM ioscheduler_elv_completed_request") == (scheduler, 0, 0)
    assert database.one("SELECT count(buffer) FROM scsi_iodispatching") == 1000
    assert database.one("SELECT DISTINCT result, status, sense_key FROM scsi_iodone") == \
        (0, "good", None)
    if scheduler != "none":
        assert database.rows(f"SELECT {common} FROM ioscheduler_elv_add_request") == expected
    assert max(requests) < 1 << 48, "an id must not be a kernel address"


@pytest.mark.xdist_group("flushes")
def test_flushes_discards_and_passthrough_are_not_reads_or_writes(recorder):
    database = recorder.shared(workload("other-operations", "disk"), scsi_disk("lbpu=1")).whole
    commands = database.rows("SELECT op, opcode, sector, bytes FROM scsi_iodispatching")
    assert commands[0] == ("write", "WRITE_10", 128, 8192)
    assert set(commands[1:-2]) == {("flush", "SYNCHRONIZE_CACHE", None, 0)}
    assert commands[-2:] == [("discard", "UNMAP", 2048, 65536),
                             ("passthrough", "TEST_UNIT_READY", None, 0)]
    assert database.one("SELECT count(*) FROM scsi_iocompleted") == len(commands)


def test_a_medium_error_has_its_sense_data(recorder):
    recording = recorder.record(workload("reads", "disk", 1, 4096, 0x1230 * 512),
                                before=scsi_disk("opts=2"))
    assert recording.told["failed"] == 1
    assert recording.whole.one("SELECT DISTINCT status, sense_key, asc FROM scsi_iodone") == \
        ("check_condition", "medium_error", 0x11)
    assert recording.db.column("SELECT error FROM ioscheduler_elv_completed_request")[-1] == -61


def test_network_packets(recorder):
    # Changing CPUs puts a switch to the sender in the trace, before the first packet.
    database = recorder.record(f"taskset -c 1 taskset -c 0 {workload('udp')}").whole
    packet = "interface, protocol, length, buffer_size > length"
    assert database.rows(f"SELECT {packet}, comm FROM netdev_transmit") == \
        [("lo", "IPv4", 333 + 14 + 20 + 8, 1, WORKLOAD.name)] * 10
    assert database.rows(f"SELECT {packet}, context FROM netdev_receive") == \
        [("lo", "IPv4", 333 + 20 + 8, 1, "softirq")] * 10
    # The kernel may leave the softirq to ksoftirqd, so the switches say who received.
    sender = database.one("SELECT DISTINCT tid FROM netdev_transmit")
    for ts, cpu, tid, comm in database.rows("SELECT ts, cpu, tid, comm FROM netdev_receive"):
        running, name = database.one("""SELECT next_tid, next_comm FROM tskdispatch_ctxswitch
            WHERE cpu = ? AND ts <= ? ORDER BY ts DESC LIMIT 1""", cpu, ts)
        assert (tid, comm) == (running, WORKLOAD.name if running == sender else name)


@pytest.mark.not_in("rt")  # its tools for building a module need Debian 13
def test_cpu_frequency(recorder, kernel_headers):
    folder = recorder.machine.share / "cpufreq"
    if not folder.exists():
        shutil.copytree(SOURCE / "tests/cpufreq", folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        (folder / "Kbuild").write_text("obj-m := lket_cpufreq.o\n")
        subprocess.run(["make", "-s", "-C", kernel_headers, f"M={folder}",
                        f"CROSS_COMPILE={recorder.machine.compiler_prefix}"], check=True,
                       env={"PATH": "/usr/bin:/bin"})
    policy = "/sys/devices/system/cpu/cpu1/cpufreq"
    database = recorder.record("sh change", before=f"""
        modprobe cpufreq_userspace; insmod {folder}/lket_cpufreq.ko; trap 'rmmod lket_cpufreq' EXIT
        for cpu in 0 1; do
            echo userspace > /sys/devices/system/cpu/cpu$cpu/cpufreq/scaling_governor
        done
        echo 1000000 > {policy}/scaling_setspeed
        echo 'for khz in 2345000 1000000; do echo $khz > {policy}/scaling_setspeed; done' > change
        """).whole
    assert database.rows("SELECT target_cpu, khz FROM cpufreq_change") == \
        [(1, 2345000), (1, 1000000)]
