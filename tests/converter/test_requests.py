"""A request is a turn on a connection, and its time is explained to the nanosecond."""

import random

import pytest

from support.runs import MS, SECOND
from support.scenes import FLOCK, FUTEX, HARDIRQ, PREAD, READ, SLEEPING, UNINTERRUPTIBLE
from support.served import (EPOLL_WAIT, FLAGS, End, Served, accepted, blocked_loop, connected,
                            machines, steady)

PHASES = "accept_ns, read_ns, serve_ns, send_ns"


def near(ns):
    return pytest.approx(ns, rel=0.01)


def path_of(report, keys="comm cause"):
    return [(*map(row.get, keys.split()), row["ns"]) for row in report["critical_path"]]


def causes_of(b2a, *scenes, keys="cause, root_cause"):
    """For each request in turn, the time by those columns."""
    db = b2a.database(*scenes)
    return [{row[:-1]: row[-1] for row in db.rows(
        f"SELECT {keys}, sum(ns) FROM causes WHERE operation_id = ? GROUP BY {keys}", number)}
        for number in db.column("SELECT operation_id FROM service_requests ORDER BY ts")]


def kinds_of(b2a, scene):
    return b2a.database(scene).column("SELECT kind FROM service_requests ORDER BY ts")


def test_the_phases_add_up(b2a):
    scene = Served()
    end = End(scene, 1, 10, True, 80, "198.51.100.7").open(1 * MS)
    end.arrive(2 * MS, 70, "unaccepted")
    end.accept(5 * MS)
    end.read(12 * MS)
    end.send(25 * MS, 300, "full")
    end.send(42 * MS, 200)
    end.close(50 * MS)
    assert b2a.database(scene).rows(
        f"SELECT kind, service, client_address, comm, dur, {PHASES}, request_bytes, answer_bytes "
        "FROM service_requests") == [("request", "192.0.2.1:80", "198.51.100.7:40001", "web",
                                      41 * MS, 4 * MS, 7 * MS, 13 * MS, 17 * MS, 70, 500)]
    assert sum(causes_of(b2a, scene)[0].values()) == 41 * MS


def test_a_client_that_connects_early_has_not_waited_for_that(b2a):
    assert b2a.database(steady([MS])).rows(f"SELECT dur, {PHASES} FROM service_requests") == \
        [(MS, 0, 0, MS, 0)]


def test_another_requests_work_is_not_this_ones_own(b2a):
    assert causes_of(b2a, blocked_loop()) == [
        {("running", "running"): 300 * MS},
        {("backlog", "running"): 200 * MS, ("running", "running"): MS}]
    assert "203.0.113.9" in b2a.run("-F", "why", "--pid", 10, blocked_loop())


def test_the_service_goes_on_through_a_pool(b2a):
    scene = Served()
    scene.start(11, "worker", pid=10)
    end = accepted(scene)
    end.expect(100, SECOND)
    scene.wait(100, SECOND + MS, 11, FUTEX, by=10)
    scene.enter(SECOND + 2 * MS, PREAD, 11, cpu=11, fd=3, file=scene.data)
    scene.io(1, 11, SECOND + 2 * MS, SECOND + 2 * MS, SECOND + 202 * MS, cpu=11)
    scene.sleep(SECOND + 2 * MS, SECOND + 202 * MS, 11, UNINTERRUPTIBLE, iowait=1, cpu=11)
    scene.leave(SECOND + 202 * MS, PREAD, 4096, 11, cpu=11)
    end.send(SECOND + 203 * MS, tid=11)
    scene.wait(SECOND + 2 * MS, 2 * SECOND)
    assert path_of(b2a.report("--pid", 10, scene)) == [
        ("worker", "device", 200 * MS), ("worker", "running", 2 * MS), ("web", "running", MS)]


def proxied():
    """One event loop asks two upstreams, and has the quick answer while the slow one is due."""
    scene = Served("proxy")
    scene.start(30, "archive")
    scene.start(31, "cache")
    slow, quick = accepted(scene), accepted(scene)
    archive, cache = accepted(scene, tid=30, port=81), accepted(scene, tid=31, port=82)
    to_archive = connected(scene, archive.number, port=81)
    to_cache = connected(scene, cache.number, port=82)
    slow.expect(100, SECOND)
    to_archive.send(SECOND + MS)
    archive.expect(100, SECOND + MS + 1, call=READ)
    scene.pause(SECOND + MS + 1, SECOND + 400 * MS, 30)
    archive.send(SECOND + 400 * MS)
    quick.expect(SECOND + MS, SECOND + 100 * MS)
    to_cache.send(SECOND + 101 * MS)
    cache.expect(100, SECOND + 101 * MS + 1, call=READ)
    cache.send(SECOND + 105 * MS)
    to_cache.expect(SECOND + 101 * MS, SECOND + 105 * MS + 1)
    quick.send(SECOND + 106 * MS)
    to_archive.expect(SECOND + 106 * MS, SECOND + 400 * MS + 1)
    slow.send(SECOND + 401 * MS)
    return scene


