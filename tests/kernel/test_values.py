"""Values that depend on how a machine is set up, and on what changes during a recording."""

import re

import pytest

from guest import kernels
from guest.machine import Guest
from incidents.stage import PRELUDE, disk, mounted
from support import devices
from support.applications import build
from support.paths import LKET
from support.recorders import Bpf, until_recording, workload


@pytest.mark.usefixtures("boot")
@pytest.mark.extended
def test_two_hierarchies_of_cgroups_that_use_one_id(tmp_path):
    """A controller is slow to go back to version 2, so this has a guest of its own."""
    before = devices.null_disk() + f"""
        mkdir /run/v1; mount -t cgroup -o blkio none /run/v1; ln -s /run/v1 v1
        for n in $(seq 1000); do
            [ ${{v1:-0}} != ${{v2:-1}} ] || break
            if [ ${{v1:-0}} -lt ${{v2:-1}} ] && [ -n "$v2" ]; then
                mkdir v1/v1-$n; v1=$(stat -c %i v1/v1-$n); own=v1/v1-$n
            else
                mkdir /sys/fs/cgroup/v2-$n; v2=$(stat -c %i /sys/fs/cgroup/v2-$n); unified=v2-$n
            fi
        done
        [ $v1 = $v2 ]
        echo "echo \\$\\$ > /sys/fs/cgroup/$unified/cgroup.procs; echo \\$\\$ > $own/cgroup.procs
              sleep 0.1; exec {workload('reads', 'disk', 3, 4096)}" > job"""
    with Guest(kernels.SERIES[0], tmp_path) as guest:
        database = Bpf(guest).record("sh job", before, events="default").whole
    assert database.column("SELECT substr(cgroup, 1, 4) FROM block_queue WHERE comm = 'workload'") \
        == ["/v1-"] * 3
    assert database.column("SELECT substr(cgroup, 1, 4) FROM tasks WHERE comm = 'workload'") == \
        ["/v2-"]


@pytest.mark.extended
def test_every_piece_of_an_evicted_large_folio_is_a_refault(bpf):
    """XFS caches in large folios what is read ahead. The pieces are then read one by one."""
    group = "/sys/fs/cgroup/folios"
    recording = bpf.record("sh job", events="default", before=(
        PRELUDE + disk(0, 0) + mounted("/dev/nullb0", "xfs") + f"""
        dd if=/dev/zero of=mnt/data bs=64K count=100 oflag=direct status=none
        echo +memory > /sys/fs/cgroup/cgroup.subtree_control; mkdir {group}; later rmdir {group}
        echo "echo \\$\\$ > {group}/cgroup.procs; cat mnt/data > /dev/null
              while echo 1M > {group}/memory.reclaim; do :; done
              ./victim cached-reads mnt/data 6400 1 0" > job"""))
    assert recording.whole.one("SELECT count(*) FROM memory_refault WHERE comm = 'victim' AND "
                               "file LIKE '%/data' AND evictor_tid NOT NULL") == 100


def test_a_file_that_is_opened_after_its_folder_was_renamed(any_recorder):
    recording = any_recorder.record(
        "sh -c 'head -c 1 one/file; mv one two; head -c 2 two/file; head -c 3 < two/file'",
        before="mkdir one; echo xxxxx > one/file", only_syscalls=True)
    assert [path.split("/")[-2] for path in recording.whole.column(
        "SELECT path FROM syscalls WHERE name = 'read' AND path LIKE '%/file' ORDER BY ts")] == \
        ["one", "two", "two"]


