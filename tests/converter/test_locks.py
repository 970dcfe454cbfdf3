"""Locks whose holders the events name. Task 10 waits, and 20 is a bystander unless it holds."""

import pytest

from support.scenes import (FLOCK, FUTEX, KTHREADD, PREAD, PWRITE, SLEEPING, UNINTERRUPTIBLE, Scene,
                            waits_of)

MUTEX, READ, WRITE, PERCPU, FILE_LOCK, LEASE = 0, 1, 2, 5, 6, 9
INODE, ADDRESS_SPACE, FILE_SYSTEM = 1, 2, 3
MKDIR = 83
WITH_ROOT = "resource culprit root_cause root_resource"
END = 3 * 10**9


def scene_with(*names, pid=None):
    """Tasks 11 and up have these names, and a CPU each."""
    scene = Scene()
    for tid, name in enumerate(names, start=11):
        scene.task(tid, name, pid=pid)
    return scene


def asks(scene, ts, tid=10, **fields):
    scene.event("lock.wait", ts, tid=tid, cpu=tid - 10, task_tid=tid, **{"lock_id": 1} | fields)


def reads(scene, tid, since, until):
    scene.io(tid, tid, since, since, until, cpu=tid - 10)
    scene.sleep(since, until, tid, iowait=1, cpu=tid - 10)


@pytest.mark.parametrize("fields, resource", [
    ({"kind": MUTEX}, "kernel lock in ext4_sync_fs"),
    ({"kind": WRITE, "guards": INODE, "file": 99}, "inode lock on /data"),
    ({"kind": READ, "guards": ADDRESS_SPACE}, "address space")])
def test_a_lock_is_named_for_what_it_guards(b2a, fields, resource):
    scene = scene_with("holder")
    reads(scene, 11, 500, 8000)
    asks(scene, 1050, holder_tid=11, **fields)
    scene.sleep(1100, 8100, by=11, waker_cpu=1, slept_in="ext4_sync_fs", woken_by="rwsem_wake")
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene, keys=WITH_ROOT)[:2] == [
        (resource, "holder", "device", "sda", 6900), (resource, "holder", "running", None, 100)]


def test_a_folder_is_named_by_the_path_of_the_call(b2a):
    scene = scene_with("holder")
    asks(scene, 1050, kind=WRITE, guards=INODE, file=scene.file(5, None, kind=4), holder_tid=11)
    scene.sleep(1100, 8100, by=11, waker_cpu=1)
    scene.call(MKDIR, 1000, 9000, path="/spool/new")
    assert waits_of(b2a, scene)[0] == \
        ("lock", "inode lock on a folder of /spool/new", "holder", 7000)


def test_each_holder_has_its_own_time(b2a):
    scene = scene_with("first", "second")
    for tid in (12, 10):
        asks(scene, 1050, tid, holder_tid=11)
    scene.sleep(1100, 7000, 12, cpu=2, by=11, waker_cpu=1, woken_by="mutex_unlock")
    scene.event("lock.end", 7010, tid=12, cpu=2, lock_id=1)
    scene.sleep(1100, 9000, by=12, waker_cpu=2, woken_by="mutex_unlock")
    scene.call(PWRITE, 1000, 9100)
    assert waits_of(b2a, scene, keys="cause culprit")[:2] == \
        [("lock", "first", 5900), ("lock", "second", 2000)]


def test_whoever_merely_wakes_a_waiter_is_no_holder(b2a):
    """A request that gives up wakes those that were queued behind it."""
    scene = scene_with("holder")
    asks(scene, 1050, kind=FILE_LOCK, guards=INODE, file=99, holder_tid=11)
    scene.sleep(1100, 8100, state=SLEEPING, by=20, waker_cpu=3)
    scene.call(FLOCK, 1000, 9000)
    assert waits_of(b2a, scene)[0] == ("lock", "file lock on /data", "holder", 7000)


def test_a_wait_that_times_out_has_its_holder(b2a):
    scene = scene_with("holder")
    asks(scene, 1050, kind=LEASE, guards=INODE, file=99, holder_tid=11)
    scene.sleep(1100, 8100, state=SLEEPING)
    scene.call(FLOCK, 1000, 9000)
    assert waits_of(b2a, scene) == [("lock", "lease on /data", "holder", 7000)]


def test_of_readers_the_one_that_lets_go_last_is_the_holder(b2a):
    scene = scene_with("slow", "quick")
    asks(scene, 1050, kind=WRITE, guards=ADDRESS_SPACE, holder_tid=12, shared=1)
    scene.sleep(1100, 8100, by=11, waker_cpu=1, woken_by="rwsem_wake")
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene)[0] == ("lock", "address space", "slow", 7000)


def test_a_sleep_after_the_lock_was_taken_is_not_for_it(b2a):
    scene = scene_with("holder")
    asks(scene, 1020, holder_tid=11)
    scene.event("lock.end", 1050, lock_id=1)
    scene.sleep(1100, 8100, slept_in="msleep")
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene) == [("sleep", "msleep", None, 7000)]


