"""Faults that a recorder has to survive without harming the workload."""

import pytest

from support.devices import CLEAN_UP, scsi_disk
from support.paths import LKET
from support.recorders import ATTACHED, until_recording, until_seen, workload


def calls(database, comm="workload"):
    return database.one("SELECT count(*) FROM syscall_entry WHERE name = 'getppid' AND comm = ?",
                        comm)


@pytest.mark.parametrize("compress", ["", "--compress"])
def test_sigkill(bpf, compress):
    recording = bpf.capture(f"""
        job='{workload('storm', 2000, 1)}
             until [ -e go ]; do sleep 0.1; done; touch done'
        {bpf.command_line('sh -c "$job"', only_syscalls=True, options=compress)} & recorder=$!
        {until_seen(2000, 'workload.*getppid')}; echo during {ATTACHED}
        kill -KILL $recorder; touch go; until [ -e done ]; do sleep 0.1; done
        until [ {ATTACHED} = 0 ]; do sleep 0.2; done""")
    assert recording.told["during"] > 0
    assert calls(recording.converter.database(*recording.files, status=3)) == 2000
    assert "the trace is cut" in recording.converter.warnings


def test_sigkill_of_the_tapsets_reader(tapset):
    """SystemTap leaves the module loaded then, for `staprun -A` or `-d`."""
    recording = tapset.capture(f"""
        staprun -o trace {tapset.module()} & recorder=$!
        {until_recording('trace')}; {workload('storm', 2000, 1)}
        {until_seen(2000)}
        kill -KILL $recorder; wait || true
        {workload('storm', 2000, 1)}; staprun -d $(basename {tapset.module()} .ko)
        echo left {ATTACHED}""")
    assert recording.told["left"] == 0
    assert calls(recording.converter.database(*recording.files, status=3)) == 2000


def test_a_full_disk(tapset):
    """Plain staprun leaves no reserve."""
    recording = tapset.capture(f"""{CLEAN_UP}
        mkdir small; mount -t tmpfs -o size=512k none small; later umount -l "$PWD/small"
        sh -c '{until_recording('small/trace')}
               {workload('storm', 60_000, 1)}' & job=$!
        {tapset.command_line(pid='$job', output='small/trace', only_syscalls=True)} ||
            :
        wait $job; cp small/trace .
        until [ {ATTACHED} = 0 ]; do sleep 0.2; done""")
    assert "No space left" in recording.result.stderr
    assert calls(recording.converter.database(*recording.files, status=3)) > 5000


def test_a_stalled_reader_does_not_keep_the_recorder_from_ending(bpf_here):
    recording = bpf_here.capture(f"""
        mkfifo pipe; exec 8<> pipe
        # On one CPU, so that what fits in the pipe has the workload's name.
        {LKET} record -e syscall -o pipe -- \\
            taskset -c 0 sh -c '{workload('storm', 99_000, 1)}; touch done' &
        until [ -e done ]; do sleep 0.1; done
        kill $!; wait $! || echo status $?; dd bs=1M count=1 of=trace <&8""")
    assert recording.told["status"] == 1 and "has stalled" in recording.result.stderr
    assert calls(recording.converter.database(*recording.files, status=3)) > 0


def test_overload_while_rotating(bpf_here):
    recording = bpf_here.record(
        f"sh -c 'kill -STOP $PPID; {workload('storm', 50_000, 2)}; kill -CONT $PPID; sleep 0.2'",
        output="trace.lket", small_buffer=True, only_syscalls=True,
        options="--rotate 64K --syscall getppid")
    database = recording.db
    lost, kept = database.one("SELECT lost, events - (SELECT count(*) FROM process_snapshot) "
                              "FROM traces")
    assert lost > 0 and lost + kept == 200_000 + 2 * calls(database, "sh")
    assert "too late" not in recording.converter.warnings


def test_a_cpu_goes_offline_and_online(recorder):
    storm, online = workload("storm", 1000, 2), "/sys/devices/system/cpu/cpu1/online"
    recording = recorder.record("sh job", f"""trap 'echo 1 > {online}' EXIT
        echo '{storm}; echo 0 > {online}; {workload('storm', 500, 1)}
              echo 1 > {online}; {storm}' > job
        """, only_syscalls=True)
    assert calls(recording.whole) == 4500


@pytest.mark.extended("tapset")
def test_a_device_is_removed_with_io_in_flight(recorder):
    recording = recorder.record("sh job", scsi_disk("ndelay=300000000") + f"""
        enough=$(($(awk '{{ print $1 }}' /sys/block/$disk/stat) + 2))
        echo "{workload('reads', 'disk', 20, 4096)} &
              until read reads rest < /sys/block/$disk/stat && [ \\$reads -ge $enough ]
              do sleep 0.1; done
              echo 1 > /sys/block/$disk/device/delete; wait" > job""", events="default")
    done, failed = recording.db.one("SELECT sum(ret > 0), sum(ret <= 0) FROM syscalls "
                                    "WHERE name = 'pread64' AND comm = 'workload'")
    assert (done + failed, failed) == (20, recording.told["failed"]) and done and failed
    assert recording.db.one("SELECT count(*) FROM block_requests WHERE op = 'read' AND error = 0 "
                            "AND comm = 'workload'") == done


def test_two_recorders_at_once(recorder):
    inner = f"{LKET} record -e syscall -o trace2 -- {workload('storm', 3000, 1)}"
    recording = recorder.record(inner, only_syscalls=True)
    assert [calls(recording.converter.database(trace)) for trace in recording.files] == [3000, 3000]


def test_a_fork_storm(recorder):
    """Under PREEMPT_RT, every copy of a program may be preempted at once."""
    recording = recorder.record(workload("forks", 1500), events="default")
    database = recording.db if recorder.machine.series == "rt" else recording.whole
    skipped = database.one("SELECT total(count) FROM losses WHERE event = 'syscall.entry'")
    pids, calls = database.one("SELECT count(DISTINCT pid), count(*) FROM syscall_entry "
                               "WHERE name = 'getppid' AND comm = 'workload'")
    assert 1500 - skipped <= pids == calls <= 1500 and skipped < 15
