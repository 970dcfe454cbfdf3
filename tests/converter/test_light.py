"""Traces of lket record --light, which have a call only where it blocks."""

import pytest

from support.scenes import (DEAD, FLOCK, FSYNC, POLL, PREAD, READ, RUNNABLE, SLEEPING, SOFTIRQ,
                            UNINTERRUPTIBLE, Scene, waits_of)
from support.writer import START, X86_64

CLIENT, SERVER = 1, 2


class LightScene(Scene):
    def __init__(self):
        super().__init__()
        self.describe("syscall.blocked", "name:UINT16:syscall goes_on:UINT8 asked:UINT8 "
                      "file:UINT64:file", 2, 3)

    def need(self, name):
        if name not in ("syscall.entry", "syscall.return"):
            super().need(name)

    def blocks(self, ts, number, tid=10, **fields):
        self.event("syscall.blocked", ts, tid=tid, name=X86_64 | number, **fields)

    def leaves_cpu_for_disk(self, done, number=PREAD):
        """Task 10 blocks at 1000, and task 20 gets its CPU. Nothing wakes it yet."""
        self.io(1, 10, 900, 900, done)
        self.blocks(1000, number, file=self.data)
        self.switch(1000, 10, 20, UNINTERRUPTIBLE, iowait=1)

    def waits_for_disk(self, since, until, number=PREAD, **fields):
        self.io(1, 10, since - 10, since - 10, until)
        self.blocks(since, number, **{"file": self.data} | fields)
        self.sleep(since, until, iowait=1)


def operations(b2a, scene):
    return b2a.database(scene).rows(
        f"SELECT name, path, ts - {START}, dur, unfinished FROM operations WHERE tid = 10 "
        "ORDER BY ts")


def test_a_call_lasts_from_its_block_until_it_has_a_cpu_again(b2a):
    scene = LightScene()
    scene.leaves_cpu_for_disk(done=5000)
    scene.wake(5000, 10)
    scene.switch(5500, 20, 10)
    scene.last_until(9_000_000)
    assert operations(b2a, scene) == [("pread64", "/data", 1000, 4500, 0)]
    assert waits_of(b2a, scene) == [("device", "sda", None, 4000),
                                    ("runqueue", "CPU 0", "backup", 500)]


@pytest.mark.parametrize("goes_on, expected", [(1, [(1000, 6000)]),
                                               (0, [(1000, 1000), (4000, 3000)])])
def test_only_a_call_that_goes_on_takes_in_the_time_between(b2a, goes_on, expected):
    scene = LightScene()
    scene.waits_for_disk(1000, 2000, FSYNC)
    scene.waits_for_disk(4000, 7000, FSYNC, goes_on=goes_on)
    assert operations(b2a, scene) == [("fsync", "/data", *times, 0) for times in expected]
    assert waits_of(b2a, scene) == [("device", "sda", None, 4000)]


def test_an_interrupt_between_two_sleeps_counts_once(b2a):
    scene = LightScene()
    scene.waits_for_disk(1000, 2000, FSYNC)
    scene.event("interrupt.time", 3000, kind=0, ns=500)
    scene.waits_for_disk(4000, 7000, FSYNC, goes_on=1)
    assert operations(b2a, scene) == [("fsync", "/data", 1000, 6000, 0)]
    assert waits_of(b2a, scene, keys="cause") == [("device", 4000), ("interrupt", 500)]


@pytest.mark.parametrize("interrupts, goes_on, calls, stalls", [
    (3, 1, 1, 0), (3, 0, 2, 3), (100, 1, 2, 100), (100, 0, 2, 100)])
def test_interrupts_far_apart_wait_for_word_of_the_call(b2a, interrupts, goes_on, calls, stalls):
    scene, end = LightScene(), (interrupts + 1) * 10_000_000
    scene.waits_for_disk(1000, 2000, FSYNC)
    for ts in range(10_000_000, end, 10_000_000):
        scene.event("interrupt.time", ts, kind=0, ns=500)
    scene.event("interrupt.time", end, kind=0, ns=0)
    scene.waits_for_disk(end + 4000, end + 7000, FSYNC, goes_on=goes_on)
    names = [row[0] for row in operations(b2a, scene)]
    assert (names.count("fsync"), names.count("a call or user mode")) == (calls, stalls)
    assert {cause["cause"]: cause["ns"] for cause in b2a.report("--tid", 10, scene)["causes"]
            if cause["cause"] != "running"} == {"device": 4000, "interrupt": 500 * interrupts}


def test_a_wait_after_the_call_is_not_put_down_to_it(b2a):
    scene = LightScene()
    scene.waits_for_disk(1000, 2000)
    scene.event("interrupt.time", 3000, kind=0, ns=500)
    scene.switch(10_000_000, 10, 20, RUNNABLE)
    scene.switch(10_003_000, 20, 10)
    assert operations(b2a, scene) == [("pread64", "/data", 1000, 1000, 0),
                                      ("a call or user mode", None, 2500, 500, 0),
                                      ("user mode", None, 10_000_000, 3000, 0)]


