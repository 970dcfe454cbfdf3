"""What only `lket record` has: its options, its filters, and its manners."""

import os
import re
import subprocess

import pytest

from support.devices import CLEAN_UP, null_disk, scsi_disk
from support.paths import LKET
from support.recorders import Bpf, workload

RECORD = f"{LKET} record"


def test_both_recorders_give_the_same_rows(tapset):
    job = "; ".join([workload("files", "/run"), workload("awkward-paths", "/run"), workload("udp"),
                     workload("signals"), workload("reads", "disk", 3, 8192),
                     workload("other-operations", "disk")])
    varying = {"trace_id", "ts", "cpu", "pid", "tid", "ppid", "context", "request", "bio", "buffer",
               "host", "child_tid", "child_pid", "old_tid", "task_tid", "target_tid"}
    tables = {"syscall_entry": "comm = 'workload' AND fd IS NOT 1 AND name NOT LIKE 'clock%'",
              "syscall_return": "comm = 'workload' AND (name = 'unlinkat' OR name LIKE 'p%64')",
              "process_execve": "path NOT NULL", "process_exit": "comm = 'workload'",
              "signal_deliver": "comm = 'workload' AND signal = 'SIGUSR1'",
              "netdev_receive": "1", "netdev_transmit": "1", "block_queue": "1", "block_getrq": "1"}
    for table in ("ioscheduler_elv_next_request", "ioscheduler_elv_completed_request",
                  "scsi_ioentry", "scsi_iodispatching", "scsi_iodone", "scsi_iocompleted"):
        tables[table] = "1"
    # A parent and its child run at once, so only each task's own order is fixed.
    tables["syscall_entry"] += " ORDER BY tid, rowid"

    def rows_of(recorder):
        database = recorder.record("sh job", scsi_disk("lbpu=1") + f"""
            modprobe -a jbd2 nfs nfsd; rm -f /run/holder; echo '{job}' > job""").whole
        found = {"described": database.rows("SELECT event, name, type, hint FROM event_fields")}
        for table, where in tables.items():
            # Who happens to run a request's events, or a packet's softirq, is the kernel's choice.
            in_any_task = table.startswith(("io", "scsi", "netdev_receive"))
            skipped = varying | ({"comm"} if in_any_task else set())
            columns = [f'"{name}"' for name in database.column(
                f"SELECT name FROM pragma_table_info('{table}')") if name not in skipped]
            found[table] = [re.sub(r"\[\d+\]", "[]", repr(row)) for row in database.rows(
                f"SELECT {', '.join(columns)} FROM {table} WHERE {where}")]
            assert found[table], table
        return found

    from_tapset, from_bpf = rows_of(tapset), rows_of(Bpf(tapset.machine))
    for table in from_tapset:
        assert from_tapset[table] == from_bpf[table], table


def test_recorded_plus_lost_is_exactly_what_was_emitted(bpf):
    recording = bpf.capture(f"""
        mkfifo pipe go
        (read < go; cat) < pipe > trace &
        {bpf.command_line(f'sh -c "{workload("storm", 50_000, 2)}; echo > go"', output='-',
                          small_buffer=True, only_syscalls=True,
                          options='--syscall getppid')} > pipe
        wait""")
    shell = recording.db.rows("SELECT cpu FROM syscall_entry WHERE comm = 'sh'")
    for cpu in (0, 1):
        lost, entries, returns = (recording.db.one(f"SELECT {what} WHERE cpu = ?", cpu)
                                  for what in ("sum(count) FROM losses",
                                               "count(*) FROM syscall_entry",
                                               "count(*) FROM syscall_return"))
        assert lost > 0 and lost + entries + returns == 100_000 + 2 * shell.count((cpu,))
    assert f"{recording.db.one('SELECT lost FROM traces')} lost" in recording.result.stderr


def test_a_small_buffer_wraps_under_interrupts(bpf):
    recording = bpf.record(workload("reads", "disk", 3000, 4096), null_disk(
        "irqmode=2 completion_nsec=200000"), small_buffer=True, events="default")
    assert "too late" not in recording.converter.warnings
    if not recording.db.one("SELECT lost FROM traces"):
        assert recording.db.one("SELECT count(dur) FROM block_requests") == 3000
    assert recording.db.one("SELECT count(dur) FROM block_requests") > 1000


