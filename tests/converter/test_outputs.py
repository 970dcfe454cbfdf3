"""Text, JSON, SQLite and info."""

import re

from support.converter import Database
from support.writer import I386, START, X86_64, Trace, ticks

READ, CLOSE, OPENAT, SIGRETURN, CLONE, EXECVE, EXIT_GROUP = 0, 3, 257, 15, 56, 59, 231
AWKWARD = b"a\"b'\n\x1b[2J\xc2\x9b\xe2\x80\xae\\x41\xc3"
AWKWARD_AS_DATA = "a\"b'\n\x1b[2J\x9b\u202e\\x5cx41\\xc3"


def test_text_is_aligned_and_spelled_out(b2a):
    trace = Trace()
    trace.task(10, "cat")
    trace.task(1234567, "caf\u00e9", pid=1234560)
    trace.describe("io", "device:UINT32:device op:UINT8:enum(0=read,1=write) "
                         "how:UINT8:flags(1=sync,2=meta) at:UINT64:hex")
    trace.call(OPENAT, 1000, 2_501_000, ret=-2, fd=-100, flags=0o2040002, path="/etc/no such")
    trace.event("io", 12 * 10**9, tid=1234567, cpu=12, context=2, op=1, how=7, at=255,
                device=trace.device(252, 290, "nvme0n1", partition=2))
    assert b2a.run(trace).splitlines() == [
        '   0.000001000   0       10      10 cat             syscall.entry  openat fd=-100 '
        'flags=O_RDWR|O_CLOEXEC|O_DIRECT path="/etc/no such"',
        '   0.002501000   0       10      10 cat             syscall.return openat '
        'ret=-2(ENOENT) <2.5ms>',
        '  12.000000000  12h 1234560 1234567 caf\u00e9            io             '
        'device=nvme0n1p2(252:290) op=write how=sync|meta|0x4 at=0xff']


def test_names_stay_data(b2a):
    trace = Trace(host=AWKWARD)
    name = 'x"; DROP TABLE tasks;\x1b'
    values = {"se\x1bl\n": AWKWARD, "select": "a", "ts": "b", "SELECT": "c", "1st": "d"}
    trace.task(10, AWKWARD[:15])
    trace.describe(name, [(field, "STRING", "") for field in values])
    trace.event(name, 1, **values)
    trace.event(name, 2, added=b"?", **values)
    for output in ("text", "info", "jsonl"):
        shown = b2a.run("-F", output, trace) + b2a.warnings
        assert not re.search("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]", shown)
    assert len(b2a.run(trace).splitlines()) == 2
    assert b2a.events(trace)[0]["fields"] == {**values, "se\x1bl\n": AWKWARD_AS_DATA}

    database = b2a.database(trace)
    table = database.one("SELECT table_name FROM event_types WHERE name = ?", name)
    columns = database.column("SELECT column_name FROM event_fields")
    assert columns == ["se_l_", "select", "ts_2", "select_2", "x_1st"]
    quoted = ", ".join(f'"{column}"' for column in columns)
    assert database.rows(f"SELECT ts, {quoted} FROM {table}")[0] == \
        (START + 1, AWKWARD_AS_DATA, "a", "b", "c", "d")
    assert database.one("SELECT host FROM traces") == AWKWARD_AS_DATA


def test_an_event_cannot_take_a_fixed_table(b2a):
    trace = Trace()
    for name in ("tasks", "sqlite.master", "a.b", "a_b"):
        trace.describe(name, "")
        trace.event(name, 1)
    assert b2a.database(trace).column("SELECT table_name FROM event_types") == \
        ["tasks_2", "x_sqlite_master", "a_b", "a_b_2"]


def test_integers_keep_their_whole_range(b2a):
    values = {"a": -128, "b": 255, "c": -2**63, "d": 2**64 - 1, "e": 2**63 - 1, "f": None}
    trace = Trace()
    trace.describe("wide", "p:PRESENT a:INT8 b:UINT8 c:INT64 d:UINT64 e:UINT64 f:UINT16?")
    trace.event("wide", 1, **values)
    assert b2a.events(trace)[0]["fields"] == values
    assert b2a.database(trace).one("SELECT a, b, c, d, e, f FROM wide") == \
        (-128, 255, -2**63, str(2**64 - 1), 2**63 - 1, None)


