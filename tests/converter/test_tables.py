"""CSV, --query, percentiles and the progress bar."""

import csv
import io
import json
import os
import pty
import re
import select
import subprocess
import time

import pytest

from support.manual import documented_queries
from support.paths import B2A
from support.scenes import Scene, awkward
from support.writer import Trace, ticks


def cells(text):
    return list(csv.reader(io.StringIO(text, newline=""), strict=True))


def test_csv_holds_the_rows_of_sqlite(b2a):
    csv.field_size_limit(1 << 20)
    text = b2a.run("-F", "csv", "--table", "Table", awkward())
    header, *rows = cells(text)
    database = b2a.database(awkward())
    assert header == database.column("SELECT name FROM pragma_table_info('table')")
    assert [[cell.removeprefix("'") for cell in row] for row in rows] == [
        ["" if cell is None else cell.hex() if isinstance(cell, bytes)
         else str(cell).replace("\x1a", "\\x1a") for cell in row]
        for row in database.rows('SELECT * FROM "table"')]
    assert text.endswith(",0,0,,\r\n") and ',"",0,0,"",\r\n' in text
    assert b2a.run("-F", "csv", "--query", 'SELECT * FROM "table"', awkward()) == text


@pytest.mark.parametrize("options", [["--table", "tasks"], ["--query", "SELECT * FROM tasks"]])
def test_no_cell_steers_a_terminal(b2a, options):
    trace = Trace()
    trace.task(10, "a\x1b[2J\x9b\x07")
    trace.event("tick", 1)
    assert cells(b2a.run("-F", "csv", *options, trace))[1][5] == r"a\x1b[2J\xc2\x9b\x07"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", "  =1", "'x"])
def test_no_cell_is_a_formula(b2a, name):
    trace = Trace()
    trace.task(10, name)
    trace.event("tick", 1)
    assert cells(b2a.run("--table", "tasks", trace))[1][5] == "'" + name
    assert cells(b2a.run("-Fcsv", "--query", "SELECT comm, -1.5 FROM tick", trace))[1] == \
        ["'" + name, "-1.5"]


def test_csv_of_an_empty_table_and_of_none(b2a):
    assert b2a.run("--table", "causes", ticks(1)) == (
        "trace_id,operation_id,cause,ns,blame,resource,culprit,culprit_pid,culprit_cgroup,"
        "root_cause,root_resource,root_culprit,is_idle,culprit_container,culprit_unit\r\n")
    b2a.run("-o", "x.csv", "--table", "syscals", ticks(1), status=2)
    assert "did you mean syscalls?" in b2a.warnings and not list(b2a.folder.glob("x.csv*"))


def test_a_query_prints_a_table(b2a):
    query = "SELECT comm, cpu, count(*) AS n, NULL AS 'none' FROM tick GROUP BY cpu;"
    assert b2a.run("--query", query, ticks(2001)) == \
        "comm   cpu     n  none\nclock    0  1001  NULL\nclock    1  1000  NULL\n"
    assert len(b2a.run("--query", "SELECT n FROM tick", ticks(2500)).split()) == 2501
    assert "\x1b" not in b2a.run("--query", "SELECT char(27)", ticks(1))
    assert b2a.run("--query", "SELECT nope FROM tick", ticks(1), status=2) == ""
    assert "no such column: nope" in b2a.warnings
    assert all(path.suffix == ".lket" for path in b2a.folder.iterdir())


def test_a_query_answers_in_json(b2a):
    query = 'SELECT "select", "order", "a_b", ts_2, 1.5 AS "a\\b", 1e999 AS huge FROM "table"'
    rows = b2a.events("--query", query, awkward())
    assert [list(row.values()) for row in rows] == [
        [cell.hex() if isinstance(cell, bytes) else cell for cell in row[:-1]] + [None]
        for row in b2a.database(awkward()).rows(query)]
    assert list(rows[0])[-2:] == ["a\\b", "huge"]
    b2a.run("-o", "x.jsonl", "--query", 'SELECT select_2 FROM "table"', awkward())
    assert [json.loads(line)["select_2"] for line in (b2a.folder / "x.jsonl").open()] == \
        b2a.database(awkward()).column('SELECT select_2 FROM "table"')


@pytest.mark.parametrize("style", ["text", "csv", "jsonl"])
def test_no_answer_steers_a_terminal(b2a, style):
    trace = Trace()
    trace.task(10, "\x1b[2J\x9b")
    trace.event("tick", 1)
    ours, theirs = pty.openpty()
    subprocess.run([b2a.program, "-F", style, b2a.as_argument(trace), "--query",
                    "SELECT comm, '\x1b[1m', 1 AS '\x1b]0;' FROM tick"], stdout=theirs, check=True)
    shown = os.read(ours, 4096).decode()
    assert "[2J" in shown and not re.search("[\x1b\x9b]", shown)


def test_percentiles_are_by_nearest_rank(b2a):
    scene, end = Scene(), 0
    for device in range(200, 0, -1):
        end = scene.read(end + 10, device=device)
    assert b2a.database(scene).rows("SELECT * FROM device_latency") == \
        [("testhost", "sda", 200, 100, 180, 198, 200, 200)]
    assert b2a.run("--query", "SELECT median(dur), percentile(dur, 99), percentile(dur, 0) "
                   "FROM block_requests", scene).split("\n")[1].split() == ["100", "198", "1"]


def test_the_documented_joins_use_indexes(b2a):
    database = b2a.database(Scene())
    for query in documented_queries():
        plan = " ".join(row[3] for row in database.rows("EXPLAIN QUERY PLAN " + query))
        assert not re.search("SEARCH (causes|operations) USING AUTOMATIC", plan)
        assert "JOIN causes" not in query or "USING INDEX" in plan


@pytest.mark.parametrize("options, complaint", [
    ("-F csv", "give --table"), ("-F ctf", "needs a folder"), ("--cluster x", "for clickhouse"),
    ("-F clickhouse --cluster a;b", "letters, digits"), ("-n 2", "0 or 1"),
    ("-f -F jsonl", "choose the format"), ("--query x -o a.db", "text or csv")])
def test_options_that_do_not_go_together(b2a, options, complaint):
    b2a.run(*options.split(), ticks(1), status=2)
    assert complaint in b2a.warnings


def test_long_work_shows_progress_on_a_terminal(b2a):
    ours, theirs = pty.openpty()
    with subprocess.Popen([B2A, b2a.as_argument(ticks(40000))], stdout=subprocess.PIPE,
                          stderr=theirs) as process:
        process.stdout.read(1)
        time.sleep(0.7)  # it waits for us, which makes its work long
        process.stdout.read()
    shown = b""
    while select.select([ours], [], [], 0.3)[0]:
        shown += os.read(ours, 4096)
    assert re.fullmatch(rb"(\[#* *\] +\d+%  \d+ events\x1b\[K\r)+\x1b\[K\r", shown)
