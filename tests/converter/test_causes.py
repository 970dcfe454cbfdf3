"""Each kind of wait for storage, in a scene with every nanosecond known."""

import pytest

from support.scenes import FSYNC, KTHREADD, PREAD, PWRITE, SLEEPING, Scene

JOURNAL = 40
A_WRITE = {"op": 1}


def waits(b2a, scene, name):
    """The operation's causes, which add up to its duration, apart from its time on a CPU."""
    database = b2a.database(scene)
    assert database.rows("""SELECT id FROM operations JOIN causes ON operation_id = id
                            GROUP BY id HAVING dur != sum(ns)""") == []
    return database.rows("""SELECT cause, ns, blame FROM causes JOIN operations ON id = operation_id
        WHERE name = ? AND comm = 'db' AND cause NOT IN ('running', 'runqueue')""", name)


def held_before_its_request(slept_in):
    scene = Scene()
    for n in range(2):
        scene.io(50 + n, 20, 500, 600, 2000 + n, cpu=1)
    scene.io(1, 10, 1100, 5300, 6300, placed=5300)
    scene.sleep(1200, 5200, iowait=1, slept_in=slept_in)
    scene.sleep(5300, 6300, iowait=1)
    scene.call(PREAD, 1000, 6400, file=scene.data)
    return scene


@pytest.mark.parametrize("slept_in, cause, blame", [
    ("blk_mq_get_tag", "tag", "behind 2 requests of backup[20] on sda (mq-deadline)"),
    ("rq_qos_wait wbt_wait", "throttle", "writeback throttling on sda"),
    ("ioc_rqos_throttle", "throttle", "a cgroup's io.cost on sda"),
    ("rq_qos_wait blkcg_iolatency_throttle", "throttle", "a cgroup's io.latency on sda"),
    ("blkcg_maybe_throttle_current", "throttle", "a cgroup's I/O debt on sda")])
def test_a_bio_that_waits_for_a_request(b2a, slept_in, cause, blame):
    assert waits(b2a, held_before_its_request(slept_in), "pread64") == \
        [(cause, 4000, blame), ("device", 1000, "sda")]


@pytest.mark.parametrize("last, blame", [(20, ", behind the writes of backup[20]"), (10, "")])
def test_writeback_throttling_is_blamed_on_the_write_that_made_room(b2a, last, blame):
    scene = held_before_its_request("rq_qos_wait wbt_wait")
    scene.task(30, "direct")
    for n, (tid, done) in enumerate([(30, 3000), (30, 3100), (last, 5190), (30, 5250)]):
        scene.io(60 + n, tid, 500, 600, done, cpu=1, op=1, file=scene.file(70 + n, f"/{n}"))
    assert waits(b2a, scene, "pread64")[0] == \
        ("throttle", 4000, f"writeback throttling on sda{blame}")


def test_a_cgroups_limit(b2a):
    scene = Scene()
    scene.task(30, "kworker", ppid=KTHREADD)
    scene.bio("throttle", 1100, 1, cgroup=scene.cgroup(7, "/slow"))
    scene.io(1, 30, 8000, 8000, 9000)
    scene.sleep(1100, 9000, iowait=1)
    scene.call(PREAD, 1000, 9100, file=scene.data)
    assert waits(b2a, scene, "pread64") == \
        [("throttle", 6900, "the limit of cgroup /slow on sda"), ("device", 1000, "sda")]


def test_dirty_pages_are_blamed_on_who_dirtied_them(b2a):
    scene = Scene()
    scene.task(30, "kworker", ppid=KTHREADD)
    large = scene.file(98, "/large", scene.disk)
    scene.event("writeback.dirty", 100, tid=20, cpu=1, file=large)
    scene.io(1, 30, 200, 300, 4000, cpu=1, file=large, **A_WRITE)
    scene.sleep(1100, 9000, iowait=1, slept_in="balance_dirty_pages")
    scene.call(PWRITE, 1000, 9100, file=scene.data)
    assert waits(b2a, scene, "pwrite64") == \
        [("throttle", 7900, "dirty pages, while sda writes those of backup[20]")]


def committing(slept_in="jbd2_log_wait_commit"):
    scene = Scene()
    scene.task(JOURNAL, "jbd2/sda-8", ppid=KTHREADD)
    scene.switch(1150, 0, JOURNAL, cpu=1)
    scene.event("journal.start", 1200, tid=JOURNAL, cpu=1, device=scene.disk)
    scene.sleep(1100, 9000, by=JOURNAL, waker_cpu=1, slept_in=slept_in)
    scene.call(FSYNC, 1000, 9100, file=scene.data)
    return scene


@pytest.mark.parametrize("slept_in", ["jbd2_log_wait_commit", "wait_transaction_locked",
                                      "add_transaction_credits", "do_get_write_access", ""])
def test_a_commit(b2a, slept_in):
    assert waits(b2a, committing(slept_in), "fsync") == [("journal", 7900, "a commit on sda")]


@pytest.mark.parametrize("is_dirtier_known, owner", [(True, "backup[20]"), (False, "/large")])
def test_a_commit_that_flushes_another_file(b2a, is_dirtier_known, owner):
    scene = committing()
    large = scene.file(98, "/large", scene.disk)
    if is_dirtier_known:
        scene.event("writeback.dirty", 100, tid=20, cpu=1, file=large)
    for n, (file, size) in enumerate([(scene.data, 4096), (large, 65536)]):
        scene.event("journal.flush", 1300 + n, tid=JOURNAL, cpu=1, file=file)
        scene.io(n + 1, JOURNAL, 1300 + n, 1400, 8000, cpu=1, file=file, bytes=size, **A_WRITE)
    assert waits(b2a, scene, "fsync") == \
        [("journal", 7900, f"a commit on sda, which flushes the data of {owner}")]