def test_a_cpu_that_comes_online_is_recorded(bpf):
    online = "/sys/devices/system/cpu/cpu1/online"
    recording = bpf.record("sh late", f"""
        echo 0 > {online}; trap 'echo 1 > {online}' EXIT
        echo 'echo 1 > {online}; {workload('storm', 1000, 2)}' > late""", only_syscalls=True)
    assert recording.whole.rows("SELECT cpu, count(*) FROM syscalls WHERE name = 'getppid' AND "
                                "comm = 'workload' GROUP BY cpu") == [(0, 1000), (1, 1000)]


def test_filters_in_the_kernel(bpf):
    reads = [workload("reads", name, count, 4096)
             for name, count in (("/dev/sda1", 1), ("/dev/sda2", 2), ("/dev/nullb0", 3))]
    recording = bpf.record("sh job", null_disk() + scsi_disk("num_parts=2") + f"""
        mkdir /sys/fs/cgroup/wanted; later rmdir /sys/fs/cgroup/wanted
        echo '{reads[0]}; {reads[1]}
              echo $$ > /sys/fs/cgroup/wanted/cgroup.procs; {reads[2]}' > job
        """, options="--device sda2 --syscall 'pread*, fsync' --cgroup /wanted")
    database = recording.whole
    assert database.rows("SELECT name, path FROM syscalls") == [("pread64", "/dev/nullb0")] * 3
    assert database.rows("SELECT device, partition FROM block_requests") == [("sda", "sda2")] * 2
    assert database.one("SELECT count(*) FROM scsi_iodone") == 2
    assert database.rows("SELECT name, disk, scheduler, depth FROM devices "
                         "WHERE name = 'nullb0'") == [("nullb0", "nullb0", "none", 64)]


def test_a_kernel_without_btf_gets_one_line(bpf):
    hidden = f"mount -t tmpfs none /sys/kernel/btf; {RECORD} -- true"
    result = bpf.capture(f"unshare -m sh -c '{hidden}'", check=False).result
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and "CONFIG_DEBUG_INFO_BTF" in result.stderr


def test_exit_status_duration_and_names(bpf_here):
    recording = bpf_here.capture(f"""
        {RECORD} -e syscall -o 'trace-%p' -- {workload('exit', 42)} || echo status $?
        {RECORD} -e syscall -o 'other-%t' --duration 200ms -- sleep 9999; ls other-2*-* >&2
        {RECORD} -o none -- no-such-command || echo missing $?; [ ! -e none ]""")
    assert (recording.told["status"], recording.told["missing"]) == (42, 127)
    assert recording.files[0].name == f"trace-{recording.told['pid']}"
    assert f"next: lket-b2a -F latency {recording.files[0].name}" in recording.result.stderr


def test_the_trace_is_private_and_the_callers(bpf_here):
    recording = bpf_here.capture(f"""
        echo precious > victim; ln -s victim planted; ln victim trace
        {RECORD} -o planted -- true || echo refused $?
        SUDO_UID=65534 SUDO_GID=65534 {RECORD} -e syscall -o trace --user -- id -u >&2
        {RECORD} -q -e syscall -o /dev/null --user daemon -- id -un >&2
        grep -q precious victim""")
    status = recording.files[0].stat()
    assert (status.st_mode & 0o777, status.st_uid) == (0o600, 65534)
    assert recording.told["refused"] == 1 and "symbolic link" in recording.result.stderr
    assert "\n65534\n" in recording.result.stderr and "\ndaemon\n" in recording.result.stderr


