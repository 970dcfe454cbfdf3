"""Which file an event is about, and what it is called."""

import re

import pytest

from guest.machine import Guest
from support import devices
from support.recorders import Bpf, contend_for, workload

DISK = devices.slow_disk(2, "memory_backed=1")
FORGET = "sync; echo 3 > /proc/sys/vm/drop_caches"


def record(recorder, before, job):
    """Also gives the working folder."""
    recording = recorder.record("bash -e job", events="default",
                                before=f"{before}\necho here $(pwd -P) >&2\n"
                                       f"cat > job <<'END'\n{job}\nEND")
    return recording, re.search("here (.*)", recording.result.stderr)[1]


def paths_by_name(database, op="read"):
    """Of the requests for a file's own data."""
    return set(database.rows("""SELECT comm, path FROM block_requests
        WHERE op = ? AND (path IS NULL OR path NOT LIKE 'inode % on 0:%')""", op))


def test_overlays_links_and_bind_mounts(recorder):
    recording, here = record(recorder, DISK + devices.ext4() + f"""
        mkdir -p mnt/{{lower,upper,work,shared,old}} merged bound
        for file in lower/read lower/mapped lower/changed shared/file old/file; do
            head -c 2M /dev/zero > mnt/$file
        done
        ln mnt/shared/file mnt/link
        mount --bind mnt/shared bound; later umount $PWD/bound
        mount -t overlay -o lowerdir=mnt/lower,upperdir=mnt/upper,workdir=mnt/work none merged
        later umount $PWD/merged
        {FORGET}""", f"""
        {workload('named-reads', 'reader', 'merged/read', 0, 5)}
        {workload('touch-mapped', 'merged/mapped', 8)}
        {workload('named-reads', 'before', 'merged/changed', 0, 1)}
        dd if=/dev/zero of=merged/changed bs=4k count=1 conv=notrunc,fsync
        dd if=merged/changed iflag=nocache count=0
        {workload('named-reads', 'after', 'merged/changed', 0, 1)}
        {contend_for('merged/read', 0.5)}
        {workload('named-reads', 'by_link', 'mnt/link', 0, 100)} &
        {workload('named-reads', 'by_mount', 'bound/file', 1, 100)}; wait
        {workload('named-reads', 'old', 'mnt/old/file', 0, 1)}
        mv mnt/old mnt/new
        {workload('named-reads', 'new', 'mnt/new/file', 8, 1)}""")
    database = recording.whole
    names = {"reader": "merged/read", "before": "merged/changed", "after": "merged/changed",
             "by_link": "mnt/link", "by_mount": "bound/file", "old": "mnt/old/file",
             "new": "mnt/new/file"}
    assert {row for row in paths_by_name(database) if row[0] in names} == \
        {(name, f"{here}/{path}") for name, path in names.items()}
    assert ("dd", f"{here}/merged/changed") in paths_by_name(database, "write")
    mapped, slept = f"{here}/merged/mapped", recording.told["slept"]
    assert database.one("SELECT count(*) FROM operations WHERE kind = 'fault' AND path = ?",
                        mapped) == 8
    assert slept and database.rows("SELECT path, device FROM operations WHERE kind = 'fault' AND "
                                   "device NOT NULL") == [(mapped, "nullb0")] * slept
    assert len(recording.converter.events("--device", "nullb0", "--comm", "reader", "-e",
                                          "syscall.entry", *recording.files)) >= 5
    assert all(f"{here}/merged/read" in resource for resource in database.column(
        "SELECT resource FROM causes JOIN operations ON id = operation_id "
        "WHERE name = 'flock' AND cause = 'lock'"))


@pytest.mark.extended
def test_twins_in_btrfs_subvolumes(recorder):
    recording, here = record(recorder, DISK + f"""
        echo 2 > /sys/block/$disk/queue/nomerges
        modprobe btrfs; {devices.CHECKSUMS}
        mkfs.btrfs -qK -b 256M disk; mkdir mnt; mount disk mnt
        later umount $PWD/mnt
        btrfs -q subvolume create mnt/first; head -c 64K /dev/zero > mnt/first/file
        btrfs -q subvolume snapshot mnt/first mnt/second
        [ $(stat -c %i mnt/first/file) = $(stat -c %i mnt/second/file) ]
        {FORGET}""", """
        dd if=/dev/zero of=mnt/first/file bs=4k count=3 conv=notrunc
        dd if=/dev/zero of=mnt/second/file bs=4k count=5 conv=notrunc
        sync""")
    assert recording.whole.rows("""SELECT path, sum(bytes) FROM block_requests
        WHERE op = 'write' AND path LIKE '%/file' GROUP BY 1 ORDER BY 1""") == \
        [(f"{here}/mnt/first/file", 3 * 4096), (f"{here}/mnt/second/file", 5 * 4096)]


