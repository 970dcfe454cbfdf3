"""Waits that do not end, waits for another task, and time outside syscalls."""

import re

import pytest

from support.devices import ext4, in_background, mapped, slow_disk
from support.paths import WORKLOAD
from support.recorders import until_recording, workload

HANGS = """
hung() { until grep -qs submit_bio_wait /proc/$(pgrep -x $1)/stack; do sleep 0.1; done; }
"""


def volume(name):
    """A device-mapper device on the disk, linked as ./NAME.dev, and a reader named NAME."""
    return mapped(f"vg-{name}", "0 100000 linear $below 0") + f"""
        later dmsetup resume --noudevsync vg-{name}
        mv disk {name}.dev; ln -s /dev/$disk disk; ln -s {WORKLOAD} {name}
    """


def suspend(name):
    return f"dmsetup suspend --noudevsync vg-{name}"


def resume(name):
    return f"dmsetup resume --noudevsync vg-{name}"


def read_of(name):
    return f"./{name} reads {name}.dev 1 4096"


@pytest.mark.extended("tapset")
def test_operations_that_do_not_end(recorder):
    """Five readers, each in another plight. `below` is under a loop device that never answers."""
    recording = recorder.capture(
        slow_disk(1) + "".join(map(volume, ("before", "resumed", "during", "paused", "below"))) +
        HANGS + f"""
        modprobe -a loop dm_zero
        loop=$(losetup --show --direct-io=on -f below.dev); later losetup -d $loop
        for name in before resumed below; do dmsetup suspend --noudevsync vg-$name; done
        mkfifo go
        (   {read_of('before')} > /dev/null & {read_of('resumed')} > /dev/null &
            (until [ -e go.now ]; do sleep 0.1; done) &
            read < go
            {read_of('during')} > /dev/null & {read_of('paused')} &
            ./below reads disk 1 4096 > /dev/null; ./below reads $loop 1 4096 > /dev/null &
            wait) & job=$!
        later "touch $PWD/go.now; dmsetup resume --noudevsync vg-{{before,during,below}}; wait $job"
        hung before; hung resumed
        {recorder.command_line(pid='$job', events='default')} & recorder=$!
        {until_recording()}; touch go.now
        dmsetup create --noudevsync vg-new --table '0 8 zero'; dmsetup remove --noudevsync vg-new
        {suspend('during')}; {suspend('paused')}; echo > go
        hung during; hung paused; until [ $(cut -c1-8 /sys/block/${{loop#/dev/}}/inflight) = 1 ]
        do sleep 0.1; done; sleep 1.2
        {resume('resumed')}; {resume('paused')}; while pgrep -x 'resumed|paused'; do sleep 0.1; done
        kill -INT $recorder; wait $recorder""")
    assert recording.whole.column("SELECT comm FROM block_suspend") == ["dmsetup"] * 3
    report = recording.converter.report(*recording.files)
    stuck = {row["comm"]: row for row in report["stuck"] if row["name"] == "pread64"}
    assert {name: (row["began_before"], row["unfinished"], row["cause"], row["resource"],
                   row["culprit"]) for name, row in stuck.items()} == {
        "before": (True, True, "lock", "suspended device vg-before", None),
        "resumed": (True, False, "lock", "suspended device vg-resumed", None),
        "during": (False, True, "lock", "suspended device vg-during", "dmsetup"),
        "below": (False, True, "device", "loop0", None)}
    for row in stuck.values():
        assert row["age_ns"] >= 1.2e9 and "submit_bio_wait" in row["kernel_stack"]
        assert re.fullmatch(r"/dev/(dm-\d|loop0)", row["path"])
    assert report["findings"][0].startswith("Stuck for at least")
    paused = recording.converter.report("--comm", "paused", *recording.files)["verdict"]
    assert (paused["resource"], paused["culprit"]) == ("suspended device vg-paused", "dmsetup")
    assert 1.2e9 <= paused["ns"] <= recording.told["ns"]


