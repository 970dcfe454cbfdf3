"""Whose something is: a cgroup's, a container's, a file's under one of its names, a request's."""

import pytest

from support.scenes import PREAD, RUNNABLE, Scene
from support.writer import START

DB, BACKUP = "a1" * 32, "b2" * 32
POD = "/kubepods.slice/kubepods-pod1.slice"


def neighbours(own=f"{POD}/crio-{DB}.scope", other="/system.slice/backup.service"):
    """Task 10 reads, and then waits for the CPU that task 20 has."""
    scene = Scene()
    scene.join(10, own)
    scene.join(20, other)
    scene.read(1000, device=1000, runqueue=90_000)
    scene.call(PREAD, 200_000, 200_100, tid=20, cpu=1, fd=3, file=scene.data)
    return scene


@pytest.mark.parametrize("wanted, tids", [
    (POD, [10]), (f"/sys/fs/cgroup{POD}/", [10]), ("kubepods.slice", [10]), ("/kubepods", []),
    (DB, [10]), (DB[:12], [10]), ("a", []), ("backup.service", [20]), ("backup", [20]),
    ("/system.slice/*.service", [20]), ("/", [10, 20]), (f"backup, {DB[:12]}", [10, 20])])
def test_the_filter_takes_a_path_a_unit_or_a_container(b2a, wanted, tids):
    database = b2a.database("--cgroup", wanted, neighbours())
    assert database.column("SELECT tid FROM syscalls ORDER BY ts") == tids
    assert database.one("SELECT count(*) FROM block_requests") == (10 in tids)
    assert (f"nothing passes --cgroup {wanted}" in b2a.warnings) == (not tids)


def test_the_filter_says_when_a_trace_has_no_cgroups(b2a):
    scene = Scene()
    scene.read(1000)
    b2a.run("--cgroup", "/", scene)
    assert "names no cgroups" in b2a.warnings


def test_the_report_groups_by_owner_and_says_whose_the_culprit_is(b2a):
    scene = neighbours(other=f"/docker/{BACKUP}")
    report = b2a.report(scene)
    assert {key: [(row["name"], row["count"]) for row in report[f"by_{key}"]]
            for key in ("container", "unit", "culprit_cgroup")} == {
        "container": [(DB, 1), (BACKUP, 1)], "unit": [(f"crio-{DB}.scope", 1)],
        "culprit_cgroup": [(f"/docker/{BACKUP}", 1)]}
    assert report["by_culprit_cgroup"][0]["total_ns"] == 90_000
    assert (report["verdict"]["culprit"], report["verdict"]["culprit_container"]) == \
        ("backup", BACKUP)
    assert f"backup is in the container {BACKUP}." in b2a.run("-F", "latency", scene)
    assert b2a.database(scene).one("""SELECT container, unit, culprit_container, culprit_unit
        FROM operations JOIN causes ON id = operation_id WHERE cause = 'runqueue'""") == \
        (DB, f"crio-{DB}.scope", BACKUP, None)


def test_one_program_in_two_containers_is_two_culprits(b2a):
    scene = neighbours(other=f"/docker/{BACKUP}")
    scene.task(30, "backup")
    scene.join(30, f"/docker/{'c3' * 32}")
    scene.enter(300_000, PREAD, fd=3, file=scene.data)
    scene.switch(300_100, 10, 30, RUNNABLE)
    scene.switch(350_100, 30, 10)
    scene.leave(350_200, PREAD)
    assert [(part["culprit_container"], part["ns"])
            for part in b2a.report("--tid", 10, scene)["causes"][0]["parts"]] == \
        [(BACKUP, 90_000), ("c3" * 32, 50_000)]


def test_a_request_has_the_name_that_its_submitter_used(b2a):
    """Both names are given before either is used, as when two CPUs race."""
    scene, itself = Scene(), 3 << 62 | 77
    names = {tid: scene.file(1 << 62 | tid << 16 | 77, path)
             for tid, path in ((10, "/link"), (20, "/bound"))}
    for cpu, (tid, name) in enumerate(names.items()):
        scene.call(PREAD, 1000, 5000, tid=tid, cpu=cpu, fd=3, file=name)
        scene.io(tid, tid, 1100 + cpu, 1200, 4000, cpu=cpu, file=itself)
    scene.io(1, 10, 6000, 6100, 7000, file=itself)
    assert b2a.database(scene).rows("SELECT tid, path FROM block_requests ORDER BY ts") == \
        [(10, "/link"), (20, "/bound"), (10, "/bound")]


def test_requests_that_ask_for_no_completion(b2a):
    """The first ends with its bio, the second fails, and the third makes no I/O."""
    scene, skip_success = Scene(), 64
    scene.enter(900, 426)
    for io, start in ((1, 1000), (2, 2000), (3, 3000)):
        scene.event("async.submit", start, io=io, op=1, file=scene.data, flags=skip_success)
    scene.leave(3100, 426)
    scene.io(1, 10, 1100, 1200, 8000)
    scene.io(2, 10, 2100, 2200, 9000, error=-5)
    scene.event("async.complete", 9500, io=2, ret=-5)
    database = b2a.database(scene)
    assert database.rows("SELECT ts - ?, dur, ret, uncertain FROM operations WHERE kind = 'async' "
                         "ORDER BY ts", START) == \
        [(1000, 7000, None, 0), (2000, 7500, -5, 0), (3000, 1, None, 1)]
    assert database.one("SELECT unpaired FROM traces") == 0


def test_the_newest_calls_have_names(b2a):
    scene = Scene()
    for number in (336, 470, 471, 472):
        scene.call(number, 10 * number, 10 * number + 5)
    assert b2a.database(scene).column("SELECT name FROM syscalls ORDER BY ts") == \
        ["uprobe", "listns", "rseq_slice_yield", "fchroot"]


@pytest.mark.parametrize("other, path", [(99, "/data"), (98, None)])
def test_a_request_of_two_files_belongs_to_neither(b2a, other, path):
    scene = Scene()
    scene.file(98, "/other", scene.disk, inode=13)
    scene.bio("queue", 100, 1, file=scene.data)
    scene.bio("getrq", 100, 1)
    scene.bio("queue", 200, 2, file=other, sector=16)
    scene.bio("merge", 200, 2, sector=16)
    scene.request(1, 300, 900, bytes=8192)
    scene.event("block.member", 300, tid=0, request=1, bio=2)
    database = b2a.database(scene)
    assert database.rows("SELECT bios, bytes, path FROM block_requests") == [(2, 8192, path)]
    assert database.column("SELECT file FROM block_queue ORDER BY sector") == \
        ["/data", path or "/other"]
