"""Scripts, loaded by each server's own client."""

import contextlib
import random
import re
import shlex

import pytest

from support.converter import Converter
from support.original import sample
from support.paths import B2A_SANITIZED, SOURCE
from support.scenes import Scene, awkward
from support.served import machines
from support.servers import (ClickHouse, MariaDB, Postgres, ZooKeeper, assert_same_rows,
                             free_port)
from support.writer import Trace, ticks


@pytest.fixture
def b2a(tmp_path):
    return Converter(B2A_SANITIZED, tmp_path)


def load(b2a, server, *arguments):
    server.run(b2a.run("-F", server.format, *arguments))


def count(server, table):
    return int(server.run(f"SELECT count(*) FROM {table};") or 0)


def test_awkward_names_load_and_a_second_load_replaces(b2a, server):
    traces = [awkward(), ticks(40000, trace_id=5)]
    load(b2a, server, *traces)
    load(b2a, server, awkward())
    assert_same_rows(server, b2a.database(*traces))


def test_a_cut_script_leaves_no_trace_that_looks_whole(b2a, server):
    script = b2a.run("-F", server.format, ticks(500))
    within_row = script.index("5000003000")
    after_row = re.compile(r"[)\n]").search(script, within_row).end()
    load(b2a, server, "--define-only", ticks(1))
    for end in (within_row, after_row, script.index("testhost")):
        server.attempt(script[:end])
        assert count(server, "traces") == 0
        assert server.format == "clickhouse" or count(server, "tick") == 0
    server.run(script)
    server.attempt(script[:after_row])
    assert (count(server, "traces"), count(server, "tick")) == \
        ((0, 201) if server.format == "clickhouse" else (1, 500))


def test_the_data_of_an_insert_for_clickhouse_ends_at_an_empty_line(b2a):
    """Clients from 24.8 on take all that comes before one for rows. Debian's is older."""
    lines = b2a.run("-F", "clickhouse", awkward()).split("\n")
    inserts = [n for n, line in enumerate(lines)
               if re.match(r"INSERT .*(VALUES|JSONEachRow)", line)]
    assert len(inserts) > 3 and {lines[n + 1] for n in inserts} == {""}


@pytest.mark.parametrize("dialect", ["mysql", "postgres", "clickhouse"])
def test_a_conversion_that_fails_does_not_commit(b2a, dialect):
    script = b2a.run("-F", dialect, "-e", "tock", ticks(5), status=2)
    assert "testhost" not in script and "COMMIT;" not in script


def test_a_later_trace_may_have_more_fields(b2a, server):
    wider = Trace(trace_id=5)
    wider.extend("tick", "more:INT8")
    wider.event("tick", 1, n=1, added=b"\7")
    load(b2a, server, ticks(2))
    if server.format == "clickhouse":
        refusal = server.attempt(b2a.run("-F", "clickhouse", wider)).stderr.decode()
        assert "first add the missing" in refusal and count(server, "tick") == 2
        server.run("ALTER TABLE tick ADD COLUMN more Nullable(Int64);")
    load(b2a, server, wider)
    assert server.run("SELECT count(*), sum(more) FROM tick;").split() == ["3", "7"]


def test_m_loads_a_new_database(b2a, start_server):
    server = start_server(MariaDB)
    server.database = None
    client = b2a.folder / "mariadb"
    client.write_text(f"#!/bin/sh\nPATH=/usr/bin exec {shlex.join(server.client())}\n")
    client.chmod(0o755)
    files = sample(2006).files()
    b2a.run("-m", "-f", *files, environment={"PATH": str(b2a.folder)})
    server.database = re.fullmatch(r".*: loaded into the database (DB\d{14})\n", b2a.warnings)[1]
    assert_same_rows(server, b2a.database(*files))
    assert len((b2a.folder / "lket.out").read_text().splitlines()) == 7


def fleet_traces():
    chance = random.Random(5)
    traces = [Scene(trace_id=number + 1, host=f"host{number % 3}") for number in range(4)]
    for trace in traces:
        end = 0
        for number in range(120):
            trace.disk = trace.device(8, 16 * (number % 2), "sd" + "ab"[number % 2])
            end = trace.read(end + 10, device=int(chance.expovariate(1e-6)) + 1)
    return traces


def documented_p99(dialect):
    page = (SOURCE / "docs/sql.md").read_text()
    return re.search(rf"(?s)```sql\n-- {dialect}\n(.*?)```", page)[1]


def check_p99(server, database):
    answer = server.run(documented_p99(type(server).__name__))
    assert sorted(line.split("\t") for line in answer.splitlines()) == \
        [list(map(str, row)) for row in
         database.rows("SELECT host, device, p99 FROM device_latency ORDER BY 1, 2")]
    assert answer.count("\n") == 6


@pytest.mark.parametrize("kind", [MariaDB, Postgres])
def test_the_documented_p99(b2a, start_server, kind):
    server = start_server(kind)
    load(b2a, server, *fleet_traces())
    check_p99(server, b2a.database(*fleet_traces()))


def test_the_documented_join_of_clients_and_servers(b2a, server):
    for trace in machines(5000 * 10**9):
        load(b2a, server, trace)
    name = "ClickHouse" if isinstance(server, ClickHouse) else "MariaDB, Postgres and SQLite"
    page = (SOURCE / "docs/requests.md").read_text()
    row = server.run(re.search(rf"(?s)```sql\n-- {name}\n(.*?)```", page)[1]).split()
    assert row == ["a", "shop", "b", "db", "1", "302000000", "300000000"]


@pytest.mark.parametrize("coordinated", [True, False])
@pytest.mark.extended("True")
def test_a_fleet_on_two_servers(b2a, coordinated):
    ports, traces = [free_port(), free_port()], fleet_traces()
    with contextlib.ExitStack() as stack:
        keeper = stack.enter_context(ZooKeeper()) if coordinated else None
        first, second = (stack.enter_context(ClickHouse(port, ports, keeper)) for port in ports)
        options = ["--cluster", "fleet", "--database", "io", *["--this-server"] * (not coordinated)]
        if not coordinated:
            load(b2a, second, *options, "--define-only", traces[0])
        load(b2a, first, *options, *traces)
        first.database = second.database = "io"
        again = second.attempt(b2a.run("-F", "clickhouse", *options,
                                       *traces[:1 if coordinated else 4]))
        assert again.returncode == 0 if coordinated else b"load it there" in again.stderr
        assert count(first, "traces_local") and count(second, "traces_local")
        for server in (first, second):
            check_p99(server, b2a.database(*traces))
