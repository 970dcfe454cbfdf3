"""Others in the same device, layer or file system. Task 10 is the victim, 20 the neighbour."""

import itertools
import re

import pytest

from support.scenes import FSYNC, KTHREADD, PREAD, PWRITE, SLEEPING, Scene, waits_of

MS = 1_000_000
IDLE = 5
WORKER = 30


def rounds(*phases):
    """In each round, the tids submit before the victim reads. A phase is (rounds, tids, ms)."""
    scene, numbers, at = Scene(), itertools.count(100), MS
    scene.task(21, "bystander")
    for count, others, ms in phases:
        for _ in range(count):
            for tid in others:
                scene.io(next(numbers), tid, at - 10, at - 10, at + ms * MS - 10, cpu=1)
            scene.io(next(numbers), 10, at, at, at + ms * MS)
            scene.sleep(at, at + ms * MS, iowait=1)
            scene.call(PREAD, at - 1, at + ms * MS + 1, file=scene.data)
            at += (ms + 1) * MS
    return scene


def blamed(b2a, scene):
    return {culprit: ns / MS
            for _, culprit, ns in waits_of(b2a, scene, keys="cause culprit") if culprit}


def test_latency_that_rises_with_a_neighbours_load_is_an_estimate(b2a):
    scene = rounds((5, [21], 2), (20, [21] + [20] * 6, 16), (5, [21], 2))
    assert blamed(b2a, scene) == {"backup": 20 * 14}
    report = b2a.report(scene)
    assert "sda, slowed by backup[20] (an estimate)" in report["findings"][0]
    assert [(row["comm"], row["requests"]) for row in report["device_users"]] == \
        [("backup", 120), ("bystander", 30), ("db", 30)]
    assert re.search(r"\|[ .:]+\+{8,}[ .:]*\|  sda backup\n", b2a.run("-F", "latency", scene))


@pytest.mark.parametrize("phases", [
    [(5, [], 2), (20, [20] * 6, 2)],
    [(25, [20] * 6, 16)],
    [(5, [], 2), (10, [20] * 6, 2), (200, [20] * 6, 16)],
    [(5, [], 2), (10, [], 16), (10, [20] * 6, 16)],
    [(5, [], 2), (20, [20] + [10] * 6, 16)],
], ids=["in parallel", "never seen without it", "the device slows down later",
        "the device slowed down before", "the victim's own load"])
def test_a_neighbour_gets_no_blame(b2a, phases):
    assert blamed(b2a, rounds(*phases)) == {}


def layered(name="vg-data", thread="kworker/0:1"):
    scene = Scene()
    scene.task(WORKER, thread, ppid=KTHREADD)
    scene.need("block.remap")
    scene.switch(10, WORKER, 0, IDLE, cpu=1)
    return scene, scene.mapped(0, name), scene.device(8, 16, "sdb")


def works(scene, since, until, **wakeup):
    scene.wake(since, WORKER, cpu=1, **wakeup)
    scene.switch(since, 0, WORKER, cpu=1)
    scene.switch(until, WORKER, 0, IDLE, cpu=1)


def writes_through(scene, layer, until, **wakeup):
    scene.bio("queue", MS, 1, device=layer, op=1)
    scene.sleep(MS, until, iowait=1, **wakeup)
    scene.call(PWRITE, MS - 1, until + 10, file=scene.data)


def test_the_io_that_a_layer_does_for_a_bio_is_followed(b2a):
    """A worker reads from one disk, then writes to another, and then ends the bio."""
    scene, layer, other = layered()
    works(scene, MS + 10, MS + 100, by=20)
    scene.io(2, WORKER, MS + 50, MS + 50, 3 * MS, cpu=1)
    works(scene, 3 * MS, 3 * MS + 100)
    scene.io(3, WORKER, 3 * MS + 50, 3 * MS + 50, 9 * MS, cpu=1, device=other)
    scene.io(4, 20, 2 * MS, 2 * MS, 9 * MS - 50, cpu=2)
    works(scene, 9 * MS, 9 * MS + 100)
    scene.event("block.complete", 9 * MS + 50, tid=WORKER, cpu=1, bio=1, device=layer)
    writes_through(scene, layer, 9 * MS + 50, by=WORKER, waker_cpu=1)
    assert waits_of(b2a, scene)[:2] == [("device", "sdb", None, 6 * MS - 50),
                                        ("device", "sda", None, 2 * MS - 50)]


