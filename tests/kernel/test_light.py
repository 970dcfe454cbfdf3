"""lket record --light, against what the workloads know."""

import re

import pytest

from support.devices import ext4, slow_disk
from support.paths import LKET
from support.recorders import BLOCK_A_READ, UNBLOCK_AT_EXIT, workload

LIGHT = {"events": "default", "options": "--light"}
ASK = "kill -USR1 $PPID; until [ -e trace.000{}.lket ]; do sleep 0.05; done"


def test_calls_that_never_block_run_no_program(bpf_here):
    recording = bpf_here.record(
        f"sh -c '{workload('storm', 200_000, 1)}; cat /proc/$PPID/fdinfo/* 2>&1; :'", **LIGHT)
    hooks = set(re.findall(r"tp_name:\s+(\w+)", recording.result.stdout))
    assert "sched_switch" in hooks and not {"sys_enter", "sys_exit", "page_fault_user"} & hooks
    # It may be preempted in one.
    assert recording.whole.one("SELECT count(*) FROM syscall_blocked WHERE name = 'getppid'") < 999
    assert "Recorded with --light" in recording.converter.run("-F", "latency", *recording.files)


def test_each_read_that_slept_is_an_operation(every_bpf):
    recording = every_bpf.record(workload("watched-reads", "disk", 20), slow_disk(20), **LIGHT)
    count, shortest = recording.whole.one("""
        SELECT count(*), min(dur) FROM operations
        WHERE name = 'pread64' AND path = '/dev/nullb0' AND id IN (
            SELECT operation_id FROM causes WHERE cause = 'device' AND resource = 'nullb0')""")
    assert count == recording.told["reads_slept"] > 0 and shortest > 0
    assert recording.whole.one("SELECT count(*) FROM block_requests WHERE op = 'read'") >= 20


def test_a_call_that_sleeps_several_times_is_one_operation(bpf):
    recording = bpf.record(workload("syncs", "mnt", 5), slow_disk(20, "memory_backed=1") + ext4(),
                           **LIGHT)
    database = recording.whole
    assert database.one("SELECT count(*) FROM syscall_blocked WHERE name = 'fsync'") >= 10
    assert database.one(
        "SELECT count(*) FROM operations WHERE name = 'fsync' AND path LIKE '%/mnt/small'") == 5


def test_a_new_call_is_known_by_this_kernels_flags(any_bpf):
    recording = any_bpf.record(workload("same-sleeps", 30, 5000), **LIGHT)
    assert 0 < recording.told["slept"] <= recording.whole.one("""SELECT count(*)
        FROM syscall_blocked WHERE name = 'clock_nanosleep' AND goes_on = 0""") <= 30


def test_calls_with_the_same_arguments_stay_apart(bpf):
    """Only a guest is sure to report every switch, and with it the end of every sleep."""
    recording = bpf.record(workload("same-sleeps", 30, 5000), **LIGHT)
    assert recording.whole.one("""SELECT count(*) FROM operations WHERE name = 'clock_nanosleep'
        AND id IN (SELECT operation_id FROM causes WHERE cause = 'sleep')""") == \
        recording.told["slept"] > 0


@pytest.mark.parametrize("channel", ["unix", "127.0.0.1", "127.0.0.1 poll"])
def test_a_client_waits_for_its_server_and_not_the_other_way(bpf, channel):
    recording = bpf.record(workload("client-and-server", 100, 4, *channel.split()), **LIGHT)
    client = recording.converter.report("--comm", "victim", *recording.files)
    assert (client["verdict"]["cause"], client["verdict"]["culprit"]) == ("peer", "holder")
    assert 0.8 < client["causes"][0]["ns"] / recording.told["waited"] <= 1
    # The server is held up while its client is kept from a CPU, but not while that one thinks.
    assert recording.whole.rows("""SELECT DISTINCT cause, is_idle FROM causes
        JOIN operations ON id = operation_id
        WHERE comm = 'holder' AND name = 'read' AND root_cause = 'sleep'""") == [("sleep", 1)]


