"""Memory, quotas and interrupts. Task 10 is in /db/app, and task 20 is a bystander elsewhere."""

import pytest

from support.scenes import (HARDIRQ, KTHREADD, PREAD, PWRITE, SLEEPING, SOFTIRQ, Scene, waits_of)
from support.writer import START

DIRECT, COMPACTION, AT_MAX, OVER_HIGH = 0, 2, 3, 4
HARD, SOFT, STEAL = 0, 1, 2
WITH_ROOT = "cause resource culprit root_resource"
DB = 7
MS = 1_000_000


def in_cgroups():
    scene = Scene()
    scene.cgroup(DB, "/db")
    scene.join(10, "/db/app")
    scene.join(20, "/db-other")
    scene.call(PREAD, 1, 2)
    return scene


def reclaims(scene, since, until, kind, tid=10, cpu=0):
    limit = {"cgroup": DB, "limit_bytes": 8 << 20} if kind >= AT_MAX else {}
    scene.event("memory.reclaim", since, tid=tid, cpu=cpu, kind=kind, **limit)
    scene.event("memory.reclaim_end", until, tid=tid, cpu=cpu)


@pytest.mark.parametrize("kind, resource, advice", [
    (DIRECT, "direct reclaim", "/proc/pressure/memory"),
    (COMPACTION, "compaction", "transparent_hugepage/defrag"),
    (AT_MAX, "reclaim, memory.max of /db", "/sys/fs/cgroup/db/memory.max, which is 8M.")])
def test_reclaim_is_not_running_and_its_sleeps_are_its_own(b2a, kind, resource, advice):
    scene = in_cgroups()
    reclaims(scene, 2000, 8000, kind)
    scene.io(1, 10, 3000, 3000, 5000)
    scene.sleep(3000, 5000, iowait=1)
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene, keys=WITH_ROOT) == [("memory", resource, None, resource, 4000),
                                                    ("memory", resource, None, "sda", 2000)]
    assert advice in b2a.report(scene)["next"]


def test_a_wait_for_a_cpu_during_reclaim_is_part_of_it(b2a):
    scene = in_cgroups()
    reclaims(scene, 2000, 8000, AT_MAX)
    scene.switch(3000, 10, 20)
    scene.switch(7000, 20, 10)
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene, keys="cause root_cause root_culprit") == \
        [("memory", "runqueue", "backup", 4000), ("memory", "memory", None, 2000)]
    assert b2a.report(scene)["verdict"]["root_cause"] == "runqueue"


def test_a_small_part_of_reclaim_is_not_its_root(b2a):
    scene = in_cgroups()
    reclaims(scene, 2000, 8000, AT_MAX)
    scene.switch(3000, 10, 20)
    scene.switch(3500, 20, 10)
    scene.call(PWRITE, 1000, 9000)
    assert b2a.report(scene)["verdict"]["root_cause"] == "memory"


def test_memory_high_is_one_stall_after_the_call(b2a):
    scene = in_cgroups()
    scene.call(PREAD, 500, 1000)
    reclaims(scene, 1100, 2000, OVER_HIGH)
    scene.sleep(2100, 9000, slept_in="mem_cgroup_handle_over_high syscall_exit_to_user_mode")
    scene.call(PREAD, 9500, 9600)
    assert waits_of(b2a, scene) == [("memory", "memory.high of /db", None, 7800)]
    assert b2a.database(scene).rows("SELECT name, dur FROM operations WHERE kind = 'stall'") == \
        [("return from a call", 7900)]
    assert b2a.run("-F", "latency", scene).split("\n")[1] == \
        "Next: Look at /sys/fs/cgroup/db/memory.high, which is 8M."


def test_a_holder_that_is_short_of_memory_ends_the_chain_there(b2a):
    scene = in_cgroups()
    reclaims(scene, 500, 8050, AT_MAX, tid=20, cpu=1)
    scene.io(1, 20, 600, 600, 8000, cpu=1)
    scene.sleep(600, 8000, 20, iowait=1, cpu=1)
    scene.sleep(1100, 8100, by=20, waker_cpu=1, woken_by="rwsem_wake")
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene, keys="cause culprit root_cause")[0] == \
        ("lock", "backup", "memory", 6950)
    assert "memory.max" in b2a.report(scene)["next"]


@pytest.mark.parametrize("evictor, resource, culprit", [
    (20, "reading again, memory.max of /db", "backup"),
    (10, "reading again, memory.max of /db", None),
    (30, "reading again", None), (0, "reading again, memory.max of /db", None)])
