"""I/O that has more than one way to go: md arrays and NVMe. Nothing may be left unpaired."""

import re

import pytest

from support import devices
from support.recorders import workload


def assert_all_is_paired(recording):
    """The recording begins and ends with no I/O in flight."""
    caveats = "".join(recording.converter.report(*recording.files)["caveats"])
    unpaired = re.search(r"Unpaired.* (\d+) block, (\d+) SCSI and (\d+) async", caveats)
    assert not unpaired or unpaired.groups() == ("0", "0", "0"), caveats


def array(number, module, level, legs):
    return f"""
        modprobe {module}
        mdadm -q --create /dev/md{number} --run --metadata=1.2 --level {level} --assume-clean \\
            {'--chunk 16K' * (level != 1)} {'--bitmap=none' * (level != 0)} -n {len(legs)} \\
            {' '.join(f'/dev/nullb{leg}' for leg in legs)}
        later mdadm -q --stop /dev/md{number}
        : < /dev/md{number}  # the first open reads the partition table"""


ARRAYS = [("raid0", 0, [0, 1]), ("raid1", 1, [2, 3]), ("raid10", 10, [4, 5, 6, 7]),
          ("raid456", 5, [8, 9, 10])]


@pytest.mark.extended
def test_io_that_an_array_splits(recorder):
    before = devices.slow_disk(3, "memory_backed=1 nr_devices=11 max_sectors=64") + \
        "".join(array(number, *kind) for number, kind in enumerate(ARRAYS))
    recording = recorder.record("bash -e job", events="default", before=f"""{before}
cat > job <<'END'
for array in /dev/md[0-3]; do
    {workload('reads')} $array 5 102400 4096
    dd if=/dev/zero of=$array bs=100k seek=1 count=3 oflag=direct conv=fsync
done
# An array writes its superblocks once more, a moment after its last write.
while grep -qxE 'active|write-pending' /sys/block/md[0-3]/md/array_state ||
    grep -q '[1-9]' /sys/block/nullb*/inflight; do sleep 0.1; done
END""")
    database = recording.whole
    assert_all_is_paired(recording)
    for op, count in (("read", 5), ("write", 3)):
        assert database.rows("""SELECT device, count(*), sum(bytes), min(dur) >= 3e6
            FROM block_layers WHERE op = ? AND bytes GROUP BY 1 ORDER BY 1""", op) == \
            [(f"md{number}", count, count * 102400, 1) for number in range(4)]
    assert database.one("SELECT sum(bytes) FROM block_requests WHERE comm = 'workload'") == \
        20 * 102400


@pytest.mark.extended("paths")
@pytest.mark.parametrize("kind", ["plain", "paths"])
def test_nvme(recorder, kind):
    recording = recorder.record("bash -e job", events="default", before=devices.nvme(kind) + f"""
[ {kind} = plain ] || echo round-robin > /sys/block/$disk/device/iopolicy
cat > job <<'END'
{workload('reads', 'disk', 20, 4096)}
dd if=disk of=/dev/null bs=4M count=1 iflag=direct
dd if=/dev/zero of=disk bs=8k count=3 oflag=direct conv=fsync
{workload('uring', 'skip', 'disk', 'disk')}
END""")
    disk = re.search(r"disk (\S+)", recording.result.stderr)[1]
    assert recording.whole
    assert_all_is_paired(recording)
    database = recording.converter.database("--device", disk, *recording.files)
    rows = database.rows("""SELECT device, sector, device_ns >= 2e6, attempts, error
        FROM block_requests WHERE comm = 'workload' ORDER BY ts""")
    assert [row[1:] for row in rows] == [(16 * read, 1, 1, 0) for read in range(20)]
    assert {re.sub(r"c\d", "", row[0]) for row in rows} == {disk}
    assert len({row[0] for row in rows}) == (1 if kind == "plain" else 2)
    assert database.rows("""SELECT op, sum(bytes) FROM block_requests WHERE comm = 'dd' AND bytes
        GROUP BY 1 ORDER BY 1""") == [("read", 4 << 20), ("write", 3 * 8192)]
    assert database.one("SELECT count(*) FROM operations WHERE name = 'io_uring read'") == 6
    assert database.column("SELECT DISTINCT resource FROM causes WHERE cause = 'device'") == [disk]
    report = recording.converter.report("--comm", "workload", *recording.files)
    assert [(row["name"], row["count"]) for row in report["by_device"]] == [(f"{disk} read", 20)]


def test_the_recorders_device_filter_takes_in_the_paths(bpf):
    recording = bpf.record(
        f"sh -c 'for disk in /dev/nvme?n1; do {workload('reads')} $disk 10 4096; done'",
        events="ioscheduler", before=devices.nvme("paths"), options="--device $disk")
    assert [bool(re.fullmatch(r"nvme\dc\dn1", device)) for device in
            recording.whole.column("SELECT device FROM block_requests")] == [True] * 10
