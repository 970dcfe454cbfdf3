"""Processes, scheduling, signals and page faults, and which processes are traced."""

import pytest

from support import devices
from support.paths import WORKLOAD
from support.recorders import until_recording, until_seen, workload

AWKWARD_NAME = "a\"b\n\x1b[1m'\\xc3"
BYSTANDER = f"""{workload('linger', 600)} >/dev/null & bystander=$!
                trap 'kill $(cat /proc/$bystander/task/*/children) $bystander' EXIT"""
UNTIL_LINGERING = "until [ $(ls /proc/$!/task | wc -l) = 2 ]; do sleep 0.1; done"


def for_a_while(command_line):
    return f"{command_line} & {until_seen(100)}; kill $!; wait $!"


def test_processes(any_recorder):
    recording = any_recorder.record(workload("family"))
    database, told = recording.whole, recording.told
    pid = told["pid"]
    assert database.rows("SELECT child_tid, child_pid FROM process_fork WHERE pid = ?", pid) == [
        (told["thread"], pid),
        *[(told[name], told[name]) for name in ("exits", "killed", "execs", "orphan_parent")]]
    for name, ending in (("exits", (7, None)), ("killed", (None, "SIGTERM"))):
        assert database.one("SELECT code, signal, ppid FROM process_exit WHERE tid = ?",
                            told[name]) == (*ending, pid)
    assert database.one("SELECT old_name, new_name FROM process_rename WHERE task_tid = ?",
                        told["thread"]) == ("workload", AWKWARD_NAME)
    assert database.one("SELECT comm, pid FROM syscalls WHERE tid = ? AND name = 'getppid'",
                        told["thread"]) == (AWKWARD_NAME, pid)
    assert database.one("SELECT count(*) FROM syscalls WHERE name = 'getpgid' AND pid = ?",
                        told["orphan"]) == 1

    # The exec of a thread that is not the leader.
    assert database.one("SELECT old_tid, path FROM process_execve WHERE pid = ?",
                        told["execs"]) == (told["exec_thread"], "/proc/self/exe")
    assert database.one("SELECT tid, ret, dur > 0 FROM syscalls WHERE name = 'execve' AND pid = ?",
                        told["execs"]) == (told["exec_thread"], 0, 1)
    assert database.column("SELECT code FROM process_exit WHERE pid = ?", told["execs"])[-1] == 5

    # Seven calls made a task. No child's return counts as an eighth.
    assert database.one("SELECT count(*), count(dur) FROM syscalls WHERE name LIKE 'clone%' AND "
                        "ret > 0 OR name LIKE 'clone%' AND ts IS NULL") == (7, 7)


def test_signals(any_recorder):
    recording = any_recorder.record(workload("signals"))
    database, pid = recording.whole, recording.told["pid"]
    assert database.rows("SELECT signal, target_tid, target_comm FROM signal_send WHERE pid = ? "
                         "AND signal != 'SIGCHLD'", pid) == [("SIGUSR1", pid, "workload")] * 5
    assert database.rows("SELECT signal, code, disposition FROM signal_deliver WHERE pid = ? AND "
                         "comm = 'workload'", pid) == [("SIGUSR1", 0, "handled")] * 5
    assert database.one("SELECT count(dur) FROM syscalls WHERE name = 'rt_sigreturn'") == 5
    assert database.one("SELECT count(*) FROM syscall_return WHERE name = 'rt_sigreturn'") == 5


