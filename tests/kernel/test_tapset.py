"""What only the tapset has: the script API, and SystemTap's transports."""

import re
import subprocess

import pytest

from support.paths import B2A, EXAMPLES, SOURCE
from support.recorders import compile_plainly, workload

API = SOURCE / "tests/kernel/script-api.stp"


def test_the_script_of_2006_runs_through_plain_stap(tapset):
    module = compile_plainly(tapset.machine.kernel.release, "added-fields.stp")
    recording = tapset.record("setpriv --reuid 1234 /bin/ls /", module=module)
    database = recording.whole
    assert recording.converter.warnings == ""
    assert database.one("SELECT name, uid, who FROM syscall_entry WHERE comm = 'ls' AND "
                        "name = 'exit_group'") == ("exit_group", 1234, "ls")
    assert database.column("SELECT name FROM event_types WHERE events > 0") == \
        database.column("SELECT name FROM event_types") == \
        ["syscall.entry", "process.snapshot", "pagefault"]


def test_no_mistake_in_a_body_spoils_another_record(tapset):
    recording = tapset.record(workload("storm", 8, 1), module=tapset.module(API))
    database = recording.whole
    good = (-5_000_000_000, "workload", None)
    rows = database.rows("SELECT turn, big, who, length(undecoded) FROM syscall_entry "
                         "WHERE name = 'getppid'")
    assert rows == [(255, *good), (None, None, None, None), (None, None, None, 1),
                    (None, None, None, 26), (None, None, None, 16384), (6, *good), (7, *good),
                    (9, *good)]
    assert database.one("SELECT count(*) FROM syscall_entry WHERE name != 'getppid' AND "
                        "turn IS NOT 0") == 0
    assert database.column("SELECT undecoded FROM syscall_return WHERE undecoded NOT NULL") == \
        [b"unregistered"]
    assert database.rows('SELECT count, "select", comm FROM my_event') == \
        [(str(2**64 - 1), "first", "workload"), (2, "second", "workload")]
    assert database.one("SELECT count(*) FROM my_mark") == 2
    assert database.column("SELECT text FROM lket_print")[-1] == f"stray {recording.told['pid']}\n"
    for warning in ("3 syscall.entry events printed bytes that disagree",
                    "1 syscall.entry event printed none",
                    "1 syscall.return event printed bytes, but no fields are registered"):
        assert warning in recording.converter.warnings


@pytest.mark.parametrize("mistake, message", enumerate([
    'register_user_event(7, 1, "INT32:FLOAT", "a:b"): "FLOAT" is not a type',
    'register_user_event(7, 1, "INT32", "a:b"): 1 types but 2 names',
    "no event has group 258 and hook 1",
    'already registered with the fields "turn:big:who"',
    'lket_define("pagefault", "INT8", "a"): that is a built-in event',
    "field 2 needs a name",
    'lket_emit("my.evnet"): no such event',
], start=1))
def test_a_bad_registration_stops_the_script(tapset, mistake, message):
    recording = tapset.capture(f"staprun -o trace {tapset.module(API)} mistake={mistake}",
                               check=False)
    assert recording.result.returncode == 1 and message in recording.result.stderr
    assert re.search("state +failed", recording.converter.run("-F", "info", "trace", status=3))
    assert "the script stopped on an error" in recording.converter.warnings


def test_per_cpu_files(tapset):
    recording = tapset.record(workload("storm", 50_000, 2),
                              module=tapset.module(EXAMPLES / "disk-io.stp", "-b"))
    assert [path.name for path in recording.files] == ["trace_0", "trace_1"]
    assert recording.whole.rows("SELECT cpu, count(dur) FROM syscalls WHERE name = 'getppid' "
                                "GROUP BY cpu") == [(0, 50_000), (1, 50_000)]
    assert recording.converter.warnings == ""


