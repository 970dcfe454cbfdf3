"""CTF through babeltrace2, and Perfetto through protoc."""

import pytest

from support import viewers
from support.paths import SOURCE
from support.scenes import PREAD, SLEEPING, Scene, awkward
from support.served import blocked_loop
from support.writer import NO_CPU, START, ticks

FIXTURES = pytest.mark.parametrize("trace", sorted((SOURCE / "tests/fixtures").glob("*.lket")),
                                   ids=lambda path: path.stem)


def to_ctf(b2a, *traces, **options):
    folder = b2a.new_path(".ctf")
    b2a.run("-o", f"{folder}/", *traces, **options)
    return folder


@FIXTURES
def test_ctf_has_what_trace_compass_looks_for(b2a, trace):
    folder = to_ctf(b2a, trace)
    assert 'domain = "kernel"' in (folder / "metadata").read_text()
    first = {}
    for _, _, name, _, fields in viewers.check_ctf(folder, b2a.events(trace)):
        first.setdefault(name, fields)
    for name, wanted in {
            "sys_pread64": "fd", "exit_syscall": "ret", "sched_wakeup": "comm tid prio target_cpu",
            "sched_switch": "prev_comm prev_tid prev_prio prev_state next_comm next_tid next_prio",
            "sched_process_exec": "filename", "sched_process_exit": "tid",
            "block_rq_issue": "dev sector nr_sector rwbs", "block_rq_complete": "dev rwbs",
            "lttng_statedump_process_state": "tid pid ppid name status"}.items():
        assert set(wanted.split()) <= set(first[name])
    assert first["lttng_statedump_block_device"] == {"dev": 8 << 20, "diskname": "sda"}
    assert (first["block_rq_issue"]["rwbs"], first["sched_wakeup"]["prio"] < 40) == (4, True)


def test_ctf_keeps_odd_events_and_losses(b2a):
    trace = awkward()
    trace.describe("sys_mine", "struct:INT8 _x:INT8")
    trace.event("sys_mine", 900, struct=1, _x=2)
    trace.loss(1, 2, 5, cpu=3)
    trace.loss(950, 960, 7, cpu=NO_CPU, reason=2)
    viewers.check_ctf(to_ctf(b2a, trace), b2a.events(trace))


def test_ctf_of_many_packets_and_of_two_traces(b2a):
    trace = ticks(6000)
    viewers.check_ctf(to_ctf(b2a, trace), b2a.events(trace))
    assert len(viewers.read_ctf(to_ctf(b2a, ticks(3), ticks(4, trace_id=5)))[0]) == 7


def test_a_ctf_folder_appears_whole_or_not_at_all(b2a):
    folder = to_ctf(b2a, ticks(3))
    b2a.run("-o", folder, ticks(4), status=1)
    assert "exists" in b2a.warnings and len(viewers.read_ctf(folder)[0]) == 3
    b2a.run("-o", "new.ctf", "-e", "tock", ticks(4), status=2)
    assert [path for path in b2a.folder.iterdir() if path.is_dir()] == [folder]


def test_perfetto_ties_calls_to_requests(b2a):
    scene = Scene()
    end = scene.read(1000, queue=200, device=3000)
    scene.io(2, 20, 1500, 1600, 9000)
    scene.loss(20000, 21000, 4, cpu=1)
    shown = viewers.Perfetto(b2a, scene)
    (call, request), (instant, neighbours) = shown.flows
    assert (call.track["thread"], *call[1:4]) == \
        ({"pid": 10, "tid": 10, "name": "db"}, "pread64", START + 1000, START + end)
    assert (shown.parent_name(request.track), *request[1:4]) == \
        ("sda", "read", START + 1100, START + 4300)
    assert request.notes["queue_ns"] == 200 and call.notes["path"] == "/data"
    assert (instant.name, neighbours.end) == ("submit", START + 9000)
    assert neighbours.track != request.track
    assert shown.counts == {"sda": [1, 2, 1, 0]}
    assert [(switch["prev_pid"], switch["prev_state"], switch["next_comm"])
            for _, _, switch in shown.scheduling("switch")] == [(10, 2, "backup"), (20, 0, "db")]
    assert [(cpu, waking["pid"]) for _, cpu, waking in shown.scheduling("waking")] == [(0, 10)]
    assert [bundle["cpu"] for bundle in shown.bundles if bundle.get("lost")] == [1]


