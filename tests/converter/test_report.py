"""The headline, and the figures that it stands on."""

import re
import struct

import pytest

from support.paths import FIXTURES
from support.scenes import FLOCK, FSYNC, PREAD, PWRITE, SLEEPING, UNINTERRUPTIBLE, Scene
from support.writer import text

ID = "3f" * 32


def assert_figures_are_in_the_tables(report):
    findings, tables = report.split("\n\n", 1)
    figures = re.findall(r"(?<![\w.])(?:\d+%|\d[\d.]*[nmu]?s\b)", findings)
    assert figures and set(figures) <= set(tables.split())


def behind_six_hogs():
    scene = Scene()
    for n in range(6):
        scene.task(100 + n, "hog")
    at = 1000
    for read in range(6):
        # The backup has more requests ahead than any one hog, but fewer than all of them.
        for n, tid in enumerate([20, 20, *range(100, 106)][read:] + [100 + read]):
            scene.io(50 + n, tid, at, at, at + 1000 + n, cpu=1)
        at = scene.read(at, queue=60_000, device=5000) + 10
    return scene


def test_processes_of_one_name_are_one_culprit(b2a):
    report = b2a.run("-F", "latency", behind_six_hogs())
    assert report.startswith("92% of the time in I/O went to waiting in the I/O queue, behind "
                             "requests of hog on sda (mq-deadline).\n")
    assert_figures_are_in_the_tables(report)
    assert b2a.database(behind_six_hogs()).rows(
        "SELECT culprit, resource, sum(ns) FROM causes WHERE "
        "cause = 'queue' GROUP BY 1, 2") == \
        [("hog", "sda", 6 * 60_000)]
    assert b2a.report(behind_six_hogs())["verdict"] == {
        "cause": "queue", "share": pytest.approx(60_000 / 65_250, abs=1e-4), "ns": 6 * 60_000,
        "resource": "sda", "culprit": "hog", "culprit_pid": None, "culprit_cgroup": None,
        "culprit_container": None, "culprit_unit": None,
        "root_cause": "queue", "root_resource": "sda", "root_culprit": "hog"}


def test_ones_own_requests_are_no_culprit(b2a):
    scene = Scene()
    scene.io(2, 10, 500, 600, 5000, cpu=1)
    scene.read(1000, queue=60_000)
    assert b2a.database(scene).one("SELECT culprit FROM causes WHERE cause = 'queue'") is None


def test_the_largest_cause_may_have_several_culprits(b2a):
    scene, at = Scene(), 1000
    for _ in range(30):
        at = scene.read(at, device=20_000) + 10
    scene.enter(at, PREAD, file=scene.data)
    scene.io(1, 10, at, at, at + 19_000)
    scene.sleep(at, at + 19_000, iowait=1)
    for n, ns in enumerate((16_000, 15_000, 14_000, 14_000)):
        scene.task(100 + n, f"job{n}")
        scene.switch(at + 20_000 * (n + 1), 10, 100 + n)
        scene.switch(at + 20_000 * (n + 1) + ns, 100 + n, 10)
    scene.leave(at + 100_000, PREAD)
    report = b2a.run("-F", "latency", scene)
    assert report.split("\n")[2] == ("59% of the slowest operation, though, went to waiting for a "
                                     "CPU; most of all CPU 0, held by job0[100] (16%).")
    assert_figures_are_in_the_tables(report)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("incidents/*")), ids=lambda path: path.name)
def test_every_figure_of_the_findings_is_in_a_table(b2a, path):
    """With a filter by duration, they are about the operations."""
    assert_figures_are_in_the_tables(b2a.run("-F", "latency", "--slower", "1ns", path))


def test_a_number_in_brackets_is_always_a_pid(b2a):
    scene = Scene()
    scene.task(10, "db", pid=7)
    scene.read(1000)
    report = b2a.run("-F", "latency", scene)
    assert set(re.findall(r"db\[\d+\]", report)) == {"db[7]"} and "db[7] thread 10" in report


def test_operation_latency_is_over_all_calls(b2a):
    scene = Scene()
    for n in range(821):
        start = 3_000_000 * n
        scene.call(PWRITE, start, start + (2_000_000 if n < 49 else 81_000), file=scene.data)
    assert b2a.database(scene).rows(
        "SELECT kind, name, count, p50, max FROM operation_latency") == \
        [("syscall", "pwrite64", 821, 81_000, 2_000_000)]


@pytest.mark.parametrize("path, magic, is_io", [
    ("/proc/stat", None, False), ("/sys/block/sda/stat", None, False), ("/dev/shm/x", None, True),
    ("/host/proc/stat", 0x9FA0, False), ("/cfg/nullb/power", 0x62656570, False),
    ("/sys/on/btrfs", 0x9123683E, True)])
def test_the_kernels_own_files_are_not_io(b2a, path, magic, is_io):
    scene = Scene()
    scene.control(9, struct.pack("<QIQB", 5, 22, 1, 8) + text(path) +
                  (struct.pack("<II", magic, 0) if magic else b""))
    scene.call(PREAD, 0, 2_000_000, file=5)
    assert b2a.database(scene).one("SELECT is_io FROM operations") == is_io
    assert bool(b2a.report(scene)["slowest"]) == is_io


