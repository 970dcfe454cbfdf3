"""Live pipes and loss."""

from support.devices import null_disk, scsi_disk
from support.paths import B2A
from support.recorders import workload


def test_a_live_pipe_shows_an_event_while_the_recording_goes_on(recorder):
    recording = recorder.capture(f"""
        mkfifo pipe
        {B2A} -e syscall.entry pipe > text &
        {recorder.command_line(output='-')} > pipe &
        until [ -s text ]; do sleep 0.2; done
        rm -f /needle
        until grep -q 'unlinkat .*needle' text; do sleep 0.2; done
        echo seen $(grep -c 'unlinkat .*path="/needle"' text)
        kill -TERM $!
        wait""")
    assert recording.told["seen"] == 1


def test_recorded_plus_lost_is_emitted(recorder):
    """The reader stalls for the whole storm, so the loss also comes last.

    The recorder is stopped too, because staprun 5.1 would go on reading into its memory.
    """
    recording = recorder.capture(f"""
        mkfifo pipe go
        (read < go; cat) < pipe > trace &
        echo 'kill -STOP $PPID; {workload('storm', 100_000, 2)} >&2
              kill -CONT $PPID; echo > go' > storm
        {recorder.command_line(command='sh storm', output='-', small_buffer=True,
                               only_syscalls=True)} > pipe
        wait""")
    database = recording.db
    assert "dropped" in recording.converter.warnings
    for cpu in (0, 1):
        lost = database.one("SELECT sum(count) FROM losses WHERE cpu = ?", cpu)
        storm, other = (sum(database.one(
            f"SELECT count(*) FROM syscall_{event} WHERE cpu = ? AND name {test} 'getppid'", cpu)
            for event in ("entry", "return")) for test in ("IS", "IS NOT"))
        # The shell and the start of the workload add a few calls, which may be lost too.
        assert lost > 50_000 and 200_000 <= storm + lost <= 200_000 + 400 - other
        for since, until in database.rows("SELECT ts, end_ts FROM losses WHERE cpu = ?", cpu):
            assert database.one("SELECT count(*) FROM syscall_entry WHERE cpu = ? AND ts > ? AND "
                                "ts < ?", cpu, since, until) == 0


def test_a_completion_inside_another_is_recorded_or_counted(recorder):
    """One disk completes in softirqs, and the other's timer interrupts those."""
    reads = "".join(f"taskset -c 1 {workload('reads', name, 1500, 4096)} & "
                    for name in ["/dev/sda"] + ["/dev/nullb0"] * 3)
    # That happens by chance, so BPF goes on until the kernel says that it has skipped a program.
    enough = ('grep -qs "^recursion_misses:.[1-9]" /proc/$PPID/fdinfo/*'
              if recorder.name == "bpf" else "true")
    job = f"until {reads} wait; rounds=$((rounds + 1)); {enough}; do :; done; echo rounds $rounds"
    recording = recorder.record(
        "sh job", null_disk("irqmode=2 completion_nsec=300000") + scsi_disk("delay=0") +
        f"echo '{job}' > job", events="ioscheduler.elv_completed_request")
    recorded = recording.db.one("SELECT count(*) FROM ioscheduler_elv_completed_request")
    skipped = recording.db.one("SELECT total(count) FROM losses WHERE reason = 'skipped'")
    assert recorded + skipped == 6000 * recording.told["rounds"]
    # The tapset runs with interrupts off. BPF does not, and the kernel skips the inner program.
    # Under PREEMPT_RT, the program that was skipped has a fallback copy.
    assert (skipped > 0) == (recorder.name == "bpf") or recorder.machine.series == "rt"