def test_a_slow_read_sets_off_a_dump_and_a_sleep_does_not(bpf):
    job = f"sleep 0.5; {workload('reads', 'disk', 2, 4096)}"
    # Read first, because a program that comes from the host may be slow too.
    before = slow_disk(400) + f"cat /bin/sh /bin/sleep {workload()} > /dev/null"
    recording = bpf.record(
        f"sh -c '{job}'", before, output="trace.lket", events="default",
        options="--light --flight 512K --trigger-slower 350ms --dump-interval 60min")
    assert "1 more slow operation set off no dump" in recording.result.stderr
    report = recording.converter.run("-F", "latency", *recording.files)
    assert "device nullb0" in report.split("\n")[0]
    assert "set off by pread64 of /dev/nullb0 by workload" in report


def test_the_flight_memory_is_compressed_and_gives_back_every_event(bpf_here):
    job = f"{workload('same-sleeps', 3000, 1)}; {ASK.format(1)}; " \
          f"{workload('same-sleeps', 40_000, 1)}; {ASK.format(2)}; {ASK.format(3)}"
    recording = bpf_here.record(f"sh -c '{job}'", output="trace.lket", events="syscall",
                                options="--light --flight 128K --dump-interval 0")
    first, second, third = recording.files
    sleeps = "SELECT count(*) FROM syscall_blocked WHERE name LIKE '%sleep' AND comm = 'workload'"
    assert recording.converter.database(first).one(sleeps) >= recording.told["slept"]
    assert second.stat().st_size > 3 * 128 * 1024
    wrapped = recording.converter.database(second)
    assert 3000 < wrapped.one(sleeps) < 40_000
    assert wrapped.one("SELECT count(*) FROM syscall_blocked WHERE comm IS NULL") == 0
    assert recording.converter.database(second, third).one(sleeps) == wrapped.one(sleeps)


@pytest.mark.parametrize("bound", ["", "--flight 16M"])
def test_every_round_trip_comes_back_with_its_counts(any_bpf, bound):
    """The ring wraps many times, and each bundle of the flight memory has records that repeat."""
    trips = 3000
    job = f"for i in $(seq 30); do {workload('round-trips', trips // 30, '127.0.0.1')}; " \
          f"sleep 0.02; done; {ASK.format(1) if bound else ''}"
    database = any_bpf.record(f"sh -c '{job}'", output="trace.lket", events="default",
                              options=f"--light --buffer 512K {bound}").whole
    for table, count in (("socket_send", "sent"), ("socket_read", "received")):
        assert database.rows(f"""SELECT {count} - coalesce(before, 0), count(*) FROM (
            SELECT {count}, lag({count}) OVER (PARTITION BY tid ORDER BY ts) AS before FROM {table}
            WHERE comm = 'workload') WHERE {count} IS NOT before GROUP BY 1""") == [(1, 2 * trips)]
    assert database.one("""SELECT count(*) FROM service_requests
        WHERE kind = 'request' AND service LIKE '%:7000'""") == trips
    assert database.one("""SELECT count(*) FROM syscall_blocked AS call
        WHERE comm = 'workload' AND name = 'read' AND (ts, tid) NOT IN (
            SELECT ts, prev_tid FROM tskdispatch_ctxswitch)""") == 0


@pytest.mark.parametrize("bound", ["--flight 64K", "--rotate 64K"])
def test_a_later_file_knows_the_call_that_is_blocked_and_no_other(bpf_here, bound):
    # The last file may begin at any moment, so cat outlives the recording.
    job = f"{BLOCK_A_READ}; {workload('same-sleeps', 10_000, 1)}; kill -USR1 $PPID"
    recording = bpf_here.record(f"sh -c '{job}'", UNBLOCK_AT_EXIT, output="trace.lket",
                                events="default", options=f"--light {bound}")
    database = recording.converter.database(recording.files[-1])
    assert database.rows("SELECT name, path LIKE '%/fifo' FROM operations "
                         "WHERE comm = 'cat' AND began_before") == [("read", 1)]


@pytest.mark.parametrize("options, error", [
    ("--light -e syscall.entry", "cannot record syscall.entry"),
    ("-e syscall.blocked", "needs --light")])
def test_an_event_of_the_other_mode_is_refused(bpf_here, options, error):
    recording = bpf_here.capture(f"{LKET} record {options} -- true", check=False)
    assert recording.result.returncode == 2 and error in recording.result.stderr