@pytest.mark.parametrize("path, container, unit", [
    ("/", None, None), ("/system.slice/db.service/main", None, "db.service"),
    (f"/system.slice/docker-{ID}.scope", ID, f"docker-{ID}.scope"), (f"/docker/{ID}", ID, None),
    (f"/kubepods.slice/p.slice/cri-containerd-{ID}.scope", ID, f"cri-containerd-{ID}.scope"),
    (f"/machine.slice/libpod-{ID}.scope/container", ID, f"libpod-{ID}.scope"),
    (f"/machine.slice/libpod-conmon-{ID}.scope", None, f"libpod-conmon-{ID}.scope"),
    ("/lxc.payload.web/init.scope", "web", "init.scope")])
def test_whose_a_task_is(b2a, path, container, unit):
    scene = Scene()
    scene.join(10, path)
    scene.read(1000)
    database = b2a.database(scene)
    assert database.one("SELECT cgroup, container, unit FROM tasks WHERE tid = 10") == \
        (path, container, unit)
    assert database.one("SELECT cgroup FROM operations") == path


def test_json_is_one_object_for_any_number_of_traces(b2a):
    scenes = [Scene(comm='"\\\n', trace_id=n + 1, host=f"host{n}") for n in range(3)]
    for scene in scenes:
        scene.read(1000)
    b2a.run("-o", "report.json", *scenes)
    assert (b2a.folder / "report.json").read_text() == b2a.run("-F", "json", *scenes)
    report = b2a.report(*scenes)
    assert [each["host"] for each in (report, *report["more_traces"])] == \
        ["host0", "host1", "host2"]
    assert report["slowest"][0]["comm"] == '"\\\n'
    nothing = b2a.report("--comm", "nobody", scenes[0])
    assert (nothing["verdict"]["cause"], nothing["slowest"], nothing["processes"]) == (None, [], [])


def test_a_late_large_share_keeps_its_blame(b2a):
    scene = Scene()
    for n in range(40):
        scene.task(100 + n, f"job{n}")
        scene.switch(1000 + 100 * n, 10, 100 + n)
        scene.switch(1050 + 100 * n, 100 + n, 10)
    scene.io(1, 10, 9000, 9000, 99_000)
    scene.sleep(9000, 99_000, state=UNINTERRUPTIBLE, iowait=1)
    scene.call(PREAD, 900, 99_100, file=scene.data)
    database = b2a.database(scene)
    assert database.one("SELECT resource, ns FROM causes WHERE cause = 'device'") == ("sda", 90_000)
    assert database.one("SELECT sum(ns) FROM causes WHERE cause = 'runqueue'") == 40 * 50


@pytest.mark.parametrize("waits, words, ns", [
    ([("/hot", "a", 31), ("/hot", "b", 30), ("/hot", "c", 29), ("/cold", "d", 40)],
     "most of all a lock on /hot, held by a, among others (69%)", 90),
    ([("/hot", "a", 40), ("/b", "a", 30), ("/c", "a", 30)],
     "a lock on /hot, held by a, there and elsewhere", 100)])
def test_a_part_with_several_culprits_or_resources_says_so(b2a, waits, words, ns):
    scene, at = Scene(), 1000
    for n, (path, holder, ms) in enumerate(waits, start=1):
        scene.task(40 + n, holder)
        scene.switch(500, 0, 40 + n, cpu=n)
        scene.sleep(at, at + ms * 10**6, state=SLEEPING, by=40 + n, waker_cpu=n)
        scene.call(FLOCK, at - 10, at + ms * 10**6 + 10, file=scene.file(4 + n, path, scene.disk))
        at += ms * 10**6 + 1000
    report = b2a.report(scene)
    part = report["causes"][0]["parts"][0]
    assert words in report["findings"][0] and report["verdict"]["resource"] == "file lock on /hot"
    assert (part["mixed"], round(part["ns"] / 1e6)) == (True, ns)
    assert_figures_are_in_the_tables(b2a.run("-F", "latency", scene))


def test_the_device_filter_finds_every_operation_that_waited_for_it(b2a):
    scene = Scene()
    scene.io(1, 10, 1100, 1100, 50_000, device=scene.device(8, 16, "sdb"))
    scene.sleep(1200, 50_010, iowait=1)
    scene.io(2, 10, 50_100, 50_100, 51_000)
    scene.sleep(50_200, 51_010, iowait=1)
    scene.call(FSYNC, 1000, 51_100, file=scene.data)
    assert b2a.report("--device", "sdb", scene)["verdict"]["resource"] == "sdb"
    victim = b2a.report("--device", "nullb0", "--comm", "victim",
                        FIXTURES / "incidents/mutex.lket.zst")["verdict"]
    assert (victim["cause"], victim["root_resource"]) == ("lock", "nullb0")


def test_idle_time_does_not_make_an_operation_slow(b2a):
    trace = FIXTURES / "incidents/idlers.lket.zst"
    assert b2a.report("--slower", "100ms", trace)["slowest"] == []
    assert b2a.database("--slower", "100ms", trace).one("SELECT count(*) FROM operations") >= 7
    counted = [row["counted_ns"] for row in b2a.report(trace)["slowest"]]
    assert counted == sorted(counted, reverse=True)