def test_an_earlier_trace_is_kept(bpf_here):
    recording = bpf_here.capture("; ".join(
        f"{RECORD} -e syscall -- {workload('storm', calls, 1)}" for calls in (1, 2, 3, 4)))
    assert [(path.name, recording.converter.run(path).count("getppid") // 2)
            for path in recording.files] == [
        ("trace.lket", 4), ("trace.lket.old", 3), ("trace.lket.old.1", 1), ("trace.lket.old.2", 2)]
    assert re.search(r"the 3 files trace.lket.old\* hold [\d.]+ KiB", recording.result.stderr)


def test_a_start_that_fails_leaves_earlier_traces_as_they_were(bpf_here):
    failing = f"prlimit --fsize=100 {RECORD} -e syscall -- true 2>&1 | cat"
    recording = bpf_here.capture(
        f"echo a > trace.lket; echo b > trace.lket.old; {failing}; {failing}")
    assert recording.result.stdout.count("File too large") == 2
    assert [path.read_text() for path in recording.files] == ["a\n", "b\n"]


def test_without_privilege_one_line_names_the_cure(bpf_here):
    result = bpf_here.capture(f"setpriv --bounding-set -bpf,-perfmon,-sys_admin {RECORD} -- true",
                              check=False).result
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "sudo" in result.stderr


def test_a_terminal_shows_progress_and_gets_no_trace(bpf_here, tmp_path):
    def on_terminal(*arguments):
        ours, theirs = os.openpty()
        subprocess.run([LKET, "record", "-e", "syscall", *arguments], stdout=theirs, stderr=theirs,
                       cwd=tmp_path)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(65536).decode()

    assert re.search(r"\d+ events, .* 0 lost, in [\d.]+ s\x1b\[K\r",
                     on_terminal("-p", str(os.getpid()), "--no-children", "--duration", "1s"))
    assert "Sure? yes" in on_terminal("--", "sh", "-c", 'printf "Sure? "; sleep 1.2; echo yes')
    assert "a trace is binary" in on_terminal("-o", "-", "--", "true")


def test_pids_and_users_as_people_type_them(bpf_here):
    recording = bpf_here.capture(f"""
        cp {workload()} nap$$; naps="./nap$$ same-sleeps 999999 1000"
        $naps & one=$!; $naps & two=$!
        trap 'kill $one $two' EXIT
        until [ $(pidof nap$$ | wc -w) = 2 ]; do sleep 0.05; done
        {RECORD} -e syscall --duration 0.5s -p "$(pidof nap$$)" -o trace1
        {RECORD} -e syscall --duration 0.5s -p "$(pgrep -x nap$$)" -o trace2
        echo user $({RECORD} -e syscall -o /dev/null --user nobody id -u)""")
    assert recording.told["user"] == 65534
    assert [recording.converter.database(path).one("SELECT count(DISTINCT pid) FROM syscalls")
            for path in recording.files] == [2, 2]


@pytest.mark.parametrize("unit, typed", [("postgresql@15-main.service", "postgresql"),
                                         ("php8.2-fpm.service", "php8.2-fpm")])
def test_a_unit_as_people_type_it(bpf, unit, typed):
    group = f"/sys/fs/cgroup/system.slice/{unit}"
    recording = bpf.record(
        f"sh -c '{workload('storm', 2, 1)}; echo $$ > {group}/cgroup.procs; "
        f"{workload('storm', 3, 1)}'", f"{CLEAN_UP}mkdir -p {group}; later rmdir {group} "
        "/sys/fs/cgroup/system.slice", events="default", options=f"--cgroup {typed}")
    for options in [], ["--cgroup", typed]:
        assert recording.converter.run("-e", "syscall.entry", *options,
                                       *recording.files).count("getppid") == 3


@pytest.mark.parametrize("arguments, complaint", [
    ([], "say what to trace"),
    (["-e", "sycall", "--", "true"], "did you mean syscall?"),
    (["--buffer", "1K", "--", "true"], "between 64K and 256M"),
    (["--duration", "soon", "--", "true"], "is not a time"),
    (["--syscall", "fsynk", "--", "true"], "did you mean fsync?"),
    (["--device", "nosuch", "--", "true"], 'no block device "nosuch"'),
    (["--rotate", "1M", "-o", "/dev/null", "--", "true"], "needs the name of a file"),
    (["--rotate", "1M", "-o", "./", "--", "true"], "needs the name of a file"),
    (["--rotate", "1M", "-o", "absent/", "--", "true"], "needs the name of a file"),
    (["--flight", "1M", "-o", ".", "--", "true"], "needs the name of a file"),
])
def test_bad_options(bpf_here, tmp_path, arguments, complaint):
    result = subprocess.run([LKET, "record", *arguments], capture_output=True, text=True,
                            cwd=tmp_path)
    assert result.returncode in (1, 2) and complaint in result.stderr
    assert not list(tmp_path.iterdir())
