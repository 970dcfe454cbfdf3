"""--budget: latency limits that fail a job."""

import subprocess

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


@pytest.mark.parametrize("ms, status", [(5, 0), (300, 5)])
def test_a_call_that_an_exception_has_left_may_have_been_slow(b2a, ms, status):
    run = Run()
    for name in "query.entry", "query.return":
        run.describe(name, "call_id:UINT64:id")
    run.event("query.entry", 100, call_id=1)
    run.event("query.entry", ms * MS, call_id=1)
    run.event("query.return", ms * MS + 10, call_id=1)
    b2a.run("--budget", "query:max<10ms", run, status=status)
    assert ("the end of 1 is not in the trace" in b2a.warnings) == bool(status)


def test_filters_choose_what_is_judged(b2a):
    run = Run().commits(10).commits(10, 50 * MS, tid=20)
    b2a.run("--budget", "fsync:max<5ms", run, status=4)
    b2a.run("--budget", "fsync:max<5ms", "--comm", "db", run)


@pytest.mark.parametrize("budget, lost, verdict, status", [
    ("max<1h", 1, "undecided", 5), ("p90<95ms", 3, "kept", 0), ("p90<95ms", 30, "undecided", 5),
    ("p50<20ms", 3, "broken", 4), ("p50<20ms", 300, "undecided", 5), ("max<5ms", 300, "broken", 4)])
def test_a_loss_leaves_undecided_what_it_could_change(b2a, budget, lost, verdict, status):
    run = hundred()
    run.loss(run.at, run.at + 10, lost)
    (result,) = b2a.report("--budget", f"fsync:{budget}", run, status=status)["budgets"]
    assert result["verdict"] == verdict and f"is {verdict}" in b2a.warnings.lower()


@pytest.mark.parametrize("percent", [79, 1])
def test_a_report_that_missed_much_says_so_first(b2a, percent):
    run = Run().commits(100)
    events = b2a.database(run).one("SELECT events FROM traces")
    run.loss(run.at, run.at + 10, round(events * percent / (100 - percent)))
    for report in b2a.run("-F", "why", run), b2a.report(run)["findings"][0]:
        assert report.startswith("Much of the run is unseen: 79% of the events") == (percent == 79)


@pytest.mark.parametrize("stop, words", [
    ({"reason": 1, "command_runs": 1}, "still running when --duration ended it after 21"),
    ({"reason": 2, "command_runs": 1}, "still running when the recording ended"),
    ({"reason": 3}, "To leave room on its disk, the recording ended after 21"),
    ({"survivors": 3, "pid": 77, "comm": "nginx"}, "left nginx[77] and 2 more running")])
def test_a_recording_that_ended_too_soon_keeps_no_budget(b2a, stop, words):
    run = Run().commits(10)
    run.stop(21 * MS, **stop)
    assert words in b2a.run("-F", "why", "--budget", "fsync:max<1h", run, status=5)
    assert "is UNDECIDED" in b2a.warnings
    b2a.run("--budget", "fsync:max<1us", run, status=4)


@pytest.mark.parametrize("reason", [0, 1, 2])
def test_a_recording_of_no_command_may_end_at_any_time(b2a, reason):
    run = Run().commits(10)
    run.stop(run.at, reason)
    b2a.run("--budget", "fsync:max<1h", run)


def test_a_reader_that_has_seen_enough_does_not_hide_the_verdict(b2a):
    trace = b2a.as_argument(Run().commits(2000).commit(SECOND))
    result = subprocess.run(["bash", "-c", '"$@" | head -1; exit ${PIPESTATUS[0]}', "-",
                             b2a.program, "--budget", "fsync:max<1s", "-F", "jsonl", trace],
                            capture_output=True, text=True)
    assert result.returncode == 4 and "is BROKEN" in result.stderr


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