def test_a_commit_behind_a_neighbour(b2a):
    scene = committing()
    scene.io(2, 20, 500, 600, 7000, cpu=2)
    scene.io(1, JOURNAL, 1300, 7001, 8000, cpu=1, **A_WRITE)
    scene.sleep(1300, 8000, JOURNAL, iowait=1, cpu=1)
    assert waits(b2a, scene, "fsync") == \
        [("journal", 5701, "a commit on sda, behind backup[20] on sda (mq-deadline)"),
         ("journal", 2199, "a commit on sda")]


def test_a_commit_that_waits_for_an_open_change(b2a):
    scene = committing()
    scene.io(2, 20, 500, 600, 7000, cpu=2)
    scene.sleep(600, 7000, 20, iowait=1, cpu=2)
    scene.sleep(1300, 7100, JOURNAL, cpu=1, by=20, waker_cpu=2,
                slept_in="jbd2_journal_wait_updates")
    assert waits(b2a, scene, "fsync")[0] == \
        ("journal", 5800, "a commit on sda, held up by a change of backup[20]")


@pytest.mark.parametrize("slept_in", [
    "xlog_wait_on_iclog", "xlog_force_lsn", "__flush_workqueue xlog_cil_force_seq",
    "xlog_grant_head_wait", "wait_log_commit btrfs_sync_log", "wait_for_commit"])
def test_the_journals_of_xfs_and_btrfs(b2a, slept_in):
    scene = Scene()
    scene.sleep(1100, 9000, slept_in=slept_in)
    scene.call(FSYNC, 1000, 9100, file=scene.data)
    assert waits(b2a, scene, "fsync") == [("journal", 7900, "a commit on sda")]


def test_an_io_through_two_layers(b2a):
    scene = Scene()
    upper, lower = (scene.device(253, n, f"dm-{n}", depth=0) for n in (1, 0))
    scene.bio("queue", 1100, 1, device=upper)
    scene.bio("remap", 1400, 2, device=lower, sector=108, from_device=upper, from_sector=8)
    scene.bio("queue", 1400, 2, device=lower, sector=108)
    scene.bio("remap", 6400, 3, sector=208, from_device=lower, from_sector=108)
    scene.io(3, 10, 6400, 6400, 8400, sector=208)
    for number, device, ts in ((2, lower, 8410), (1, upper, 8430)):
        scene.event("block.complete", ts, tid=0, context=2, bio=number, device=device)
    scene.sleep(1100, 8430, iowait=1)
    scene.call(PREAD, 1000, 8500, file=scene.data)
    assert waits(b2a, scene, "pread64") == \
        [("stacked", 5010, "dm-0"), ("device", 2000, "sda"), ("stacked", 320, "dm-1")]


def test_a_split_io_is_as_slow_as_its_last_piece(b2a):
    scene = Scene()
    scene.bio("queue", 1100, 1, bytes=8192)
    scene.bio("split", 1100, 2, parent=1)
    for number, issued, done in ((2, 4100, 9100), (1, 1100, 2000)):
        scene.bio("getrq", 1100, number)
        scene.request(number, issued, done)
    scene.sleep(1100, 9100, iowait=1)
    scene.call(PREAD, 1000, 9200, file=scene.data)
    assert [row[:2] for row in waits(b2a, scene, "pread64")] == [("device", 5000), ("queue", 3000)]


@pytest.mark.parametrize("interface, name", [(0, "io_uring read"), (1, "aio read")])
def test_asynchronous_io(b2a, interface, name):
    scene = Scene()
    scene.switch(900, 0, 10)
    scene.event("async.submit", 1000, io=5, interface=interface, op=1, file=scene.data)
    scene.io(1, 10, 1100, 3100, 8100)
    scene.event("async.complete", 8100, tid=0, context=2, io=5, ret=4096)
    assert waits(b2a, scene, name) == \
        [("device", 5000, "sda"), ("queue", 2000, "sda (mq-deadline)")]


def test_a_major_fault_that_is_tried_twice(b2a):
    scene = Scene()
    scene.event("pagefault", 1000)
    scene.io(1, 10, 1100, 1100, 9000, file=scene.data)
    scene.sleep(1100, 9000, iowait=1)
    scene.event("pagefault_end", 9100, major=1, retry=1, file=scene.data)
    scene.event("pagefault_end", 9200, file=scene.data)
    assert waits(b2a, scene, "major fault") == [("device", 7900, "sda")]
    assert b2a.database(scene).rows("SELECT kind, dur, path FROM operations") == \
        [("fault", 8200, "/data")]


def test_a_sleep_says_where_and_what_ended_it(b2a):
    scene = Scene()
    scene.sleep(1100, 9000, state=SLEEPING, slept_in="schedule_timeout wait_woken tty_read",
                woken_by="__wake_up n_tty_receive_buf")
    scene.call(PREAD, 1000, 9100)
    assert waits(b2a, scene, "pread64") == \
        [("sleep", 7900, "in tty_read until n_tty_receive_buf woke it")]


def test_a_switch_that_the_kernel_did_not_report(b2a):
    scene = Scene()
    scene.enter(1000, PREAD, file=scene.data)
    scene.switch(2000, 10, 20, SLEEPING)
    scene.leave(150_000_000, PREAD)
    assert "a wake-up or a switch is missing from the trace" in b2a.run("-F", "why", scene)