def hangs(scene, tid, call=PWRITE, state=UNINTERRUPTIBLE, **fields):
    scene.enter(1000, call, tid, cpu=tid - 10)
    if fields:
        asks(scene, 1050, tid, **fields)
    scene.switch(1100, tid, 0, state, cpu=tid - 10)


def stuck(b2a, scene, keys="resource culprit"):
    scene.last_until(END)
    return {row["tid"]: tuple(map(row.get, keys.split())) for row in b2a.report(scene)["stuck"]}


def test_a_chain_that_has_not_ended_is_followed_to_its_end(b2a):
    scene = scene_with("middle", "last")
    hangs(scene, 10, holder_tid=11)
    hangs(scene, 11, holder_tid=12, lock_id=2)
    scene.enter(500, PREAD, 12, cpu=2)
    scene.io(1, 12, 600, 600, None, cpu=2)
    scene.switch(600, 12, 0, UNINTERRUPTIBLE, iowait=1, cpu=2)
    assert stuck(b2a, scene, "culprit root_cause root_resource root_culprit")[10] == \
        ("middle", "device", "sda", "last")


def test_a_cycle_is_a_deadlock_and_a_thread_behind_it_is_not_in_it(b2a):
    scene = scene_with("second", "behind")
    hangs(scene, 10, holder_tid=11)
    hangs(scene, 11, FLOCK, SLEEPING, kind=FILE_LOCK, file=99, holder_tid=10, lock_id=2)
    hangs(scene, 12, holder_tid=10, lock_id=3)
    assert stuck(b2a, scene, "resource culprit root_resource") == {
        10: ("kernel lock, in a deadlock", "second", "kernel lock, in a deadlock"),
        11: ("file lock on /data, in a deadlock", "db", "file lock on /data, in a deadlock"),
        12: ("kernel lock", "db", "kernel lock, in a deadlock")}
    assert "held by second[11] in a deadlock" in b2a.run("-F", "latency", scene)


def test_another_thread_of_the_process_could_end_a_cycle_of_file_locks(b2a):
    scene = scene_with("second")
    scene.task(12, "helper", pid=11)
    hangs(scene, 10, FLOCK, SLEEPING, kind=FILE_LOCK, holder_tid=11)
    hangs(scene, 11, FLOCK, SLEEPING, kind=FILE_LOCK, holder_tid=10, lock_id=2)
    assert stuck(b2a, scene) == {10: ("file lock", "second"), 11: ("file lock", "db")}


@pytest.mark.parametrize("shift", [0, 9], ids=["plain", "in a pid namespace"])
def test_a_deadlock_of_mutexes(b2a, shift):
    scene = scene_with("second", pid=10)
    for tid, other in ((10, 11), (11, 10)):
        scene.mutex(1050, tid, tid, other - shift, tid - shift)
        hangs(scene, tid, FUTEX, SLEEPING)
    assert stuck(b2a, scene) == {10: ("futex, in a deadlock", "second"),
                                 11: ("futex, in a deadlock", "db")}


@pytest.mark.parametrize("state, culprit", [(UNINTERRUPTIBLE, "reader"), (SLEEPING, None)])
def test_the_last_reader_is_named_only_if_it_is_blocked_too(b2a, state, culprit):
    scene = scene_with("reader")
    scene.switch(500, 11, 0, state, cpu=1)
    hangs(scene, 10, kind=WRITE, guards=ADDRESS_SPACE, holder_tid=11, shared=1)
    assert stuck(b2a, scene) == {10: ("address space", culprit)}


def test_a_file_system_that_stays_frozen(b2a):
    scene = Scene()
    hangs(scene, 10, kind=PERCPU, guards=FILE_SYSTEM, device=scene.disk)
    assert stuck(b2a, scene) == {10: ("frozen file system on sda", None)}


@pytest.mark.parametrize("syncer, culprit", [("md0_resync", "md0_resync"), ("md1_resync", None)])
def test_a_barrier_is_blamed_on_the_resync_of_that_array(b2a, syncer, culprit):
    scene = Scene()
    scene.task(30, syncer, ppid=KTHREADD)
    scene.io(5, 30, 500, 500, 8000, cpu=1)
    scene.bio("queue", 1050, 1, device=scene.device(9, 0, "md0", depth=0))
    scene.sleep(1100, 8100, slept_in="_wait_barrier raid1_write_request")
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene) == [("lock", "md barrier on md0", culprit, 7000)]


def test_a_users_event_keeps_the_name_of_a_later_built_in_one(b2a):
    scene = scene_with("holder")
    asks(scene, 100, holder_tid=11)
    scene.event("lock.end", 110, lock_id=1)
    scene.describe("lock.wait", "task_tid:UINT32 holder_tid:UINT32")
    scene.event("lock.wait", 1050, task_tid=10, holder_tid=11)
    scene.sleep(1100, 8100)
    scene.call(PWRITE, 1000, 9000)
    assert waits_of(b2a, scene) == [("sleep", None, None, 7000)]
    database = b2a.database(scene)
    assert [database.one(f"SELECT ts % 10000 FROM {table}")
            for table in ("lock_wait", "kernel_lock_wait")] == [1050, 100]