def test_reading_again_what_was_evicted(b2a, evictor, resource, culprit):
    scene = in_cgroups()
    scene.task(30, "kswapd0", ppid=KTHREADD)
    for tid in (10, 20):
        reclaims(scene, 100, 100, AT_MAX, tid, cpu=tid // 20)
    scene.event("memory.refault", 1099, bio=1, evictor_tid=evictor)
    scene.read(1000, runqueue=0)
    scene.read(5000, device=500, runqueue=0)
    assert waits_of(b2a, scene, keys=WITH_ROOT) == [("memory", resource, culprit, "sda", 1000),
                                                    ("device", "sda", None, "sda", 500)]


@pytest.mark.parametrize("sleeps", [True, False], ids=["from a disk", "from memory"])
def test_swap(b2a, sleeps):
    scene = in_cgroups()
    scene.event("pagefault", 1000)
    if sleeps:
        scene.io(1, 10, 1000, 1000, 5000)
        scene.sleep(1000, 5000, iowait=1, slept_in="folio_wait_bit_common do_swap_page")
    scene.event("pagefault_end", 5000, major=1)
    assert waits_of(b2a, scene, keys=WITH_ROOT) == \
        [("memory", "swap-in", None, "sda" if sleeps else "swap-in", 4000)]


def throttled(scene, ts, until, tid=10, cpu=0):
    scene.event("quota.throttle", ts, tid=tid, cpu=cpu, task_tid=tid, cgroup=DB, quota_us=20000,
                period_us=100000, until=START + until)


def test_the_quota_of_an_ancestor_and_then_the_cpu(b2a):
    scene = in_cgroups()
    throttled(scene, MS, 80 * MS)
    scene.switch(MS, 10, 20)
    scene.switch(83 * MS, 20, 10)
    assert waits_of(b2a, scene) == [("quota", "/db", None, 79 * MS),
                                    ("runqueue", "CPU 0", "backup", 3 * MS)]
    assert b2a.report(scene)["next"] == \
        'Look at /sys/fs/cgroup/db/cpu.max, which is "20000 100000".'


def test_a_quota_of_version_1_has_its_own_files(b2a):
    scene = Scene()
    scene.call(PREAD, 1, 2)
    scene.event("quota.throttle", MS, task_tid=10, cgroup=scene.cgroup(3 << 56 | DB, "/db"),
                quota_us=20000, period_us=100000, until=START + 80 * MS)
    scene.switch(MS, 10, 20)
    scene.switch(80 * MS, 20, 10)
    assert b2a.report(scene)["next"] == ("Look at /sys/fs/cgroup/cpu/db/cpu.cfs_quota_us and "
                                         'cpu.cfs_period_us, which are "20000 100000".')


@pytest.mark.parametrize("cgroup, runs_at, expected", [
    ("/db/app", 80, [("quota", "/db", None, 70 * MS)]),
    ("/db/app", 15, [("runqueue", "CPU 0", "backup", 5 * MS)]),
    ("/db-other", 80, [("runqueue", "CPU 0", "backup", 70 * MS)])])
def test_a_thread_that_wakes_while_a_cgroup_is_throttled(b2a, cgroup, runs_at, expected):
    scene = Scene()
    scene.task(11, "spinner")
    scene.cgroup(DB, "/db")
    scene.join(10, cgroup)
    throttled(scene, MS, 80 * MS, 11, cpu=1)
    scene.switch(2000, 10, 20, SLEEPING)
    scene.wake(10 * MS, 10)
    scene.switch(runs_at * MS, 20, 10)
    scene.call(7, 1000, 90 * MS)
    assert waits_of(b2a, scene) == expected


def interrupt(scene, ts, ns, kind=SOFT, number=3):
    scene.event("interrupt.time", ts, context=SOFTIRQ if kind == SOFT else HARDIRQ, kind=kind,
                number=number, ns=ns)


@pytest.mark.parametrize("kind, number, resource", [
    (HARD, 24, "hard interrupts, IRQ 24"), (HARD, None, "hard interrupts, the timer"),
    (SOFT, 3, "soft interrupts, NET_RX"), (SOFT, 99, "soft interrupts"),
    (STEAL, None, "steal time")])
def test_interrupts_are_not_running(b2a, kind, number, resource):
    scene = Scene()
    interrupt(scene, 8000, 5000, kind, number)
    scene.call(PREAD, 1000, 9000, file=scene.data)
    assert waits_of(b2a, scene) == [("interrupt", resource, None, 5000)]
    assert b2a.report(scene)["threads"]["waiting_ns"] == 5000


def test_no_two_blames_are_taken_for_one(b2a):
    """On a large machine, causes of every kind come with numbers that differ in a few bits."""
    scene, expected = Scene(), []
    for number in range(1, 1024):
        for kind in HARD, SOFT:
            start = 10_000 * (2 * number + kind)
            interrupt(scene, start + 8000, 5000, kind, number)
            scene.call(PREAD, start + 1000, start + 9000, file=scene.data)
            expected.append(f"hard interrupts, IRQ {number}" if kind == HARD else "soft")
    assert [name[:4] if name.startswith("soft") else name for name in b2a.database(scene).column(
        "SELECT resource FROM causes WHERE cause = 'interrupt' ORDER BY operation_id")] == expected


def test_interrupts_that_follow_closely_are_one_stall(b2a):
    scene = in_cgroups()
    for ts in (2 * MS, 4 * MS, 6 * MS, 50 * MS):
        interrupt(scene, ts, MS)
    scene.last_until(3000 * MS)
    assert b2a.database(scene).rows(
        "SELECT dur, unfinished FROM operations WHERE kind = 'stall'") == [(5 * MS, 0), (MS, 0)]
    assert b2a.report(scene)["stuck"] == []


def test_a_sum_of_interrupts_does_not_reach_into_an_earlier_call(b2a):
    scene = Scene()
    scene.call(PREAD, 1000, 5000, file=scene.data)
    interrupt(scene, 6000, 3000)
    assert waits_of(b2a, scene) == [("interrupt", "soft interrupts, NET_RX", None, 1000)]


def test_ksoftirqd_is_no_culprit(b2a):
    scene = in_cgroups()
    scene.task(30, "ksoftirqd/0", ppid=KTHREADD)
    scene.switch(1000, 10, 30)
    scene.switch(5000, 30, 10, SLEEPING)
    assert waits_of(b2a, scene) == [("interrupt", "soft interrupts, in ksoftirqd", None, 4000)]


def test_the_report_says_what_it_cannot_see(b2a):
    caveats = " ".join(b2a.report(in_cgroups())["caveats"])
    assert all(f"Not recorded: {name}" in caveats
               for name in ("lock.wait", "memory.reclaim", "quota.throttle", "interrupt.time"))