def test_a_hang_sets_off_a_dump_and_so_does_its_end(bpf):
    """A storm in between leaves the second dump with far less than the read."""
    options = "--flight 512K --trigger-slower 2s --dump-interval 0"
    recording = bpf.record("bash job", slow_disk(1) + volume("data") + f"""
        cat /bin/bash /bin/sleep /sbin/dmsetup {WORKLOAD} > /dev/null; {suspend('data')}
        cat > job <<'END'
        {read_of('data')} &
        until [ -e trace.0001.lket ]; do sleep 0.1; done
        {workload('storm', 30_000, 1)} > /dev/null; {resume('data')}; wait
        until [ -e trace.0002.lket ]; do sleep 0.1; done
END""", output="trace.lket", events="default", options=options)
    during, after = (recording.converter.report(path) for path in recording.files[:2])
    (hang,) = during["stuck"]
    assert (hang["name"], hang["unfinished"], hang["resource"]) == \
        ("pread64", True, "suspended device vg-data")
    assert hang["age_ns"] >= 2e9 and "submit_bio_wait" in hang["kernel_stack"]
    assert re.fullmatch(r"This dump was set off by pread64 of /dev/dm-0 by data\[\d+\], which had "
                        r"not ended after .*", during["findings"][-1])
    read = after["slowest"][0]
    assert (read["path"], read["began_before"], after["trigger"]["name"]) == \
        ("/dev/dm-0", True, "pread64")
    assert max(hang["age_ns"], after["end_ts"] - read["ts"] - 10**10) < read["dur"] <= \
        recording.told["ns"] and read["ts"] == hang["ts"] < after["start_ts"]


@pytest.mark.extended("tapset")
def test_waits_for_another_task_and_idle_threads(recorder):
    jobs = [("file-lock", "mnt/log", 6, "flock"), ("file-lock", "mnt/log", 6, "fcntl"),
            ("mutex", "disk", 6), ("client-and-server", "disk", 8),
            ("reads-beside-idlers", "disk", 30)]
    recording = recorder.record(f"sh -c '{'; '.join(workload(*job) for job in jobs)}'",
                                slow_disk(30, "memory_backed=1") + ext4() + "touch mnt/log; sync",
                                events="default")
    assert recording.whole

    def told(name):
        return list(map(int, re.findall(rf"(?m)^{name} (\d+)", recording.result.stdout)))

    expected = [("lock", "file lock on .*/mnt/log")] * 2 + \
        [("lock", "futex"), ("peer", "socket:.*")]
    for (cause, resource), tid, waited in zip(expected, told("victim"), told("waited"),
                                              strict=True):
        report = recording.converter.report("--tid", tid, *recording.files)
        verdict = report["verdict"]
        assert (verdict["cause"], verdict["culprit"], verdict["root_resource"]) == \
            (cause, "holder", "nullb0")
        assert re.fullmatch(resource, verdict["resource"])
        # Its clock also runs while it is on a CPU or waits for one, which is this machine's doing.
        on_cpu = report["threads"]["running_ns"] + sum(
            part["ns"] for part in report["causes"] if part["cause"] in ("runqueue", "interrupt"))
        assert 0.9 * waited - on_cpu <= verdict["ns"] <= 1.1 * waited + on_cpu
        print(f"{resource}: the report's total is {report['total_ns'] / waited:.3f} of its own")
    idlers = recording.converter.report("--pid", told("pid")[-1], *recording.files)
    waits = {part["cause"]: part["ns"] for part in idlers["causes"]
             if part["cause"] not in ("running", "runqueue", "interrupt")}
    assert max(waits, key=waits.get) == "device" and waits["device"] >= 30 * 24e6
    assert idlers["threads"]["idle_ns"] >= 7 * 30 * 30e6


@pytest.mark.extended("bpf")
@pytest.mark.integration
def test_a_thread_that_makes_no_calls_is_accounted_for(recorder):
    recording = recorder.record("sh job", slow_disk(1) + f"""
        mkdir /sys/fs/cgroup/db.service; later rmdir /sys/fs/cgroup/db.service
        echo 'echo $$ > /sys/fs/cgroup/db.service/cgroup.procs
              exec taskset -c 1 {workload('compute', 1000)}' > job
        """ + in_background(f"taskset -c 1 chrt -f 50 {workload('spin')}"), events="default")
    tid = recording.told["victim"]
    culprit, cgroup, ns = recording.whole.one("""
        SELECT culprit, cgroup, sum(ns) FROM operations JOIN causes ON operation_id = id
        WHERE tid = ? AND kind = 'stall' GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 1""", tid)
    assert (culprit, cgroup) == ("hog", "/db.service") and ns >= 0.5e9
    assert recording.db.one("SELECT unit FROM tasks WHERE tid = ?", tid) == "db.service"
    first, last = recording.db.one("SELECT min(ts), max(ts) FROM tskdispatch_ctxswitch WHERE ? IN "
                                   "(prev_tid, next_tid)", tid)
    threads = recording.converter.report("--tid", tid, "--from", first, *recording.files)["threads"]
    assert sum(threads.values()) == pytest.approx(last - first, abs=1) and not threads["unknown_ns"]
