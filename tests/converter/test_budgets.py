"""--budget: latency limits that fail a job."""

import pytest

from support.runs import MS, SECOND, Run
from support.scenes import PREAD, SLEEPING


def hundred():
    """Calls of 1 to 100 ms."""
    run = Run()
    for ms in range(1, 101):
        run.commit(ms * MS - 200)
    return run


@pytest.mark.parametrize("measure, ms", [("p50", 50), ("p90", 90), ("p99", 99), ("p999", 100),
                                         ("max", 100)])
def test_the_limit_is_exact(b2a, measure, ms):
    trace = b2a.as_argument(hundred())
    b2a.run("--budget", f"fsync:{measure}<{ms}ms", trace, status=4)
    assert "is BROKEN" in b2a.warnings and "went to the device sda" in b2a.warnings
    for kept in f"<={ms}ms", f"<{ms * MS + 1}ns":
        b2a.run("--budget", f"fsync:{measure}{kept}", trace)
        assert "is kept" in b2a.warnings


@pytest.mark.parametrize("budget", ["fsync:p99<20ms", " fsync : P99 < 20 ms ", "FSYNC:p99<0.02s",
                                    "*sync:p99<20000us", "fsync:p99<20ms\r"])
def test_as_people_type_it(b2a, budget):
    (result,) = b2a.report("--budget", budget, hundred(), status=4)["budgets"]
    assert (result["limit_ns"], result["count"], result["broken"]) == (20 * MS, 100, True)
    assert result["ns"] == pytest.approx(99 * MS, rel=0.02)


@pytest.mark.parametrize("budget, words", [
    ("fsync:p99", "in quotes"), ("fsync<20ms", "is not like"), ("fsync:p95<2ms", "is not p50"),
    ("fsync:p99<20", "give the unit"), ("fsync:p99<soon", "soon"), ("fsinc:max<1s", "fsync"),
    ("read:max<1s", 'no whole operation or span is named "read"')])
def test_a_budget_that_cannot_be_judged_is_an_error(b2a, budget, words):
    b2a.run("--budget", budget, "--budget", "fsync:max<1h", hundred(), status=2)
    assert words in b2a.warnings


def test_every_budget_is_judged_and_the_output_is_whole(b2a):
    run = hundred().commit(call=PREAD)
    database = b2a.database("--budget", "pread:max<2ms", "--budget", "fsync:p50<2ms", run, status=4)
    assert b2a.warnings.count("is kept") == b2a.warnings.count("is BROKEN") == 1
    assert database.one("SELECT count(*) FROM operations") == 101


@pytest.mark.parametrize("limit", ["p50<20ms", "max<1h"])
def test_a_stuck_operation_breaks_it(b2a, limit):
    b2a.run("--budget", f"fsync:{limit}", Run().commits(500).hang(2 * SECOND), status=4)
    assert "one is stuck, for 2.00s" in b2a.warnings
    b2a.run("--budget", f"fsync:{limit}", Run().hang(2 * SECOND), status=4)
    b2a.run("--budget", f"fsync:{limit}", Run().commits(500).hang(MS))


def test_a_span_has_a_budget(b2a):
    run = Run()
    run.describe("db.commit__start", "")
    run.describe("db.commit__done", "")
    for ms in 5, 30:
        run.event("db.commit__start", run.at - 1)
        run.event("db.commit__done", run.commit(ms * MS).at - 10)
    b2a.run("--budget", "commit:p50<10ms", run)
    b2a.run("--budget", "commit:max<10ms", run, status=4)
    run.event("db.commit__start", run.at - 1)
    b2a.run("--budget", "commit:p50<1h", run.hang(2 * SECOND), status=4)


def test_filters_choose_what_is_judged(b2a):
    run = Run().commits(10).commits(10, 50 * MS, tid=20)
    b2a.run("--budget", "fsync:max<5ms", run, status=4)
    b2a.run("--budget", "fsync:max<5ms", "--comm", "db", run)


def test_a_kept_budget_tells_of_lost_events(b2a):
    run = Run().commits(10)
    run.loss(run.at, run.at + 10, 3)
    b2a.run("--budget", "fsync:max<5ms", run)
    assert "a slow one may be among them" in b2a.warnings


def test_an_unfinished_call_counts_once_it_is_over_the_limit(b2a):
    run = Run().commit(call=PREAD)
    run.enter(run.at, PREAD)
    run.switch(run.at + 100, 10, 0, SLEEPING)
    run.last_until(run.at + SECOND)
    b2a.run("--budget", "pread:max<100ms", run, status=4)
    b2a.run("--budget", "pread:max<2s", run)
    assert "of 1." in b2a.warnings


def test_two_in_one_option_are_refused(b2a):
    b2a.run("--budget", "fsync:p99<20ms,read:max<1s", Run().commit(), status=2)
    assert "once for each" in b2a.warnings
