"""The pairing of spans, and flame graphs, on made-up traces."""

import re

import pytest
import struct

from support.scenes import Scene
from support.viewers import in_browser
from support.writer import Trace, text


def application(*events):
    trace = Scene()
    trace.task(11, "db", pid=10)
    for name in events:
        trace.describe(name, "id:UINT32 what:TEXT" if "req" in name else "")
    return trace


def test_spans_nest_for_each_thread(b2a):
    trace = application("db.a__start", "db.a__done", "b.entry", "b.return", "db.lone__start")
    for ts, (event, tid) in enumerate([
            ("db.a__done", 10), ("db.a__start", 10), ("db.a__start", 11), ("b.entry", 10),
            ("b.entry", 10), ("b.return", 10), ("db.a__done", 11), ("b.return", 10),
            ("db.a__done", 10), ("db.lone__start", 10), ("b.entry", 11)], start=1):
        trace.event(event, ts, tid=tid)
    rows = b2a.database(trace).rows("SELECT name, provider, tid, dur, depth, parent_id FROM spans")
    assert rows == [("a", "db", 10, None, None, None), ("b", None, 10, 1, 2, 4),
                    ("a", "db", 11, 4, 0, None), ("b", None, 10, 4, 1, 2),
                    ("a", "db", 10, 7, 0, None), ("b", None, 11, None, None, None)]
    assert re.search(r"db.a__done +<7ns>", b2a.run(trace))


def test_no_span_is_paired_across_a_loss(b2a):
    trace = application("a_begin", "a_end")
    trace.event("a_begin", 1)
    trace.loss(2, 3, 2)
    trace.event("a_end", 4)
    assert b2a.database(trace).column("SELECT dur FROM spans") == [None, None]


def test_a_rule_pairs_across_threads(b2a):
    trace = application("web.request", "web.req_reply")
    for number in range(1000):
        trace.event("web.request", 1 + number, id=number, what=f"/page{number}")
        trace.event("web.req_reply", 5000 - number, tid=20, id=number)
    for rule in ("http=web.request,web.req_reply,id", "http = web:request(id), req_reply(id)"):
        assert b2a.database("--span", rule, trace).rows(
            "SELECT name, key, text, dur, tid, end_tid FROM spans ORDER BY key") == \
            [("http", n, f"/page{n}", 4999 - 2 * n, 10, 20) for n in range(1000)]
    b2a.run("--span", "web.request,web.reply", trace, status=2)
    assert "no event web.reply" in b2a.warnings


def test_the_report_explains_a_span(b2a):
    trace = application("db.req__start", "db.req__done")
    trace.event("db.req__start", 500, what="COMMIT")
    trace.event("db.req__done", trace.read(1000, device=9000) + 250)
    database = b2a.database(trace)
    assert dict(database.rows("SELECT cause, ns FROM spans JOIN causes USING (operation_id)")) == \
        {"device": 9000, "running": 950, "runqueue": 50}
    assert database.rows("SELECT kind, span_id FROM operations") == [("syscall", 1), ("span", 1)]
    report = b2a.run("-F", "latency", trace)
    assert report.startswith("90% of the slowest span, req, went to the device sda.")
    assert "its longest wait: 9.3us in pread64 of /data" in report
    assert "Time in 1 I/O operation," in report


def with_stacks():
    trace = Trace()
    trace.task(10, "a;<b>")
    trace.describe("hit", "size:UINT32 kernel:UINT64:stack user:STACK:code")
    for stack, (functions, size) in enumerate([("leaf;root;", 3), ("root;", 2), ("root2;", 5)], 1):
        trace.control(12, struct.pack("<Q", stack | 1 << 48) + text(functions))
        trace.event("hit", stack, size=size, kernel=stack | 1 << 48)
    return trace


def test_folded_stacks(b2a):
    assert b2a.run("-F", "folded", "--weight", "size", with_stacks()) == \
        "a:<b>;root2_[k] 5\na:<b>;root_[k] 2\na:<b>;root_[k];leaf_[k] 3\n"
    b2a.run("-o", "none.svg", Scene(), status=1)
    assert "record with --stacks" in b2a.warnings and not list(b2a.folder.glob("none*"))


@pytest.mark.integration
def test_a_flame_graph_zooms_and_searches(b2a):
    picture = b2a.run("-F", "flamegraph", "--weight", "size", with_stacks())
    click = "<script>boxes.find(frame => frame.name == 'root').element.onclick()</script></svg>"
    (b2a.folder / "clicked.svg").write_text(picture.rstrip().removesuffix("</svg>") + click)
    shown = in_browser(b2a.folder / "clicked.svg", "#LEAF")
    assert ">LEAF: 30.0%<" in shown and ">Zoom out<" in shown
    assert re.search(r'class="frame found"[^>]* width="60%"[^>]*><title>leaf: 3, 30.0%', shown)


def test_calls_that_an_exception_has_left_have_no_end(b2a):
    scene = Scene()
    for name in "outer.entry", "outer.return", "inner.entry", "inner.return":
        scene.describe(name, "call_id:UINT64:id")
    for ts, name in enumerate(["outer.entry", "inner.entry", "inner.entry", "inner.return",
                               "inner.entry", "outer.return", "inner.entry", "inner.return"]):
        scene.event(name, 100 * (ts + 1), call_id=1 + name.startswith("inner"))
    assert b2a.database(scene).rows("SELECT name, dur, depth FROM spans ORDER BY ts") == [
        ("outer", 500, 0), ("inner", None, None), ("inner", 100, 1), ("inner", None, None),
        ("inner", 100, 0)]