def test_threads_whose_ids_differ_by_65536_in_a_later_file(bpf):
    recording = bpf.record("sh job", output="trace.lket", only_syscalls=True, before=f"""
        {devices.CLEAN_UP}later "echo $(cat /proc/sys/kernel/pid_max) > /proc/sys/kernel/pid_max"
        echo 400000 > /proc/sys/kernel/pid_max; mkfifo fifo; cat > job <<'END'
for name in 100000 165536; do
    cp /bin/cat cat$name; echo $((name - 1)) > /proc/sys/kernel/ns_last_pid
    ./cat$name 0<> fifo > /dev/null & all="$all $!"
    until grep -q "(cat$name) S" /proc/$!/stat; do sleep 0.05; done
done
sleep 0.3; kill -USR1 $PPID; until [ -e trace.0002.lket ]; do sleep 0.05; done
echo 300 > /proc/sys/kernel/ns_last_pid; kill $all; wait
END""", options="--rotate 100M")
    assert recording.converter.database(recording.files[1]).rows(
        "SELECT tid, comm, path LIKE '%/fifo' FROM syscalls WHERE name = 'read' AND tid > 99999 "
        "AND comm LIKE 'cat%' ORDER BY tid") == [(100000, "cat100000", 1), (165536, "cat165536", 1)]


def test_a_module_that_is_loaded_later_is_attached(recorder):
    """Debian's SystemTap finds no tracepoint of ext4, so the tapset is tried on device-mapper."""
    module, event, table, job = {
        "bpf": ("ext4 jbd2", "journal", "journal_end", f"""{devices.ext4()}
                until lket-b2a trace 2> /dev/null | grep -q 'journal.end .*nullb0'; do
                    echo > mnt/file; sync mnt/file; sleep 0.2; done"""),
        "tapset": ("dm_delay dm_mod", "", "block_resume",
                   devices.mapped("late", "0 1024 linear $below 0")),
    }[recorder.name]
    recording = recorder.capture(devices.null_disk("memory_backed=1") + f"""
        PATH={LKET.parent}:$PATH; modprobe -ra {module}
        {recorder.command_line(events=f'syscall,{event}' if event else 'default')} & recorder=$!
        {until_recording()}
        {job}
        kill -INT $recorder; wait $recorder""")
    assert recording.db.one(f"SELECT count(*) FROM {table}") > 0
    assert "not recording" not in recording.result.stderr


def test_a_machine_without_scsi_ext4_or_nfs_gets_no_warning(bpf):
    recording = bpf.capture(f"""modprobe -ra ext4 jbd2 sd_mod scsi_mod 2> /dev/null || :
        [ ! -e /sys/module/jbd2 ]; {LKET} why --buffer 1M -- true; {LKET} list journal""")
    assert re.fullmatch(r"lket: \d+ events.*\nlket: more: .*\n", recording.result.stderr)
    assert "Not seen" not in recording.result.stdout and "jbd2" in recording.result.stdout


@pytest.mark.parametrize("release, version, can_hang", [
    ("5.19.17", "#1", True), ("6.1.35", "#1", True), ("6.1.0-9-amd64", "Debian 6.1.27-1", True),
    ("6.1.36", "#1", False), ("6.1.0-10-amd64", "Debian 6.1.37-1", False), ("6.2.16", "#1", True),
    ("6.3.9", "#1", True), ("6.3.10", "#1", False)])
@pytest.mark.extended("5.19", "6.1.35", "6.1.36", "6.2", "6.3")
def test_a_kernel_that_a_copy_can_hang_is_given_none(bpf, release, version, can_hang):
    """The recorder has that code left out, so the kernel never sees it."""
    fake = build(bpf.machine, "fake_uname.c", "-shared", "-fPIC")
    recording = bpf.capture(f"RELEASE={release} VERSION='{version}' LD_PRELOAD={fake} " +
                            bpf.command_line("rmdir --ignore-fail-on-non-empty /etc",
                                             only_syscalls=True, options="--stacks --buffer 1M"))
    assert recording.db.one("SELECT path FROM syscall_entry WHERE name IN ('rmdir', 'unlinkat')") \
        == (None if can_hang else "/etc")
    assert ("can hang" in recording.result.stderr) == can_hang
