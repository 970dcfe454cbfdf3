"""The user stacks of slow operations, on made-up traces."""

import struct

from support.paths import RELEASE_2_1
from support.runs import MS, Run
from support.scenes import FSYNC, PREAD
from support.writer import text

LOG, PAGE = (0x10, 0x100, 0x1000), (0x20, 0x1000)


def two_sites():
    run = Run().commit(MS // 2).commit(5 * MS, queue=20 * MS, stack=LOG).commit(3 * MS, stack=LOG)
    return run.commit(4 * MS, stack=PAGE, call=PREAD)


def test_waiting_time_is_grouped_by_call_site(b2a):
    report = b2a.report(two_sites())
    assert [row["stack"] for row in report["slowest"]] == [
        ["db+0x10", "db+0x100", "db+0x1000"], ["db+0x20", "db+0x1000"],
        ["db+0x10", "db+0x100", "db+0x1000"], []]
    assert [(row["name"], row["count"], row["total_ns"]) for row in report["by_call_site"]] == \
        [("fsync in db+0x10", 2, 28 * MS + 400), ("pread64 in db+0x20", 1, 4 * MS + 200)]


def test_the_flame_graph_ends_in_causes(b2a):
    folded = dict(line.rsplit(" ", 1) for line in b2a.run("-F", "folded", two_sites()).splitlines())
    commit = "db;db+0x1000;db+0x100;db+0x10;fsync_[k];"
    assert int(folded[f"{commit}queue_[cause]"]) * 8 == int(folded[f"{commit}device_[cause]"]) * 20
    assert "db;[no stack];fsync_[k];device_[cause]" in folded


def test_a_stack_goes_only_to_the_call_that_it_is_of(b2a):
    run = Run()
    run.user_stack(run.at + 500, 10, PREAD, PAGE)
    run.commit(2 * MS)
    run.user_stack(run.at - 500, 20, FSYNC, LOG)
    assert [row["stack"] for row in b2a.report(run.commit())["slowest"]] == [[], []]


def test_the_stacks_of_release_2_1_stay_readable(b2a):
    for files in [*RELEASE_2_1.glob("rotated.*")], [RELEASE_2_1 / "rotated.0003.lket.zst"]:
        site = b2a.report(*files)["by_call_site"][0]
        assert (site["name"], site["count"]) == ("pread64 in workload+0x3bfb3", 10 * len(files))


def test_a_guessed_caller_is_not_given_as_the_call_site(b2a):
    unknown, guessed, caller = 2, 4, 1 << 32 | 0x100
    run = Run().commit(stack=LOG)
    run.call_stacks["guess"] = 9
    run.control(32, struct.pack("<Q", 9) + text(struct.pack("<3Q", unknown, guessed, caller)))
    assert b2a.report(run.commit(9 * MS, stack="guess"))["by_call_site"][0]["name"] == \
        "fsync in [a caller may be missing]"