def test_two_descriptors_vectors_and_folders(recorder):
    recording, here = record(recorder, DISK + devices.ext4() + f"""
        mkdir mnt/{{from,to}}; head -c 4K /dev/zero | tee mnt/sent > mnt/copied
        {FORGET}""",
                             workload("two-descriptors", "mnt"))
    database, told, folder = recording.whole, recording.told, f"{here}/mnt"
    assert database.rows("""SELECT name, path, device, is_io FROM operations
        WHERE name IN ('sendfile', 'splice', 'copy_file_range') ORDER BY ts""") == [
        ("sendfile", f"{folder}/sent", "nullb0" if told["sendfile_slept"] else None, 1),
        ("splice", f"{folder}/spliced", "nullb0" if told["splice_slept"] else None, 1),
        ("copy_file_range", f"{folder}/copied", "nullb0" if told["copy_slept"] else None, 1)]
    assert database.rows("""SELECT substr(path, 1, 5), fd2, path2 FROM syscalls
        WHERE name IN ('sendfile', 'splice') ORDER BY ts""") == [
        ("socke", told["sent"], f"{folder}/sent"), ("pipe:", told["spliced"], f"{folder}/spliced")]
    assert database.rows("""SELECT path, path2, full_path, full_path2 FROM syscalls
        WHERE path = 'copy' ORDER BY ts""") == [
        ("copy", None, f"{folder}/from/copy", None),
        ("copy", "moved", f"{folder}/from/copy", f"{folder}/to/moved")]
    assert database.rows("""SELECT name, size FROM syscalls
        WHERE name IN ('readv', 'pwritev', 'sendmsg', 'writev') ORDER BY ts""") == [
        ("readv", 123), ("pwritev", 100), ("sendmsg", 23), ("writev", None)]


def test_files_in_no_folder_and_more_files_than_slots(any_recorder):
    recording = any_recorder.record(
        f"sh -c '{workload('pseudo-files')}; {workload('many-files', '.', 12000)}'",
        only_syscalls=True)
    paths = recording.whole.rows(
        "SELECT path, offset FROM syscalls WHERE name = 'lseek' AND comm = 'workload' ORDER BY ts")
    names = re.findall("called: (.*)", recording.result.stdout)
    assert [path for path, _ in paths if path in names] == names and len(set(names)) == 6
    assert [path.rpartition("/")[2] for path, _ in paths[-24000:]] == \
        [str(offset) for _, offset in paths[-24000:]]


def test_descriptors_that_share_an_inode_are_not_named_at_every_call(any_recorder):
    recording = any_recorder.record(workload("counters", 800), only_syscalls=True)
    assert recording.whole.one("SELECT count(*) FROM syscalls WHERE name = 'write' AND "
                               "path = 'anon_inode:[eventfd]'") == 800
    # Two of the eight may share a slot by chance.
    assert 8 <= sum(file.read_bytes().count(b"[eventfd]") for file in recording.files) < 400


URING_MODES = ["plain", "skip", "fixed", "async", "fixed,async", "skip,async", "link", "fixed,link",
               "skip,link", "cached", "cached,link", "cached,async", "sqpoll", "sqpoll,skip",
               "iopoll"]


def test_io_uring_in_every_mode(recorder):
    recording, here = record(
        recorder, devices.slow_disk(5, "memory_backed=1 poll_queues=1") + devices.ext4() +
        f"head -c 1M /dev/zero | tee mnt/even > mnt/odd; {FORGET}",
        "\n".join("for file in mnt/even mnt/odd; do dd if=$file iflag=nocache count=0; done\n" *
                  ("cached" in modes) + workload("uring", modes, "mnt/even", "mnt/odd")
                  for modes in URING_MODES))
    database = recording.whole
    pids = list(map(int, re.findall(r"(?m)^pid (\d+)", recording.result.stdout)))
    for modes, pid in zip(URING_MODES, pids, strict=True):
        reads = database.rows("""
            SELECT path, device, uncertain, dur >= 5e6 OR ? FROM operations
            WHERE name = 'io_uring read' AND pid = ? ORDER BY ts""", modes == "iopoll", pid)
        assert reads == [(f"{here}/mnt/{name}", "nullb0", 0, 1) for name in ("even", "odd")] * 3, \
            modes
        assert database.rows("SELECT path FROM block_requests WHERE pid = ? AND path LIKE '%odd'",
                             pid) == [(f"{here}/mnt/odd",)] * 3, modes
    assert not re.search(r"async", "".join(recording.converter.report(*recording.files)["caveats"]))


@pytest.mark.extended
def test_a_file_that_changes_between_two_quick_reads(tmp_path):
    """Only a guest whose clock counts instructions makes calls as quickly as a real machine."""
    with Guest("6.1", tmp_path, cpus=1, count_instructions=True) as guest:
        recording = Bpf(guest).record(workload("changing-files", 300, 200), events="syscall")
        assert recording.whole.rows("""SELECT size, substr(file, -2), count(*) FROM syscall_entry
            WHERE name = 'pread64' AND fd = 300 GROUP BY 1, 2""") == \
            [(size, f"/{size}", 400) for size in (1, 2, 3)]