@pytest.mark.parametrize("thread, works_from, culprit", [
    ("kworker/0:1", 100, "backup"), ("kworker/0:1", 9 * MS - 100, None),
    ("dm-delay-flush-", 100, None),
], ids=["a busy worker", "a delay", "a thread that polls"])
def test_a_layers_users_are_in_each_others_way_only_if_its_worker_is_busy(b2a, thread, works_from,
                                                                          culprit):
    scene, layer, _ = layered(thread=thread)
    scene.bio("queue", 50, 7, tid=20, cpu=2, device=layer, op=1, sector=4096, bytes=1 << 20)
    works(scene, works_from, 9 * MS + 10)
    scene.bio("remap", 9 * MS, 2, tid=WORKER, cpu=1, op=1, from_device=layer, from_sector=8)
    scene.io(2, WORKER, 9 * MS, 9 * MS, 10 * MS, cpu=1, op=1)
    scene.event("block.complete", 10 * MS, tid=0, cpu=1, context=2, bio=1, device=layer)
    writes_through(scene, layer, 10 * MS, waker_cpu=1)
    assert waits_of(b2a, scene)[0] == \
        ("stacked", "vg-data", culprit, 8 * MS)


def test_a_loop_device_has_the_disk_below_as_its_root(b2a):
    scene, _, _ = layered()
    loop = scene.device(7, 0, "loop0")
    works(scene, 1100, 1200, by=20)
    scene.io(2, WORKER, 1150, 1150, 8000, cpu=1)
    works(scene, 8000, 8100)
    scene.io(1, 10, 1000, 1000, 8200, cpu=1, device=loop)
    scene.sleep(1000, 8200, iowait=1, waker_cpu=1)
    scene.call(PREAD, 900, 8300, file=scene.data)
    assert waits_of(b2a, scene, keys="cause resource root_resource")[0] == \
        ("device", "loop0", "sda", 6850)


@pytest.mark.parametrize("device, op, size, culprit", [
    ("own", 1, 1 << 20, "backup"), ("own", 0, 1 << 20, None), ("other", 1, 1 << 20, None),
    ("own", 1, 4096, None)], ids=["writes", "reads", "writes elsewhere", "writes as little"])
def test_a_commit_of_btrfs_carries_the_data_of_its_file_system(b2a, device, op, size, culprit):
    scene = Scene()
    own = scene.device(0, 33, "sda")
    log = scene.file(5, "/log", own)
    scene.io(2, 20, 100, 100, 5000, cpu=1, op=op, bytes=size,
             file=scene.file(6, "/backup", own if device == "own" else 77))
    scene.io(1, 10, 500, 500, 600, op=1, file=log)
    scene.sleep(1100, 9000, slept_in="wait_log_commit btrfs_sync_log")
    scene.call(FSYNC, 1000, 9100, file=log)
    assert waits_of(b2a, scene) == [("journal", "sda", culprit, 7900)]
    assert b2a.report("--device", "sda", scene)["verdict"]["cause"] == "journal"


def test_dirty_pages_are_not_blamed_on_a_reader(b2a):
    scene = Scene()
    for number in range(5):
        scene.io(10 + number, 20, 100, 100, 2000 + number, cpu=1, file=scene.data)
    scene.sleep(1100, 9000, state=SLEEPING, iowait=1, slept_in="balance_dirty_pages")
    scene.call(PWRITE, 1000, 9100, file=scene.data)
    assert waits_of(b2a, scene) == [("throttle", "dirty pages for sda", None, 7900)]
