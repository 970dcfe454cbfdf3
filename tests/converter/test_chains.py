"""Waits for another task, and how they are told from having nothing to do."""

import pytest

from support.scenes import (FLOCK, FUTEX, HARDIRQ, NANOSLEEP, POLL, PREAD, PWRITE, READ, SLEEPING,
                            UNINTERRUPTIBLE, WAIT4, Scene)

WAITER = 30
FUTEX_WAIT_BITSET, PRIVATE = 9, 128
CONDITION = (FUTEX_WAIT_BITSET | PRIVATE, 0)
SOCKET = 12


def shares(b2a, scene, tid=WAITER, least=5000):
    return b2a.database(scene).rows("""
        SELECT cause, ns, resource, culprit, root_cause, root_resource, root_culprit FROM causes
        JOIN operations ON id = operation_id WHERE tid = ? AND ns > ?""", tid, least)


def reader(reads=1):
    """Task 10 runs from 900, and reads. Returns the scene, and when it is done."""
    scene, at = Scene(), 2000
    scene.switch(900, 0, 10)
    for _ in range(reads):
        at = scene.read(at, device=50_000) + 10
    return scene, at


def wait_for_reader(scene, until, call, tid=WAITER, pid=None, futex=None, state=SLEEPING,
                    by=10, since=1000, file=None, **stacks):
    scene.task(tid, "waiter", pid=pid)
    if futex:
        scene.futex(since - 1, tid, *futex)
    scene.sleep(since, until, tid, state, cpu=tid, by=by, waker_cpu=0 if by == 10 else by, **stacks)
    scene.call(call, since - 50, until + 40, tid=tid, cpu=tid, file=file)


def test_a_file_lock(b2a):
    scene, end = reader()
    scene.join(10, "/system.slice/db.service")
    wait_for_reader(scene, end, FLOCK, file=scene.file(5, "/data/log", scene.disk),
                    slept_in="locks_lock_inode_wait")
    assert shares(b2a, scene) == \
        [("lock", 50_000, "file lock on /data/log", "db", "device", "sda", "db")]
    assert b2a.database(scene).one("SELECT blame, culprit_pid, culprit_cgroup FROM causes WHERE "
                                   "cause = 'lock' AND root_cause = 'device'") == \
        ("a lock on /data/log, held by db[10], which waited for sda", 10,
         "/system.slice/db.service")
    assert b2a.run("-F", "latency", "--comm", "waiter", scene).startswith(
        "waiter took 52.3 us. For 51.3 us (98%) it waited for a lock on /data/log, held by db, "
        "which waited for the device sda (in pread64 of /data).\n")


@pytest.mark.parametrize("slept_in, woken_by, resource", [
    ("ext4_buffered_write_iter vfs_write", "wake_up_q rwsem_wake up_write", "inode lock on /data"),
    ("__vm_munmap", "wake_up_q rwsem_wake up_write", "address space"),
    ("__fdget_pos", "wake_up_q __mutex_unlock_slowpath", "kernel lock in __fdget_pos")])
def test_another_tasks_io_is_not_the_victims_own(b2a, slept_in, woken_by, resource):
    scene, end = reader()
    wait_for_reader(scene, end, PWRITE, state=UNINTERRUPTIBLE, file=scene.data, slept_in=slept_in,
                    woken_by=woken_by)
    assert shares(b2a, scene) == [("lock", 50_000, resource, "db", "device", "sda", "db")]


@pytest.mark.parametrize("call, state, slept_in, resource", [
    (READ, SLEEPING, "unix_stream_read_generic", "socket:[7]"),
    (POLL, SLEEPING, "do_sys_poll", None),
    (PREAD, SLEEPING, "request_wait_answer", "FUSE"), (PREAD, UNINTERRUPTIBLE, "flush_work", None)])
def test_a_peer(b2a, call, state, slept_in, resource):
    scene, end = reader()
    file = scene.file(7, "socket:[7]", kind=SOCKET) if call == READ else None
    wait_for_reader(scene, end, call, state=state, file=file, slept_in=slept_in)
    assert shares(b2a, scene) == \
        [("peer", 50_000, resource or slept_in, "db", "device", "sda", "db")]


def test_a_chain_of_three_names_its_end(b2a):
    scene, end = reader()
    wait_for_reader(scene, end, FLOCK, tid=31, file=scene.data)
    wait_for_reader(scene, end + 100, READ, by=31, since=1200)
    assert shares(b2a, scene) == [("peer", 50_000, None, "waiter", "device", "sda", "db")]
    assert ("waiter[31], which in the end waited for db[10], which waited for sda",) in \
        b2a.database(scene).rows("SELECT blame FROM causes")