@pytest.mark.xdist_group("ping-pong")
def test_scheduling(recorder):
    """Only a guest is sure to report every wake-up and switch."""
    recording = recorder.shared(workload("ping-pong", 20))
    database, told = recording.whole, recording.told
    # Under PREEMPT_RT, tasks also sleep for spinlocks, and timers run in softirqs.
    is_rt = recorder.machine.series == "rt"
    wakeups = database.one("""SELECT count(*) FROM tskdispatch_wakeup
        WHERE tid = ? AND target_tid = ? AND context = 'task'""", told["pid"], told["partner"])
    assert wakeups >= 20 and (is_rt or wakeups <= 21)  # 20 bytes and the fork
    assert database.one("""SELECT count(*) FROM tskdispatch_ctxswitch WHERE prev_tid = ? AND
                           prev_state = 'dead' AND cpu = 1""", told["partner"]) == 1

    # The last sleep: off the CPU, woken by a timer 100 ms later, and on again.
    during = f"ts BETWEEN {told['sleep_from']} AND {told['sleep_to']}"
    slept, prio, tracer = database.one(f"""SELECT ts, prev_prio, ppid FROM tskdispatch_ctxswitch
        WHERE {during} AND prev_tid = ? AND prev_state = 'sleeping'""", told["pid"])
    woken, context = database.one(f"""SELECT ts, context FROM tskdispatch_wakeup WHERE {during} AND
                                      target_tid = ?""", told["pid"])
    resumed, name = database.rows(f"""SELECT ts, next_comm FROM tskdispatch_ctxswitch WHERE {during}
                                      AND next_tid = ? AND ts > ?""", told["pid"], slept)[0]
    assert told["sleep_from"] + 100_000_000 <= woken < resumed
    assert (context, name) == ("softirq" if is_rt else "hardirq", "workload")
    assert 100 <= prio < 140
    # The tracer's own sleeps have no cpuidle event.
    to_idle = database.column("SELECT prev_tid FROM tskdispatch_ctxswitch WHERE next_tid = 0 AND "
                              f"cpu = 1 AND {during} AND prev_pid IS NOT ?", tracer)
    assert database.column(f"SELECT prev_tid FROM tskdispatch_cpuidle WHERE cpu = 1 AND {during}") \
        == to_idle


@pytest.mark.xdist_group("ping-pong")
def test_a_cpu_goes_idle(recorder):
    recording = recorder.shared(workload("ping-pong", 20))
    assert recording.whole.one("SELECT count(*) FROM tskdispatch_cpuidle WHERE prev_tid IN (?, ?)",
                               recording.told["pid"], recording.told["partner"]) >= 10


def test_page_faults(any_recorder):
    recording = any_recorder.record(workload("faults"))
    start = recording.told["address"]
    assert recording.whole.rows(
        "SELECT address - ?1, write, kernel FROM pagefault "
        "WHERE address BETWEEN ?1 AND ?1 + 49 * 4096 - 1 AND ts > (SELECT max(ts) FROM syscalls "
        "WHERE name = 'mmap')", start) == \
        [(4096 * page + 8, 1, 0) for page in range(32)] + \
        [(4096 * page, 0, 0) for page in range(32, 48)] + [(4096 * 48, 1, 1)]


def test_only_the_command_is_traced_but_all_are_scheduled(recorder):
    recording = recorder.record(workload("ping-pong", 20),
                                before=f"{BYSTANDER}; echo bystander $!; {UNTIL_LINGERING}")
    database, told = recording.whole, recording.told
    for table in ("syscall_entry", "syscall_return", "pagefault"):
        assert set(database.column(f"SELECT pid FROM {table}")) == {told["pid"], told["partner"]}
    assert database.one("SELECT count(*) > 0 FROM tskdispatch_ctxswitch WHERE next_pid = ?",
                        told["bystander"])
    assert database.rows("SELECT name FROM process_snapshot WHERE task_pid = ?",
                         told["bystander"]) == [("workload",)] * 2
    assert database.one("SELECT task_pid, ppid FROM process_snapshot WHERE task_tid = 2") == (2, 0)


def test_other_processes_paths_stay_private(recorder):
    loop = "while :; do if [ -e seen ]; then /bin/true secret; rm seen; fi; sleep 0.1; done & " \
        "trap 'kill $!' EXIT"
    recording = recorder.record("sh -c 'echo 0 > seen; until [ ! -e seen ]; do sleep 0.1; done'",
                                before=loop)
    assert recording.db.one("SELECT count(*), count(path) FROM process_execve "
                            "WHERE comm = 'true'")[1] == 0
    assert recording.db.one("SELECT count(*) FROM process_execve WHERE comm = 'true'") > 0
    assert b"/bin/true" not in recording.files[0].read_bytes()


