"""--query loads only what a query may read, and answers as if it had loaded everything."""

import csv
import io
import subprocess

import pytest

from support.converter import Converter
from support.manual import documented_queries
from support.paths import B2A, FIXTURES, PIECES, RELEASE_2_1
from support.pieces import busy, dump
from support.writer import Trace, ticks

INCIDENTS = FIXTURES / "incidents"
SCENE = busy(30_000)

# A query with this word may look at the whole database, so all of it is loaded and indexed.
LOAD_ALL = "/* dbstat */ "

QUERIES = documented_queries() + [
    # With no ORDER BY, or with ties, the order of the rows shows which index was used.
    "SELECT name FROM syscalls",
    "SELECT rowid FROM syscalls",
    "SELECT ts FROM syscalls WHERE dur > 1000",
    "SELECT ts, comm FROM syscalls ORDER BY name DESC LIMIT 9",
    "SELECT name, ts, group_concat(tid) FROM syscalls GROUP BY name",
    "SELECT ts FROM syscalls WHERE name = 'read' OR dur < 900",
    "SELECT ts FROM ioscheduler_elv_next_request WHERE request > 0",
    'SELECT count(*) FROM syscalls INDEXED BY "syscalls(dur)"',
    "SELECT count(*) FROM syscalls",
    "SELECT count(*) FROM operations, traces",
    "SELECT median(dur), percentile(dur, 99) FROM block_requests",
    "SELECT id, s.ts FROM operations AS o CROSS JOIN syscalls AS s ON s.dur >= o.dur",
    # Columns that are read without their names.
    "SELECT * FROM syscall_entry",
    "SELECT*FROM causes",
    "SELECT r.*, 1 FROM block_requests AS r",
    "SELECT * /* all */ FROM tasks",
    "SELECT * -- (all)\nFROM traces",
    "SELECT count(*) FROM syscalls NATURAL JOIN syscall_entry",
    "SELECT count(*) FROM syscalls JOIN syscall_entry USING (ts, tid)",
    "SELECT (SELECT trace_id, name, major, minor, disk, scheduler, depth, alias FROM devices) "
    "IN devices",
    "DELETE FROM syscall_return RETURNING *",
    # Names as SQL allows them.
    'SELECT [Comm], `PATH`, "Dur" FROM main."SysCalls"',
    "SELECT comm FROM 'syscall_entry'",
    "WITH syscalls AS (SELECT comm FROM operations) SELECT * FROM syscalls",
    "SELECT * FROM device_latency; SELECT * FROM syscall_latency",
    "SELECT p50 FROM operation_latency; SELECT * FROM span_latency",
    "SELECT unpaired, complete FROM traces",
    "SELECT root_resource FROM causes",
    "SELECT blame FROM causes",
    # Statements that change what the next ones find.
    "CREATE VIEW v AS SELECT comm AS c FROM syscalls WHERE dur > 5; SELECT c FROM v",
    "CREATE TABLE t AS SELECT * FROM tasks; SELECT count(DISTINCT comm) FROM t",
    "DELETE FROM syscalls WHERE rowid % 2; UPDATE syscalls SET fd = ret; SELECT fd FROM syscalls",
    'DROP INDEX "syscalls(name)"; DROP INDEX "spans(dur)"; SELECT name FROM syscalls',
    "ALTER TABLE syscalls RENAME path TO p; SELECT p FROM syscalls",
    "BEGIN; DELETE FROM causes; ROLLBACK;; SELECT count(ns) FROM causes; -- the end",
    # The database itself.
    "SELECT type, name, sql FROM sqlite_master",
    "SELECT * FROM sqlite_master",
    "PRAGMA table_info(syscall_entry); PRAGMA index_list(operations)",
    "SELECT m.name, i.name FROM sqlite_master AS m, pragma_index_list(m.name) AS i",
    "PRAGMA page_count",
    "SELECT total_changes()",
    "EXPLAIN QUERY PLAN SELECT ts FROM syscalls WHERE dur = 1",
    # Errors.
    "SELECT count(*) FROM tasks; SELECT nope FROM syscalls; SELECT 1",
    "SELECT * FROM nope",
    "SELECT ts FROM syscalls, operations",
    "SELECT median(comm) FROM syscalls",
    "CREATE UNIQUE INDEX one ON syscalls (comm)",
    "CREATE TABLE block_queue (a)",
    "SELEC 1"]