def test_each_request_of_a_proxy_leads_to_its_own_upstream(b2a):
    rows = path_of(b2a.report("--service", 80, proxied()))
    assert rows[:2] == [("archive", "sleep", 399 * MS - 1), ("cache", "running", 4 * MS - 1)]
    assert sum(ns for *_, ns in rows) == 407 * MS


def test_the_slow_requests_are_set_against_the_usual_ones(b2a):
    report = b2a.report("--pid", 10, steady([MS] * 97 + [500 * MS] * 3))
    (service,) = report["services"]
    assert report["subject"]["kind"] == "requests"
    assert [service[key] for key in "address comm count p50 p99 max total_ns slow_count".split()] \
        == ["192.0.2.1:80", "web", 100, near(MS), near(500 * MS), 500 * MS, 1597 * MS, 3]
    assert [(row["cause"], row["ns"]) for row in service["slow_path"]] == \
        [("sleep", 1497 * MS), ("running", 3 * MS)]
    assert "spent 499.0 ms on that step, and a usual one no time" in " ".join(report["findings"])


def test_a_healthy_service_gets_no_advice(b2a):
    screen = b2a.run("-F", "why", "--pid", 10, steady([MS] * 200))
    assert "Nothing stands out" in screen and "Next:" not in screen


def test_a_request_that_is_never_answered_is_explained_but_has_no_latency(b2a):
    scene = Served()
    accepted(scene).expect(100, SECOND)
    scene.enter(SECOND, FLOCK, cpu=10, fd=3, file=scene.data)
    scene.switch(SECOND, 10, 0, SLEEPING, cpu=10)
    scene.last_until(4 * SECOND)
    (service,) = b2a.report("--pid", 10, scene)["services"]
    assert (service["count"], service["others"]) == (0, {"unanswered": 1})
    assert service["critical_path"][0]["resource"] == "file lock on /data"


def test_a_last_message_on_a_unix_socket_is_not_taken_for_a_hung_request(b2a):
    scene = Served()
    scene.start(30, "client")
    end = End(scene, 1, 10, True, 0, "")
    end.names["local_address"] = "/run/db.sock"
    end.record("arrive", MS, "unix opened", tid=30, origin=1)
    end.record("arrive", 2 * MS, "unix", tid=30)
    end.record("read", 3 * MS, "unix", **end.names)
    scene.wait(4 * MS, 5 * SECOND, call=FUTEX)
    (service,) = b2a.report("--pid", 10, scene)["services"]
    assert (service["others"], service["total_ns"]) == ({"unanswered": 1}, 0)
    assert b2a.database(scene).column("SELECT dur FROM service_requests") == [None]


def pipelined(scene, end):
    for at in range(SECOND, SECOND + 30 * MS, 10 * MS):
        end.arrive(at)
        end.read(at + MS)
        end.arrive(at + 2 * MS)
        end.send(at + 3 * MS)
        end.read(at + 4 * MS)
        end.send(at + 5 * MS)


def multiplexed(scene, end):
    end.expect(100, SECOND)
    end.expect(SECOND, SECOND + MS)
    end.send(SECOND + 2 * MS)
    scene.wait(SECOND + 2 * MS, SECOND + 200 * MS)
    end.send(SECOND + 200 * MS)


def stream(scene, end):
    end.expect(100, SECOND)
    for at in range(SECOND, 2 * SECOND, 100 * MS):
        scene.pause(at, at + 100 * MS)
        end.send(at + 100 * MS)


def long_poll(scene, end):
    end.expect(100, SECOND)
    scene.wait(SECOND, 30 * SECOND)
    end.send(30 * SECOND)


def partial(scene, _):
    end = End(scene, 99, 10, True, 80, "198.51.100.7")
    end.read(SECOND)
    end.send(2 * SECOND)


@pytest.mark.parametrize("traffic", [pipelined, multiplexed, stream, long_poll, partial])
def test_what_is_no_request_is_labelled_and_stays_out_of_the_latencies(b2a, traffic):
    scene = Served()
    traffic(scene, accepted(scene))
    assert set(kinds_of(b2a, scene)) == {traffic.__name__}
    report = b2a.report("--pid", 10, scene)
    (service,) = report["services"]
    assert (service["count"], service["p50"], list(service["others"])) == \
        (0, None, [traffic.__name__])
    durations = b2a.database(scene).column("SELECT DISTINCT dur FROM service_requests")
    assert durations == [29 * SECOND if traffic is long_poll else None]