def test_a_loss_keeps_two_sleeps_apart(b2a):
    scene = LightScene()
    scene.waits_for_disk(1000, 2000, FSYNC)
    scene.loss(2500, 2600, 5)
    scene.waits_for_disk(4000, 7000, FSYNC, goes_on=1)
    assert [row[2:4] for row in operations(b2a, scene) if row[0] == "fsync"] == \
        [(1000, 1000), (4000, 3000)]


@pytest.mark.parametrize("is_woken", [True, False])
@pytest.mark.parametrize("then", ["exits", "is preempted", "blocks", "wakes another"])
def test_a_call_outlasts_a_missing_switch_back(b2a, then, is_woken):
    scene = LightScene()
    scene.leaves_cpu_for_disk(done=5000)
    if is_woken:
        scene.wake(5000, 10)
    if then == "blocks":
        scene.blocks(9000, POLL)
        scene.sleep(9000, 9500, state=SLEEPING)
    elif then == "wakes another":
        scene.wake(9000, 30, by=10)
        scene.switch(9000, 10, 20, DEAD)
    else:
        scene.switch(9000, 10, 20, DEAD if then == "exits" else RUNNABLE)
    scene.last_until(20_000)
    assert b2a.database(scene).rows(f"""SELECT ts - {START}, dur, unfinished, cause, ns
        FROM operations JOIN causes ON operation_id = id WHERE name = 'pread64'""") == \
        [(1000, 4000, 0, "device", 4000) if is_woken else (1000, 8000, 0, "unknown", 8000)]


def test_a_call_goes_on_past_a_missing_switch_back(b2a):
    scene = LightScene()
    scene.leaves_cpu_for_disk(done=2000, number=FSYNC)
    scene.wake(2000, 10)
    scene.waits_for_disk(4000, 7000, FSYNC, goes_on=1)
    assert operations(b2a, scene) == [("fsync", "/data", 1000, 6000, 0)]
    assert b2a.database(scene).rows("SELECT cause, sum(ns) FROM causes GROUP BY cause") == \
        [("device", 4000), ("unknown", 2000)]


def test_a_stuck_call_finds_the_io_that_it_submitted_before_it_blocked(b2a):
    scene = LightScene()
    scene.wake(500, 10)  # for an I/O that ended before it could sleep
    scene.switch(400, 0, 10)
    scene.io(1, 10, 900, 900, None)
    scene.blocks(1000, PREAD, file=scene.data)
    scene.switch(1000, 10, 0, UNINTERRUPTIBLE, iowait=1)
    scene.note(3 * 10**9, 10, iowait=1, slept_in="submit_bio_wait", call=PREAD, file=scene.data)
    (stuck,) = b2a.report(scene)["stuck"]
    assert (stuck["name"], stuck["path"], stuck["cause"], stuck["resource"]) == \
        ("pread64", "/data", "device", "sda")


def test_a_file_lock_that_came_without_a_sleep_explains_no_later_one(b2a):
    scene = LightScene()
    scene.event("lock.wait", 500, task_tid=10, lock_id=7, kind=6, guards=1, holder_tid=20)
    scene.blocks(1000, POLL)
    scene.sleep(1000, 5000, state=SLEEPING)
    scene.event("lock.wait", 5900, task_tid=10, lock_id=7, kind=6, guards=1, holder_tid=20)
    scene.blocks(6000, FLOCK, file=scene.data)
    scene.sleep(6000, 7000, state=SLEEPING, by=20)
    assert waits_of(b2a, scene, keys="cause") == [("lock", 1000)]


@pytest.mark.parametrize("role, asked, call, counts", [
    (CLIENT, 1, READ, True), (CLIENT, 1, POLL, True), (CLIENT, 0, READ, False),
    (SERVER, 1, READ, False)])
def test_only_a_client_that_has_asked_waits_for_the_network(b2a, role, asked, call, counts):
    scene = LightScene()
    scene.socket(5, role, "10.0.0.2", 5432, 40000)
    scene.blocks(1000, call, file=5, asked=asked)
    scene.switch(1000, 10, 0, SLEEPING)
    scene.event("tskdispatch.wakeup", 9000, tid=0, context=SOFTIRQ, target_tid=10)
    scene.switch(9000, 0, 10)
    assert waits_of(b2a, scene) == [("network", "TCP 10.0.0.2:5432", None, 8000)] * counts


@pytest.mark.parametrize("woken_by, counts", [("pipe_write", True), ("pipe_release __fput", False)])
def test_a_close_dismisses_a_reader(b2a, woken_by, counts):
    scene = LightScene()
    scene.blocks(1000, READ)
    scene.switch(1000, 10, 20, SLEEPING)
    scene.io(1, 20, 1100, 1100, 8000)
    scene.sleep(1100, 8000, tid=20, iowait=1)
    scene.wake(9000, 10, by=20, slept_in="pipe_read", woken_by=woken_by)
    scene.switch(9000, 20, 10)
    assert waits_of(b2a, scene, keys="cause") == [("peer", 8000)] * counts


def test_every_report_says_what_it_cannot_know(b2a):
    scene = LightScene()
    scene.waits_for_disk(1000, 2000)
    for output in ("latency", "json", "html"):
        assert "only of the calls that waited" in b2a.run("-F", output, scene)
    assert "No errors." not in b2a.run("-F", "latency", scene)
    assert b2a.database(scene).one("SELECT count(*) FROM syscalls") == 0