@pytest.mark.extended("tapset")
def test_attaching_follows_threads_and_children(recorder):
    recording = recorder.capture(f"""
        {BYSTANDER}
        {workload('linger', 600)} &
        target=$!
        {UNTIL_LINGERING}
        {for_a_while(recorder.command_line(pid='$target'))}
        kill $(cat /proc/$target/task/*/children) $target""")
    rows = recording.db.rows("SELECT DISTINCT pid, tid = pid FROM syscalls WHERE name = 'getppid'")
    assert set(rows) == {(recording.told["pid"], 1), (recording.told["pid"], 0),
                         (recording.told["child"], 1)}


def test_attaching_in_a_pid_namespace_takes_the_local_number(recorder):
    inside = f"""{workload('linger', 600)} & target=$!; {UNTIL_LINGERING}
                 {for_a_while(recorder.command_line(pid='$target'))}"""
    recording = recorder.capture(f"cat > inside <<'END'\n{inside}\nEND\n"
                                 "unshare --pid --fork --mount-proc bash inside")
    assert recording.told["pid"] == 2
    assert recording.db.column("SELECT DISTINCT comm FROM syscalls") == [WORKLOAD.name]


def test_the_tracer_does_not_trace_itself(recorder):
    recording = recorder.capture(f"""
        {recorder.command_line()} &
        {until_recording()}
        {workload('storm', 100, 1)}
        kill -TERM $!
        echo tracer $!
        wait $!""")
    database, tracer = recording.whole, recording.told["tracer"]
    assert database.one("SELECT count(*) FROM syscalls WHERE name = 'getppid' AND "
                        "comm = 'workload'") == 100
    for table in ("syscall_entry", "pagefault", "tskdispatch_cpuidle"):
        assert database.one(f"SELECT count(*) FROM {table} WHERE pid = ?", tracer) == 0
    assert database.one("SELECT count(*) FROM tskdispatch_wakeup WHERE target_tid = ?", tracer) == 0


def test_whose_it_is(recorder):
    """Two containers read one disk. A shell in one of them moves itself, and calls at once.
    The disk has a scheduler, because without one a newcomer may get the next request."""
    first, second = "a1" * 32, "b2" * 32
    groups = [f"system.slice/docker-{first}.scope",
              f"machine.slice/libpod-{second}.scope/container"]
    recording = recorder.record("bash job", events="default", before=devices.slow_disk(
        20, "hw_queue_depth=1", "mq-deadline") + f"""
        echo 64 > /sys/block/$disk/queue/nr_requests
        (cd /sys/fs/cgroup; mkdir -p {' '.join(groups)})
        later "(cd /sys/fs/cgroup; rmdir -p {' '.join(groups)})"
        echo 'echo $$ > /sys/fs/cgroup/{groups[0]}/cgroup.procs; umask 7
              exec {workload('reads', 'disk', 3, 4096)}' > job
        echo 'echo $$ > /sys/fs/cgroup/{groups[1]}/cgroup.procs
              exec {workload('flood', 'disk', 20)}' > hog
        {devices.in_background("bash hog", until="[ $(ls /proc/$!/task | wc -l) = 20 ]")}""")
    assert recording.whole.rows("""SELECT DISTINCT container, unit FROM tasks
        WHERE comm = 'hog'""") == [(second, f"libpod-{second}.scope")]
    database = recording.converter.database("--cgroup", first[:12], *recording.files)
    assert database.one("SELECT count(*) FROM syscalls WHERE name = 'umask'") >= 1
    assert database.column("SELECT comm FROM block_requests") == ["workload"] * 3
    report = recording.converter.report("--cgroup", "system.slice", *recording.files)
    assert [row["name"] for row in report["by_container"]] == [first]
    assert report["verdict"]["culprit_container"] == second