def test_perfetto_has_each_request_with_its_causes(b2a):
    shown = viewers.Perfetto(b2a, blocked_loop())
    lanes = {}
    for item in sorted(shown.slices, key=lambda item: (item.start, -item.end, item.name)):
        if item.track.get("name") == "requests":
            lanes.setdefault(item.track["uuid"], []).append((item.name, item.end - item.start))
    assert list(lanes.values()) == [
        [("request", 300_000_000), ("running", 300_000_000)],
        [("request", 201_000_000), ("backlog", 200_000_000), ("running", 1_000_000)]]


@FIXTURES
def test_perfetto_agrees_with_the_tables(b2a, trace):
    shown, database = viewers.Perfetto(b2a, trace), b2a.database(trace)
    path = [item for item in shown.slices if item.track.get("name", "").startswith("critical path")]
    assert sum(item.end + 1 - item.start for item in path) == \
        database.one("SELECT sum(ns) FROM critical_path")
    assert sorted(item[1:4] for item in shown.slices if item not in path) == sorted(database.rows(
        "SELECT name, ts, ts + dur FROM syscalls WHERE dur NOT NULL UNION ALL "
        "SELECT op, ts, ts + dur FROM block_requests WHERE dur NOT NULL"))
    switches = {(ts, cpu, switch["prev_pid"], switch["next_pid"])
                for ts, cpu, switch in shown.scheduling("switch")}
    recorded = set(database.rows("SELECT ts, cpu, prev_tid, next_tid FROM tskdispatch_ctxswitch"))
    assert switches >= recorded and all(0 in switch[2:] for switch in switches - recorded)
    assert len(shown.flows) == database.one("SELECT count(dur) FROM block_requests WHERE tid")
    assert shown.processes[database.one("SELECT target_pid FROM traces")] == database.one(
        "SELECT comm FROM tasks, traces WHERE tid = target_pid")
    assert [source.name for source, target in shown.flows if target.name == "read"] == \
        ["pread64"] * 8


def test_perfetto_keeps_odd_events_and_takes_one_trace(b2a):
    notes = [item.notes for item in viewers.Perfetto(b2a, awkward()).instants]
    assert (notes[0]["order"], notes[0]["Select"]) == (2**64 - 1, -2**63)
    b2a.run("-o", "two.pftrace", ticks(1), ticks(1, trace_id=5), status=2)
    assert "holds one trace" in b2a.warnings


def test_nobody_is_shown_running_through_switches_that_are_missing(b2a):
    """As when the recorder, task 20 here, leaves its CPU idle and later takes it from idle."""
    scene = Scene()
    scene.switch(1000, 10, 20)
    scene.call(PREAD, 1100, 1200, tid=20)
    scene.switch(50_000, 0, 10)
    scene.switch(51_000, 10, 0, SLEEPING)
    scene.call(PREAD, 90_000, 90_100, tid=20)
    scene.switch(91_000, 20, 10)
    scene.loss(92_000, 95_000, 4, cpu=0)
    scene.call(PREAD, 96_000, 96_100)
    scene.switch(97_000, 10, 0)
    expected = [(1000, 20), (1201, 0), (50_000, 10), (51_000, 0), (89_999, 20), (91_000, 10),
                (91_001, 0), (95_999, 10), (97_000, 0)]
    assert [(ts - START, switch["next_pid"])
            for ts, _, switch in viewers.Perfetto(b2a, scene).scheduling("switch")] == expected
    assert [(ts - START, fields["next_tid"]) for ts, _, name, _, fields in
            viewers.read_ctf(to_ctf(b2a, scene))[0] if name == "sched_switch"] == expected


def test_perfetto_has_the_function_that_a_thread_was_blocked_in(b2a):
    scene = Scene()
    scene.sleep(1000, 5000, iowait=1, slept_in="io_schedule folio_wait_bit_common filemap_read")
    scene.sleep(6000, 9000, slept_in="jbd2_log_wait_commit")
    scene.sleep(9100, 9200)
    shown = viewers.Perfetto(b2a, scene)
    assert [(ts - START, reason["pid"], shown.symbols[reason["caller"]], reason["io_wait"])
            for ts, _, reason in shown.scheduling("reason")] == \
        [(5000, 10, "folio_wait_bit_common", 1), (9000, 10, "jbd2_log_wait_commit", 0)]
