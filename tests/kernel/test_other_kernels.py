"""What `lket record` does on kernels that lack something, forbid it, or preempt its programs."""

import re

import pytest

from guest import kernels
from guest.machine import Guest
from support import devices
from support.applications import build
from support.paths import LKET, WORKLOAD
from support.recorders import until_recording, workload


@pytest.mark.parametrize("mode", ["", "--light"])
def test_every_program_loads_with_every_option(every_bpf, mode):
    """A verifier passes over the code that an option leaves out."""
    program = build(every_bpf.machine, "allocate.c", "-O2")
    recording = every_bpf.capture(
        devices.scsi_disk() + "modprobe -a ext4 dm_mod nfs nfsd overlay btrfs\n" +
        every_bpf.command_line(command=f"{program} 1", options=(
            "--flight 1M --trigger-slower 10s --device $disk --cgroup / --syscall 'read*' --stacks "
            f"--uprobe {program}:much --tracepoint sched:sched_process_exec {mode}")))
    assert "not recording" not in recording.result.stderr


def without(name, command):
    """Runs it where the kernel's BTF has that name misspelt."""
    return f"""
        sed 's/\\x00{name}\\x00/\\x00{name[:-1]}?\\x00/' /sys/kernel/btf/vmlinux > btf
        unshare -m sh -c "mount --bind btf /sys/kernel/btf/vmlinux; {command}" """


@pytest.mark.parametrize("name, reason", [
    ("BPF_FUNC_loop", "too old: it lacks .* bpf_loop"),
    ("btf_trace_sched_switch", "built without CONFIG_BPF_EVENTS")], ids=["helper", "option"])
def test_a_missing_feature_is_named(bpf, name, reason):
    result = bpf.capture(without(name, f"{LKET} record -- true"), check=False).result
    assert result.returncode == 1
    assert re.fullmatch(f"lket: this kernel is {reason}; .*\n", result.stderr)


def test_an_unknown_request_flag_costs_only_that_flag(bpf):
    record = bpf.command_line(workload("reads", "disk", 3, 4096), events="ioscheduler")
    recording = bpf.capture(devices.null_disk() + without("__REQ_FUA", record))
    assert "not recording the request flag `fua`" in recording.result.stderr
    assert recording.whole.column("SELECT flags FROM ioscheduler_elv_next_request") == ["sync"] * 3


@pytest.mark.extended
def test_the_doctor_says_ok_only_if_every_default_program_loads(bpf):
    said = bpf.capture(f"{LKET} doctor\n" + without("bi_vcnt", f"{LKET} doctor") + "|| true")
    well, unwell = re.findall(r"(?s)BPF \(lket record\)(.*?=> .*?)\n", said.result.stdout)
    assert "  ok " in well and well.endswith("=> ready")
    assert "  ok " not in unwell and unwell.endswith("=> works only in part")
    assert "NO   the kernel refuses the program of block.queue" in unwell


def refusal(series, share, before=""):
    with Guest(series, share, cpus=1) as guest:
        result = guest.run(f"{before}\n{LKET} doctor; cd /run; {LKET} record -- true", check=False)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert result.stderr.removeprefix("lket: ") in result.stdout
    return result.stderr


@pytest.mark.extended
def test_lockdown_is_named(tmp_path):
    assert "lockdown (confidentiality)" in refusal(kernels.SERIES[0], tmp_path, """
        mount -t securityfs none /sys/kernel/security
        echo confidentiality > /sys/kernel/security/lockdown; umount /sys/kernel/security""")


@pytest.mark.extended
def test_an_old_kernel_is_told_what_it_lacks(tmp_path):
    assert re.search("too old: .*bpf_loop", refusal("5.10", tmp_path))


def test_a_pid_namespace_hides_tasks_and_says_so(bpf):
    recording = bpf.capture("unshare --pid --fork --mount-proc " +
                            bpf.command_line(events="process", options="--duration 0.1s"))
    assert "ran in a pid namespace" in recording.result.stderr
    assert "Some tasks cannot be seen" in \
        "".join(recording.converter.report(*recording.files)["caveats"])


def test_a_real_time_task_that_preempts_the_programs(bpf):
    """It wakes 500 times on the CPU of a task that does nothing but calls."""
    recording = bpf.capture(f"""
        {bpf.command_line(events="syscall", options="--syscall getppid,*sleep")} & recorder=$!
        {until_recording()}
        {devices.CLEAN_UP}{devices.in_background("taskset 2 dd if=/dev/zero of=/dev/null bs=1")}
        taskset 2 chrt -f 50 {workload('bursts', 500, 10)}
        kill -TERM $recorder; wait $recorder""")
    database = recording.db
    lost = database.one("SELECT coalesce(sum(count), 0) FROM losses")
    for table in ("syscall_entry", "syscall_return"):
        seen = database.one(f"SELECT count(*) FROM {table} WHERE name = 'getppid' AND pid = ?",
                            recording.told["pid"])
        assert 5000 - lost <= seen <= 5000 and seen >= 4900
    assert "--buffer" not in recording.result.stderr
    assert not lost or "no buffer helps" in recording.result.stderr


@pytest.mark.extended
def test_three_tasks_on_one_cpu_lose_no_call(bpf):
    """Two of them can be stopped in a program at once, which leaves a copy for the third."""
    calls = devices.in_background("taskset 2 dd if=/dev/zero of=/dev/null bs=1")
    recording = bpf.capture(f"""
        taskset -p 1 $BASHPID > /dev/null
        {bpf.command_line(events="syscall", options="--syscall getppid,*sleep")} & recorder=$!
        {until_recording()}
        {devices.CLEAN_UP}{calls}{calls}
        taskset 2 chrt -f 50 {workload('bursts', 2000, 3)}
        kill -TERM $recorder; wait $recorder""")
    for table in ("syscall_entry", "syscall_return"):
        assert recording.whole.one(f"SELECT count(*) FROM {table} WHERE name = 'getppid' "
                                   "AND pid = ?", recording.told["pid"]) == 6000


@pytest.mark.extended
def test_a_probe_that_is_preempted_by_itself(bpf):
    """Neither task may go on with the other's variables."""
    recording = bpf.record("taskset 2 sh job", events="none", before=f"""
        echo '{workload('bursts', 1, 10**9)} > /dev/null &
              chrt -f 50 {workload('bursts', 500, 10)}; kill $!' > job""",
                           options=f"--uprobe '{WORKLOAD}:getppid'")
    assert recording.whole.one("SELECT count(*) FROM getppid_entry WHERE pid = ?",
                               recording.told["pid"]) == 5000
