"""The code of each step of a critical path, on made-up traces."""

import pytest

from support.programs import MS
from support.sampled import PERIOD, Sampled, behind_the_gil
from support.scenes import FUTEX


def rows_of(b2a, scene):
    return b2a.report("--tid", 10, scene)["critical_path"]


def code_of(step):
    return [(site["function"], site["line"], round(site["ns"] / MS)) for site in step["code"]]


def screen_of(b2a, scene):
    return b2a.run("-F", "why", "--tid", 10, scene)


def computing(*parts):
    """Each is milliseconds, frames, and perhaps the kernel's."""
    scene, at = Sampled("app"), 0
    for ms, frames, *kernel in parts:
        scene.compute(at, at := at + ms * MS, frames, kernel="".join(kernel))
    scene.last_until(at)
    return scene


def test_time_on_a_cpu_is_shared_among_its_samples(b2a):
    scene = computing((500, "hash@a.c:3 load@a.c:9 main@a.c:20"),
                      (200, "hash@a.c:4 save@a.c:14 main@a.c:21"), (100, "hash@b.c:7"),
                      (200, "runtime=read fill@a.c:30", "clear_user read_zero vfs_read"))
    (row,) = rows_of(b2a, scene)
    assert code_of(row) == [("hash", "a.c:3", 700), ("fill", "a.c:30", 200), ("hash", "b.c:7", 100)]
    assert row["stack"] == ["hash", "load", "main"]
    assert "was computing, mostly in hash (a.c:3)." in (screen := screen_of(b2a, scene))
    assert "about 700.0 ms in hash (a.c:3) < mostly load < main\n" in screen
    assert "about 200.0 ms in the kernel's clear_user < fill (a.c:30)\n" in screen


def test_the_runtime_is_left_out_and_a_library_has_its_ends(b2a):
    scene = computing((100, "runtime=loads@json.py:1 library=parse@lib.py:2 library=send@lib.py:5 "
                            "library=get@lib.py:8 fetch@app.py:3 runtime=run@threading.py:9"))
    assert "  in parse < ... < get < fetch (app.py:3)\n" in screen_of(b2a, scene)


def test_time_that_is_spread_thinly_has_its_common_caller(b2a):
    scene = computing(*((20, f"pass{n}@a.c:1 optimize@a.c:90 main@a.c:99") for n in range(40)),
                      (200, "main@a.c:98"))
    assert "about 800.0 ms in many functions below optimize\n" in screen_of(b2a, scene)


def test_two_samples_name_nothing_on_the_screen(b2a):
    scene = computing((20, "hash@a.c:3"))
    scene.last_until(1000 * MS)
    assert code_of(rows_of(b2a, scene)[0]) == [("hash", "a.c:3", 20)]
    assert "hash" not in screen_of(b2a, scene)


def test_a_sample_is_not_lost_in_its_own_interrupt(b2a):
    scene = computing((100, "hash@a.c:3"))
    for ts in range(PERIOD // 2, 100 * MS, PERIOD):
        scene.event("interrupt.time", ts + 100_000, tid=10, ns=200_000)
    assert rows_of(b2a, scene)[0]["code"][0]["samples"] == 10


def test_sampled_short_waits_are_not_outweighed_by_one_slow_wait(b2a):
    scene = Sampled("app")
    for n in range(1800):
        scene.wait(1000 + n * MS // 2, 900 + (n + 1) * MS // 2)
        if n % 20 == 0:
            scene.sample(2000 + n * MS // 2, "poll@a.c:1", on_cpu=False)
    scene.wait(901 * MS, 1001 * MS, "retry@a.c:2")
    assert code_of(rows_of(b2a, scene)[0]) == [("poll", "a.c:1", 900), ("retry", "a.c:2", 100)]


def test_only_what_the_holder_did_during_the_wait_counts(b2a):
    """It has so many stretches that the walk takes them as sums."""
    scene = Sampled("request", "holder")
    for ts in range(MS, 3000 * MS, PERIOD):
        scene.wait(ts, ts + 1000, tid=11)
        scene.sample(ts + MS, "under_lock@a.c:1" if 1000 * MS < ts < 2000 * MS else "other@a.c:2",
                     tid=11)
    scene.mutex(1000 * MS - 5, 10, 77, 11)
    scene.wait(1000 * MS, 2000 * MS, "handle@a.c:3", FUTEX, by=11)
    row = next(row for row in rows_of(b2a, scene) if row["comm"] == "holder")
    assert (code_of(row), code_of(row["via"][0])) == \
        ([("under_lock", "a.c:1", 1000)], [("handle", "a.c:3", 1000)])


def test_the_gil_has_each_of_its_holders(b2a):
    assert [(row["comm"], row["via"][0]["cause"], row["via"][0]["resource"], *code_of(row))
            for row in rows_of(b2a, behind_the_gil())[:2]] == [
        ("first", "lock", "GIL", ("parse", "app.py:3", 300)),
        ("second", "lock", "GIL", ("render", "app.py:6", 101))]


@pytest.mark.parametrize("name, cause", [("request", "gc"), ("GC Thread#0", "lock")])
def test_a_pause_is_a_wait_that_the_jvms_own_thread_ends(b2a, name, cause):
    scene = Sampled(name, "VM Thread")
    scene.wait(MS, 501 * MS, call=FUTEX, by=11)
    assert rows_of(b2a, scene)[0]["via"][0]["cause"] == cause


def test_a_frames_name_stays_text(b2a):
    scene = computing((100, "\x1b[2J</script>@a.py:1"))
    assert "\x1b" not in screen_of(b2a, scene)
    assert "[2J</script>" not in b2a.run("-F", "html", "--tid", 10, scene)