def test_a_lock_that_changes_hands_is_blamed_on_who_had_it(b2a):
    scene, end = reader()
    wait_for_reader(scene, end, FLOCK, tid=31, file=scene.data)
    wait_for_reader(scene, end + 100, FLOCK, by=31, since=1200, file=scene.data)
    assert shares(b2a, scene) == \
        [("lock", 50_000, "file lock on /data", "db", "device", "sda", "db")]


@pytest.mark.parametrize("holder, cause", [(10, "lock"), (0, "sleep")])
def test_a_siblings_first_wait_is_for_work_unless_a_holder_is_named(b2a, holder, cause):
    scene, end = reader()
    scene.mutex(999, WAITER, 7, holder)
    wait_for_reader(scene, end, FUTEX, pid=10)
    assert shares(b2a, scene)[0][0] == cause


@pytest.mark.parametrize("pid, cause", [(5, "lock"), (10, "sleep")])
def test_a_thread_that_has_asked_its_sibling_is_held_up_unless_by_the_main_one(b2a, pid, cause):
    scene = Scene()
    scene.task(10, "db", pid=pid)
    scene.sleep(100, 800, 10, SLEEPING, by=WAITER, waker_cpu=WAITER)
    wait_for_reader(scene, scene.read(2000, device=50_000), FUTEX, pid=pid, futex=CONDITION)
    assert shares(b2a, scene)[0][0] == cause


@pytest.mark.parametrize("reads", [1, 40])
def test_idle_threads_do_not_take_the_headline(b2a, reads):
    scene, end = reader(reads)
    for tid, call in enumerate([FUTEX] * 5 + [POLL, READ, NANOSLEEP], start=WAITER):
        wait_for_reader(scene, end + tid, call, tid, pid=10,
                        futex=CONDITION if call == FUTEX else None)
    report = b2a.report(scene)
    assert report["verdict"]["cause"] == "device" and report["total_ns"] < reads * 50_250 + 100
    assert report["threads"]["idle_ns"] == sum(end + tid - 1000 for tid in range(30, 38))


@pytest.mark.parametrize("call, woken_by", [(WAIT4, ""), (POLL, "signal_wake_up_state")])
def test_a_parent_and_a_signalled_process_were_idle(b2a, call, woken_by):
    scene, end = reader()
    wait_for_reader(scene, end, call, woken_by=woken_by)
    assert [row[0] for row in shares(b2a, scene)] == ["sleep"]
    assert b2a.report("--tid", WAITER, scene)["threads"]["waiting_ns"] == 1


def test_a_server_is_idle_while_its_client_thinks(b2a):
    scene, end = reader()
    scene.sleep(end, end + 900_000, state=SLEEPING)
    wait_for_reader(scene, end + 900_100, READ)
    assert b2a.database(scene).rows("SELECT cause, is_idle, ns FROM causes JOIN operations ON "
                                    "id = operation_id WHERE tid = 30 AND ns > 5000") == \
        [("sleep", 1, 900_000), ("peer", 0, 50_000)]


def test_an_event_loop_behind_a_cpu_hog_is_not_idle(b2a):
    scene = Scene()
    for start, holder in ((1000, 0), (200_000, 20)):
        scene.switch(start + 10, 10, holder, SLEEPING)
        scene.event("tskdispatch.wakeup", start + 50_000, tid=holder, context=HARDIRQ,
                    target_tid=10)
        scene.switch(start + 80_000, holder, 10)
        scene.call(POLL, start, start + 80_010)
    verdict = b2a.report(scene)["verdict"]
    assert (verdict["cause"], verdict["culprit"], verdict["ns"]) == ("runqueue", "backup", 30_000)


@pytest.mark.parametrize("reads, first", [(1000, 0), (1000, 333), (9000, 0), (9000, 1111)])
def test_a_long_wait_keeps_its_root(b2a, reads, first):
    scene, end = reader(reads)
    wait_for_reader(scene, end, FLOCK, since=1995 + first * 50_260)
    roots = {row[4]: row[1] for row in shares(b2a, scene, least=0)}
    assert roots["device"] == (reads - first) * 50_000 and "unknown" not in roots


@pytest.mark.parametrize("first", [0, 100, 199])
def test_a_part_of_a_long_wait_has_exactly_its_own_roots(b2a, first):
    scene, end = reader(200)
    wait_for_reader(scene, end, FLOCK, tid=31, since=2000, file=scene.data)
    wait_for_reader(scene, end + 100, FLOCK, by=31, since=2000 + first * 50_260, file=scene.data)
    assert shares(b2a, scene, least=40_000)[0] == \
        ("lock", (200 - first) * 50_000, "file lock on /data", "db", "device", "sda", "db")