def test_answers_that_alternate_with_other_requests_are_not_taken_for_theirs(b2a):
    """Two requests are always open, each takes 200 ms, and a proxy answers one every 100."""
    scene = Served()
    end = accepted(scene)
    upstreams = [connected(scene, 50 + number, port=81) for number in range(2)]
    end.expect(100, SECOND)
    upstreams[1].send(SECOND + MS)
    end.send(SECOND + 2 * MS)
    for number in range(6):
        at = SECOND + (number + 1) * 100 * MS
        end.expect(at - 97 * MS, at - 96 * MS)
        upstreams[number % 2].send(at - 95 * MS)
        upstreams[1 - number % 2].expect(at - 95 * MS, at)
        end.send(at + MS)
    assert kinds_of(b2a, scene)[1:] == ["multiplexed"] * 6
    screen = b2a.run("-F", "why", "--pid", 10, scene)
    assert "cannot tell how long" in screen and "Nothing stands out" not in screen


@pytest.mark.parametrize("last_answers, doubted", [(1, 0), (3, 5)])
def test_answers_that_come_alone_at_the_end_put_the_earlier_times_in_doubt(b2a, last_answers,
                                                                           doubted):
    scene = Served()
    end = accepted(scene)
    for number in range(5 + last_answers):
        at = SECOND + number * 20 * MS
        if number <= 5:
            end.expect(at + 1, at + MS)
        scene.wait(at + MS, at + 20 * MS)
        end.send(at + 20 * MS)
    report = b2a.report("--pid", 10, scene)
    assert report["services"][0]["doubted"] == doubted
    assert ("may have been multiplexed" in report["findings"][0]) == bool(doubted)


def test_after_one_overlap_only_an_answer_that_follows_from_its_request_is_timed(b2a):
    scene = Served()
    end = accepted(scene)
    multiplexed(scene, end)
    end.expect(2 * SECOND, 3 * SECOND)
    end.send(3 * SECOND + 50 * MS)
    end.expect(3 * SECOND + 50 * MS, 4 * SECOND)
    scene.wait(4 * SECOND, 4 * SECOND + 50 * MS)
    end.send(4 * SECOND + 50 * MS)
    assert kinds_of(b2a, scene) == ["multiplexed", "request", "multiplexed"]


def test_a_request_that_comes_with_the_end_of_a_handshake_is_timed(b2a):
    scene = Served()
    end = accepted(scene)
    end.expect(100, 50 * MS)
    end.send(51 * MS)
    multiplexed(scene, end)
    assert b2a.database(scene).column("SELECT dur FROM service_requests ORDER BY ts") == \
        [MS, 200 * MS]


@pytest.mark.parametrize("size, at, ns", [(9, MS, 5 * MS), (200, MS, SECOND + 4 * MS),
                                          (9, 900 * MS, 105 * MS)],
                         ids=["acknowledgement", "headers", "first half"])
def test_a_message_that_needs_no_answer_does_not_begin_the_next_request(b2a, size, at, ns):
    scene = Served()
    scene.start(30, "client")
    end = accepted(scene)
    client = connected(scene, end.number, tid=30)
    for since, until, message, takes in [(100, SECOND - MS, 100, MS),
                                         (SECOND, SECOND + at, size, 0),
                                         (SECOND + at, 2 * SECOND, 100, 5 * MS)]:
        client.send(until - 1, message)
        end.expect(since + 1, until, message)
        if takes:
            end.send(until + takes)
            client.expect(until, until + takes + 1)
    db = b2a.database(scene)
    assert db.column("SELECT dur FROM service_requests ORDER BY ts") == [MS, ns]
    assert db.column("SELECT dur - 2 FROM client_requests ORDER BY ts") == [MS, ns]


def test_a_turn_during_a_loss_is_not_timed(b2a):
    scene = steady([MS, 50 * MS, MS])
    scene.loss(2 * SECOND + 10 * MS, 2 * SECOND + 20 * MS, 5, cpu=10)
    assert kinds_of(b2a, scene) == ["request", "partial", "request"]


def two_services():
    scene = steady([MS] * 3)
    scene.start(30, "admin")
    return steady([5 * MS] * 2, 8080, scene, 30)


@pytest.mark.parametrize("typed", ["8080", ":8080", "192.0.2.1:8080", " 8080 ", "*:8080",
                                   "http://192.0.2.1:8080/"])