def test_syscalls_are_paired(b2a):
    trace = Trace()
    trace.task(10, "main")
    trace.task(11, "thread", pid=10)
    trace.task(12, "child")

    def enter(ts, number, tid=10, **arguments):
        trace.event("syscall.entry", ts, tid=tid, name=number, **arguments)

    def leave(ts, number, ret=0, tid=10, **more):
        trace.event("syscall.return", ts, tid=tid, cpu=1, name=number, ret=ret, **more)

    leave(5, X86_64 | READ, 1)
    trace.call(READ, 10, 17, ret=3, fd=4, file=trace.file(99, "/data"))
    enter(20, I386 | 3)
    leave(21, I386 | 3)
    enter(30, X86_64 | SIGRETURN)
    leave(32, X86_64 | 0xFFF)
    trace.call(CLONE, 40, 43, ret=12)
    leave(45, X86_64 | CLONE, tid=12)
    enter(50, X86_64 | OPENAT)
    leave(54, X86_64 | OPENAT, -2, path="late")
    enter(60, X86_64 | EXECVE, tid=11, path="/bin/x")
    leave(65, X86_64 | EXECVE)
    enter(70, X86_64 | EXIT_GROUP)
    assert b2a.database(trace).rows(
        f"SELECT ts - {START}, dur, tid, name, ret, error, path FROM syscalls ORDER BY ts") == [
        (None, None, 10, "read", 1, None, None),
        (10, 7, 10, "read", 3, None, "/data"),
        (20, 1, 10, "read", 0, None, None),
        (30, 2, 10, "rt_sigreturn", 0, None, None),
        (40, 3, 10, "clone", 12, None, None),
        (50, 4, 10, "openat", -2, "ENOENT", "late"),
        (60, 5, 11, "execve", 0, None, "/bin/x"),
        (70, None, 10, "exit_group", None, None, None)]


def test_an_exec_outlives_the_leader_that_dies_under_its_tid(b2a):
    trace = Trace()
    trace.task(10, "main", started=100)
    trace.task(11, "thread", pid=10, started=200)
    trace.event("syscall.entry", 60, tid=11, name=X86_64 | EXECVE, path="/bin/x")
    trace.event("process.exit", 61, tid=10, code=0)
    trace.task(11, "main", pid=10, started=100, ts=62)
    trace.event("syscall.return", 65, tid=10, name=X86_64 | EXECVE, ret=0)
    trace.task(11, "later", pid=10, started=300, ts=70)
    trace.call(READ, 80, 81, tid=11)
    database = b2a.database(trace)
    assert database.rows("SELECT dur, tid, comm, name FROM syscalls ORDER BY ts") == [
        (5, 11, "thread", "execve"), (1, 11, "later", "read")]
    assert database.one("SELECT count(*) FROM tasks WHERE tid = 11") == 2


def test_no_call_is_paired_across_a_loss(b2a):
    trace = Trace()
    trace.call(READ, 10, 100, ret=1)
    trace.loss(20, 90, 2)
    trace.call(READ, 200, 205)
    assert b2a.database(trace).rows("SELECT dur, ret FROM syscalls") == \
        [(None, None), (None, 1), (5, 0)]


def test_info(b2a):
    info = b2a.run("-F", "info", ticks(7))
    for line in ("host      testhost", "started   2023-11-14 22:13:25 UTC", "state     complete"):
        assert line in info
    assert re.search(r" 7 +128\.1 +tick +n:UINT32\n", info)


def test_a_database_is_added_to_only_when_asked(b2a):
    path = b2a.database(ticks(3)).path
    before = path.read_bytes()
    second = Trace(trace_id=78, host="other")
    second.extend("tick", "more:INT8")
    second.event("tick", 1, n=9, added=b"\5")
    b2a.run("-o", path, second, status=1)
    assert "--append" in b2a.warnings and path.read_bytes() == before
    b2a.run("-o", path, "--append", "-e", "tock", second, status=2)
    assert path.read_bytes() == before
    for _ in range(2):
        b2a.run("-o", path, "--append", second)
    assert Database(path).rows("SELECT host, n, more FROM tick JOIN traces USING (trace_id)") == [
        ("testhost", 0, None), ("testhost", 1, None), ("testhost", 2, None), ("other", 9, 5)]


def test_arm64_calls_have_their_own_numbers(b2a):
    trace = Trace()
    trace.event("syscall.entry", 1, name=4 << 12 | 63)
    assert b2a.events(trace)[0]["fields"]["name"] == "read"