def test_packets_that_staprun_writes_late_find_their_place(tapset):
    """It waits at most 2 s for the reader of a CPU, and then goes on with those of the others."""
    limit = "/proc/sys/kernel/sched_rt_runtime_us"
    hog = f"{workload('storm', 2000, 1)}; SECONDS=0; while ((SECONDS < 4)); do :; done; : > done"
    recording = tapset.record("taskset -c 1 sh job", only_syscalls=True, before=f"""
        trap "echo $(cat {limit}) > {limit}" EXIT; echo -1 > {limit}
        echo "taskset -c 0 chrt -f 1 bash -c '{hog}' &
              until [ -e done ]; do sleep 0.02; done" > job""")
    assert recording.whole.one("SELECT count(dur) FROM syscalls WHERE name = 'getppid' AND "
                               "comm = 'workload'") == 2000
    assert recording.converter.warnings == ""


def test_the_trace_is_whole_when_a_reader_sees_the_command_end(tapset):
    """CPU 0's reader runs first after the command, so it takes SIGCHLD, with much left to read."""
    recording = tapset.record("taskset -c 0 sh -e job", only_syscalls=True, before=f"""
        echo 'until pinned=$(grep -l "Cpus_allowed_list:.0$" /proc/$PPID/task/*/status); do :; done
              reader=$(echo $pinned | cut -d/ -f5)
              chrt --fifo -p 1 $reader
              (while [ -e /proc/$$ ]; do sleep 0.1; done; chrt --idle -p 0 $reader) &
              taskset -pc 0 $PPID
              exec chrt --fifo 2 {workload('storm', 50_000, 1)}' > job""")
    assert recording.whole.one("SELECT count(dur) FROM syscalls WHERE name = 'getppid' AND "
                               "comm = 'workload'") == 50_000
    assert recording.converter.warnings == ""


@pytest.mark.integration
def test_ascii_trace(tapset):
    recording = tapset.record(workload("awkward-paths", "."),
                              module=tapset.module(EXAMPLES / "added-fields.stp", "-DASCII_TRACE"))
    text, pid = recording.files[0].read_text("ascii"), recording.told["pid"]
    assert all(re.match(r"[a-z_.]+\|\d+\.\d{9}\|", line) for line in text.splitlines())
    assert re.search(rf"\nsyscall.entry\|[\d.]+\|[01]\|{pid}\|{pid}\|\d+\|workload\|"
                     r"name=unlinkat\|fd=-100\|flags=512\|"
                     r"""path=q"u'o\\x0a\\x1b\[31m\\xff\|uid=0\|who=workload\n""", text)
    assert text.count("name=unlinkat") == 6 and "\npagefault|" in text
    assert subprocess.run([B2A, *recording.files], capture_output=True).returncode == 1


@pytest.mark.integration
def test_an_event_of_ones_own(tapset):
    before = """
        mkdir ram; mount -t ramfs ramfs ram; trap 'umount ram' EXIT
        head -c 12288 /dev/zero > ram/victim; echo inode $(stat -c %i ram/victim)"""
    recording = tapset.record("rm ram/victim", before,
                              module=tapset.module(EXAMPLES / "own-event.stp"))
    assert recording.whole.rows("SELECT inode, page, comm FROM cache_evict") == \
        [(recording.told["inode"], page, "rm") for page in range(3)]


def test_probes_on_a_cpu_that_came_late_are_counted_as_skipped(tapset):
    online = "/sys/devices/system/cpu/cpu1/online"
    recording = tapset.record("sh late", module=tapset.module(EXAMPLES / "disk-io.stp"), before=f"""
        echo 0 > {online}; trap 'echo 1 > {online}' EXIT
        echo 'echo 1 > {online}; {workload('storm', 1000, 2)}' > late""")
    assert recording.db.one("SELECT sum(count) FROM losses WHERE reason = 'skipped'") >= 2000
    assert recording.db.one("SELECT count(*) FROM syscall_entry WHERE name = 'getppid' AND "
                            "comm = 'workload'") == 1000