def test_a_service_is_chosen_as_people_write_its_address(b2a, typed):
    report = b2a.report("--service", typed, two_services())
    assert [(service["comm"], service["count"]) for service in report["services"]] == [("admin", 2)]
    assert report["subject"]["ns"] == 10 * MS


def test_a_service_that_is_not_there_is_named(b2a):
    b2a.run("-F", "why", "--service", 81, two_services())
    assert "nothing passes --service 81" in b2a.warnings


@pytest.mark.parametrize("budget, status", [("request:p99<20ms", 4), ("request:p50<20ms", 0)])
def test_budgets_know_requests(b2a, budget, status):
    b2a.run("-F", "why", "--budget", budget, steady([MS] * 9 + [50 * MS]), status=status)


def test_a_comparison_sees_a_service_slow_down(b2a):
    screen = b2a.run("-F", "why", "--baseline", steady([MS] * 30), steady([300 * MS] * 30))
    assert "requests to web" in screen.split("\n\n")[0] and "No change" not in screen


@pytest.mark.parametrize("is_here, task", [(True, ("db", "sleep")), (False, ("shop", "network"))])
def test_a_clients_timer_does_not_end_its_wait_for_an_answer(b2a, is_here, task):
    scene = Served("shop")
    scene.start(30, "db")
    served = accepted(scene, tid=30) if is_here else None
    asking = connected(scene, 1)
    for at, ns in (100, MS), (SECOND, 300 * MS):
        asking.send(at)
        if served:
            served.expect(max(at - 900 * MS, 50), at + 1, call=READ)
            scene.pause(at + 1, at + ns - 1, 30)
            served.send(at + ns - 1)
        if ns > MS:
            scene.wait(at, at + 250 * MS, context=HARDIRQ)
        asking.expect(at + 250 * MS * (ns > MS), at + ns)
    rows = path_of(b2a.report("--pid", 10, "--from", "1s", scene))
    assert rows[0] == (*task, pytest.approx(300 * MS, abs=2))


@pytest.mark.parametrize("skew", [MS, SECOND + MS, 5000 * SECOND])
@pytest.mark.parametrize("order", [1, -1])
def test_a_wait_goes_on_into_another_machines_trace_whatever_its_clock(b2a, skew, order):
    lines = b2a.run("-F", "why", "--comm", "shop", *machines(skew)[::order])
    assert "300.0ms" in lines and "db[10] on the host b" in lines
    rows = b2a.database(*machines(skew)[::order]).rows("""
        SELECT asked.dur, served.dur FROM client_requests asked
        JOIN service_requests served USING (connection_id, stream_offset)""")
    assert rows == [(302 * MS, 300 * MS)]


def disorderly(seed):
    """Socket events in no order that a kernel would give, among sleeps and wake-ups."""
    chance, scene, now = random.Random(seed), Served(), 10
    tids = [10, 11, 30]
    scene.start(11, "worker", pid=10)
    scene.start(30, "client")
    ends = [End(scene, number, 10, is_server, 80, "198.51.100.7")
            for number in range(1, 5) for is_server in (True, False)]
    for _ in range(600):
        since, now = now, now + chance.choice([0, 10, MS, 20 * MS, SECOND])
        end, tid = chance.choice(ends), chance.choice(tids)
        if chance.random() < 0.3:
            scene.wait(since, now, tid, chance.choice([EPOLL_WAIT, FUTEX, READ]),
                       chance.choice([None, *set(tids) - {tid}]))
        event = chance.choice(["arrive", "read", "send"] * 4 + ["state"])
        end.received += chance.choice([9, 2000]) * (event == "arrive")
        end.sent += 50 * (event == "send")
        end.taken = end.received if event == "read" else end.taken
        flags = [flag for flag in FLAGS[3:] if chance.random() < 0.1 + 0.2 * (event == "state")]
        end.record(event, now, " ".join(flags + ["unix"] * (end.number == 4)), tid, **end.names)
    return scene


@pytest.mark.parametrize("seed", range(12))
def test_the_times_add_up_whatever_the_order_of_the_events(b2a, seed):
    db = b2a.database(disorderly(seed))
    assert db.one("SELECT count(*) FROM service_requests") > 10
    assert db.rows(f"""SELECT * FROM service_requests WHERE dur != {PHASES.replace(",", " +")}
        OR dur != (SELECT sum(ns) FROM causes WHERE operation_id = service_requests.operation_id)
        OR dur < 0""") == []
    for service in b2a.report("--pid", 10, disorderly(seed))["services"]:
        assert sum(row["ns"] for row in service["critical_path"]) == service["total_ns"]
    for output in "top", "html", "perfetto":
        b2a.run("-F", output, "-o", b2a.new_path(".out"), disorderly(seed))