def outcome(b2a, query, *arguments, **options):
    answer = b2a.run("-F", "csv", "--query", query, *arguments, status=(0, 1, 2, 3), **options)
    return answer, b2a.status, b2a.warnings


def check(b2a, query, *arguments, **options):
    found = outcome(b2a, query, *arguments, **options)
    assert found == outcome(b2a, LOAD_ALL + query, *arguments, **options), query
    return list(csv.reader(io.StringIO(found[0], newline="")))[1:]


@pytest.mark.parametrize("query", QUERIES)
def test_the_answer_is_that_of_a_full_load(b2a, query):
    check(b2a, query, FIXTURES / "2.3-bpf.lket")


@pytest.mark.parametrize("arguments", [
    [FIXTURES / "2.0-tapset.lket"], [INCIDENTS / "io_uring.lket.zst"],
    [INCIDENTS / "light-ext4.lket.zst"], [RELEASE_2_1 / "pgbench-bad.lket.zst"],
    sorted(PIECES.glob("2.1-dump.*")), ["--slower", "1us", FIXTURES / "2.3-bpf.lket"]],
    ids=["tapset", "async", "light", "server", "dumps", "filtered"])
def test_each_table_alone_has_the_rows_of_a_database(tmp_path, arguments):
    b2a = Converter(B2A, tmp_path)
    database = b2a.database(*arguments, status=(0, 3))
    for table in database.column("SELECT name FROM sqlite_master WHERE type = 'table'"):
        rows = database.rows(f'SELECT * FROM "{table}"')
        if rows:
            found = b2a.events("--query", f'SELECT * FROM "{table}"', *arguments, status=(0, 3))
            assert [tuple(row.values()) for row in found] == [
                tuple(cell.hex() if isinstance(cell, bytes) else cell for cell in row)
                for row in rows], table


@pytest.mark.parametrize("spans", [[(0, 9000), (4000, 20_000), (15_000, 30_000)],
                                   [(0, 5000), (0, 30_000), (0, 5000)], [(0, 5500), (5500, 9000)]])
@pytest.mark.parametrize("query", [
    "SELECT comm FROM syscalls", "SELECT cause FROM causes", "SELECT kind FROM operations",
    "SELECT sector FROM block_requests", "SELECT n FROM tick"])
def test_traces_that_overlap(b2a, spans, query):
    dumps = [dump(SCENE, *span) for span in spans]
    assert check(b2a, query, *dumps)
    assert check(b2a, query, "-", input=b"".join(reversed(dumps)))


def test_a_table_or_a_column_that_only_a_later_trace_has(b2a):
    later = Trace(trace_id=78)
    later.describe("tick", "n:UINT32 extra:UINT32")
    later.describe("late", "value:UINT32")
    later.event("tick", 1, n=7, extra=8)
    later.event("late", 2, value=9)
    piped = ticks(2).bytes() + later.bytes()
    assert check(b2a, "SELECT n, extra, value FROM tick, late", "-", input=piped) == \
        [["0", "", "9"], ["1", "", "9"], ["7", "8", "9"]]


def test_tables_that_are_not_named_are_not_loaded(tmp_path):
    """The rows of `tick` would not fit in SQLite's cache, nor in a file of this size."""
    b2a = Converter(B2A, tmp_path)
    command = ["bash", "-c", 'ulimit -f 64; exec "$@"', "-", B2A, b2a.as_argument(ticks(150_000)),
               "--query"]
    query = "SELECT count(*) FROM syscalls"
    assert subprocess.run([*command, query], capture_output=True).returncode == 0
    assert subprocess.run([*command, LOAD_ALL + query], capture_output=True).returncode == 1


def test_cells_that_repeat_or_nearly_do(b2a):
    """Rows go in many at a time, and a cell is bound only if it differs from an earlier one."""
    values = [(0, ""), (0, "a"), (2**63, "b"), (2**63 + 1, "a\\x"), (1, "a\\x5cx"), (1, "ab"),
              (2**63, "a")]
    trace, expected = Trace(), []
    trace.describe("cell", "n:UINT64 word:TEXT")
    for row in range(7001):
        n, word = values[row // 48 % len(values) if row % 2 else row % len(values)]
        trace.event("cell", row + 1, n=n, word=word)
        expected.append((n if n < 2**63 else str(n), word.replace("\\x", "\\x5cx")))
    assert b2a.database(trace).rows("SELECT n, word FROM cell") == expected
