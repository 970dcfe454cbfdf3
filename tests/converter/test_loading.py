"""After any sequence of loads, a database has each event once, or a load was refused."""

import gzip
import os
import random
import sqlite3
import subprocess
from collections import Counter

import pytest

from support.converter import Converter, Database
from support.paths import B2A, B2A_SANITIZED, FIXTURES, PIECES, RELEASE_2_1
from support.pieces import busy, dump, rotated
from support.servers import ClickHouse, MariaDB, Postgres
from support.writer import ticks

LENGTH = 30_000
SCENE, FLIGHT = busy(LENGTH), busy(LENGTH, trace_id=78, host="other")
FILES = rotated(SCENE, 10)


class Sqlite:
    """Stands in for a server."""

    def __init__(self, b2a):
        self.b2a, self.path = b2a, b2a.new_path(".db")

    def load(self, *arguments, **options):
        """Returns whether it went in, and what was said."""
        self.b2a.run("--append", "-o", self.path, *arguments, status=(0, 1, 3), **options)
        return self.b2a.status != 1, self.b2a.warnings

    def rows(self, sql):
        return [tuple(map(str, row)) for row in Database(self.path).rows(sql)]

    def run(self, sql):
        sqlite3.connect(self.path, isolation_level=None).execute(sql)


class Served:
    def __init__(self, b2a, server):
        self.b2a, self.server = b2a, server

    def load(self, *arguments, **options):
        result = self.server.attempt(self.b2a.run("-F", self.server.format, *arguments,
                                                  status=(0, 3), **options))
        return result.returncode == 0, (result.stdout + result.stderr).decode()

    def rows(self, sql):
        return [tuple(line.split("\t")) for line in self.server.run(sql + ";").splitlines()]

    def run(self, sql):
        self.server.run(sql + ";")


@pytest.fixture
def sqlite(b2a):
    return Sqlite(b2a)


@pytest.fixture
def served(tmp_path, server):
    return Served(Converter(B2A_SANITIZED, tmp_path), server)


def numbers(database):
    return sorted(int(n) for n, in database.rows("SELECT n FROM tick"))


def random_load(chance):
    """The host, and the files of a load: rotated or dumps, whole, with holes, or with one cut."""
    if chance.random() < 0.3:
        starts = chance.choices(range(0, LENGTH - 3000, 1500), k=chance.randint(1, 3))
        host, files = "other", [dump(FLIGHT, at, min(at + chance.choice([3000, 9000]), LENGTH))
                                for at in starts]
    else:
        first = chance.randrange(len(FILES))
        host, files = "testhost", FILES[first:first + chance.choice([1, 1, 3, 4, 10])]
    if len(files) > 2 and chance.random() < 0.15:
        del files[1]
    if chance.random() < 0.35:
        cut = chance.choice([-1, chance.randrange(len(files))])
        files[cut] = files[cut][:chance.randrange(len(files[cut]) * 2 // 3, len(files[cut]))]
    return host, files


def follow_random_loads(database, seed, steps):
    """Returns the arguments and input of each load that went in, and what was said of it."""
    chance, expected, accepted = random.Random(seed), set(), []
    query = "SELECT host, n FROM tick ALL INNER JOIN traces USING (trace_id)"
    if not isinstance(getattr(database, "server", None), ClickHouse):
        query = query.replace("ALL ", "")
    for _ in range(steps):
        host, files = random_load(chance)
        arguments, piped = (["-"], b"".join(files)) if chance.random() < 0.2 else \
            (chance.sample(files, len(files)), b"")
        given = {(host, str(n))
                 for n in database.b2a.numbers(*arguments, input=piped, status=(0, 3))}
        loaded, said = database.load(*arguments, input=piped)
        rows = Counter(database.rows(query))
        assert set(rows.values()) == {1}
        if loaded:
            assert set(rows) == expected | given
            accepted.append((arguments, piped, said))
        else:
            # Each dump is a trace, and a server has taken those before the one that it refuses.
            assert "is not loaded: " in said and expected <= set(rows) <= expected | given
        expected = set(rows)
    return accepted


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 25))))
@pytest.mark.extended("sanitized")
def test_random_loads_into_sqlite(sqlite, seed):
    accepted = follow_random_loads(sqlite, seed, 10)
    assert len(accepted) >= 7
    database = Database(sqlite.path)
    tables = database.column("SELECT DISTINCT table_name FROM event_types")
    assert database.one("SELECT sum(events) FROM traces") == \
        database.one("SELECT sum(events) FROM event_types") == \
        sum(database.one(f"SELECT count(*) FROM {table}") for table in tables)
    # Whatever a load with new events could time is there too, once.
    timed = " UNION ALL ".join(
        f"SELECT '{table}', host, ts, dur FROM {table} JOIN traces USING (trace_id) WHERE dur > 0" +
        " AND NOT unfinished AND NOT began_before" * (table == "operations")
        for table in ("syscalls", "block_requests", "operations"))
    assert set(Counter(database.rows(timed)).values()) == {1}
    for arguments, piped, said in accepted:
        alone = sqlite.b2a.database(*arguments, input=piped, status=(0, 3))
        assert "has every event" in said or set(alone.rows(timed)) <= set(database.rows(timed))
    # A part of an operation does not stay beside the whole of it.
    assert not database.rows("SELECT host, tid, ts FROM operations JOIN traces USING (trace_id) "
                             "WHERE NOT began_before GROUP BY 1, 2, 3 HAVING count(*) > 1")
    assert not database.rows("SELECT host, tid, ts, syscalls.end_ts FROM syscalls JOIN traces "
                             "USING (trace_id) GROUP BY 1, 2, 3, 4 HAVING count(*) > 1")


@pytest.mark.parametrize("seed", range(3))
def test_random_loads_into_a_server(served, seed):
    assert follow_random_loads(served, seed, 10)


def test_a_cron_job_with_keep_ends_with_the_rows_of_one_load(b2a, sqlite):
    for newest in range(1, len(FILES)):
        growing = FILES[newest][:len(FILES[newest]) * 4 // 5]
        assert sqlite.load(*FILES[max(newest - 3, 0):newest], growing)[0]
    assert sqlite.load(*FILES[-4:]) == (True, "")
    whole = b2a.database(SCENE)
    for query in ("SELECT n FROM tick", "SELECT ts, dur, end_ts FROM syscalls",
                  "SELECT ts, dur, comm FROM block_requests",
                  "SELECT ts, dur, cause, ns FROM operations JOIN causes ON operation_id = id AND "
                  "operations.trace_id = causes.trace_id"):
        assert Counter(Database(sqlite.path).rows(query)) == Counter(whole.rows(query)), query


def test_the_whole_takes_the_place_of_its_parts(b2a, sqlite):
    for data in FILES:
        assert sqlite.load(data) == (True, "")
    assert sqlite.load(*FILES) == (True, "")
    for query in ("SELECT * FROM traces", "SELECT * FROM syscalls"):
        assert Database(sqlite.path).rows(query) == b2a.database(*FILES).rows(query)


@pytest.mark.parametrize("part", [0, 4])
def test_a_part_after_the_whole_changes_nothing(sqlite, part):
    sqlite.load(*FILES)
    before = list(Database(sqlite.path).connection.iterdump())
    loaded, said = sqlite.load(FILES[part])
    assert loaded and "has every event" in said
    assert list(Database(sqlite.path).connection.iterdump()) == before


def test_a_server_refuses_what_would_shrink_or_repeat(served):
    assert served.load(*FILES[:3]) == (True, "")
    for files, reason in ((FILES[:1], "events that these files lack"),
                          (FILES[1:9], "as part of another trace")):
        loaded, said = served.load(*files)
        assert not loaded and reason in said and numbers(served) == list(range(90))
    assert served.load(*FILES[:5]) == served.load(*FILES[5:]) == (True, "")
    assert numbers(served) == list(range(300))


def check_filtered_again(database):
    assert database.load(SCENE) == (True, "")
    loaded, said = database.load("--comm", "nosuch", SCENE)
    assert loaded and "warning: trace 77 replaces what was loaded before" in said
    assert database.rows("SELECT complete, traces.filter FROM traces") == [("0", "--comm nosuch")]
    assert database.load(SCENE) == (True, "") and numbers(database) == list(range(300))


def test_a_filtered_load_says_what_it_replaces(sqlite):
    check_filtered_again(sqlite)


def test_so_it_does_on_a_server(served):
    check_filtered_again(served)


def test_filtered_rows_never_stand_for_all(sqlite):
    assert sqlite.load("--cpu", "1", *FILES[:4])[0] and sqlite.load("--cpu", "1", *FILES[2:6])[0]
    assert numbers(sqlite) == [n for n in range(180) if n // 5 % 2 == 0]
    loaded, said = sqlite.load(*FILES[5:])
    assert not loaded and "loaded with other filters" in said
    assert sqlite.load(*FILES)[0] and numbers(sqlite) == list(range(300))


def test_the_file_of_one_cpu_does_not_replace_anothers(sqlite):
    packets = ticks(200).packets()
    first, second = (b"".join(data for cpu, data in packets if cpu != other) for other in (1, 0))
    assert sqlite.load(first)[0]
    loaded, said = sqlite.load(second)
    assert not loaded and "give all the files together" in said
    assert sqlite.load(first, second)[0] and numbers(sqlite) == list(range(200))


def test_a_trace_that_was_deleted_by_hand_loads_again(sqlite):
    sqlite.load(*FILES[:4])
    Database(sqlite.path).connection.executescript("DELETE FROM traces; DELETE FROM tick")
    assert sqlite.load(*FILES[2:])[0] and numbers(sqlite) == list(range(60, 300))


def start_at_once(commands, inputs):
    """None can end before all have begun, for each waits for the end of its input."""
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
                 for command in commands]
    for process, data in zip(processes, inputs):
        process.stdin.write(data)
        process.stdin.flush()
    for process in processes:
        process.stdin.close()
    return [(process.stderr.read().decode(), process.wait()) for process in processes]


@pytest.mark.parametrize("exists", [False, True], ids=["new", "old"])
def test_several_loads_at_once(b2a, sqlite, exists):
    inputs = [ticks(10, trace_id=number).bytes() for number in (1, 2, 3)] + \
        [b"".join(FILES[first:first + 4]) for first in (0, 3, 6)]
    if exists:
        sqlite.load(inputs[0])
    results = start_at_once([[b2a.program, "--append", "-o", sqlite.path, "-"]] * 6, inputs)
    assert results == [("", 0)] * 6
    assert numbers(sqlite) == sorted([*range(10)] * 3 + [*range(300)])
    assert list(b2a.folder.glob("*.db*")) == [sqlite.path]


def test_without_append_only_one_of_several_makes_the_file(b2a, sqlite):
    results = start_at_once([[b2a.program, "-o", sqlite.path, "-"]] * 3,
                            [ticks(10, trace_id=number).bytes() for number in (1, 2, 3)])
    assert sorted((status, "exists" in said) for said, status in results) == \
        [(0, False), (1, True), (1, True)]
    assert numbers(sqlite) == list(range(10))


def test_a_load_that_was_killed_holds_nobody_up(b2a, sqlite):
    with subprocess.Popen([B2A, "-o", sqlite.path, "-"], stdin=subprocess.PIPE) as process:
        process.stdin.write(ticks(50_000).bytes(ended=False))  # more than a pipe holds
        process.stdin.flush()
        process.kill()
    assert len(list(b2a.folder.glob("*.db.partial*"))) == 1
    assert sqlite.load(ticks(3)) == (True, "") and numbers(sqlite) == [0, 1, 2]
    assert list(b2a.folder.glob("*.db*")) == [sqlite.path]


@pytest.mark.parametrize("kind", [MariaDB, Postgres])
def test_overlapping_loads_at_once_on_a_server(b2a, start_server, kind):
    served = Served(b2a, start_server(kind))
    scripts = [served.b2a.run("-F", served.server.format, *FILES[first:first + 6]).encode()
               for first in (0, 2, 4)]
    results = start_at_once([served.server.client()] * 3, scripts)
    assert sorted(status == 0 for _, status in results) == [False, False, True]
    assert len(set(numbers(served))) == len(numbers(served)) == 180


def migrate(database):
    """As docs/sql.md says. Only ClickHouse needs this step."""
    if isinstance(getattr(database, "server", None), ClickHouse):
        database.server.run(database.load("--define-only", FIXTURES / "2.1-bpf.lket")[1])


def check_append_to_a_released_database(database):
    """It has the first of two dumps that overlap, and the first two of three rotated files."""
    dumps, files = (sorted(PIECES.glob(f"2.0-{kind}.*")) for kind in ("dump", "rotated"))
    query = "SELECT count(*) FROM syscall_entry WHERE name = 'getppid' AND comm = 'workload'"
    before = database.rows(query)
    for given, reason in ((dumps[1:], "may repeat events"), (files[1:], "may repeat events"),
                          (files[:1], "events that these files lack")):
        loaded, said = database.load(*given)
        assert not loaded and reason in said and database.rows(query) == before
    migrate(database)
    for given in (dumps[:1], files[:2], files[2:], files[2:]):
        assert database.load(*given) == (True, "")
    assert database.load("--comm", "workload", FIXTURES / "2.1-bpf.lket") == (True, "")
    assert database.rows(query) == [(str(300 + 3000),)]
    assert database.rows("SELECT count(*), sum(complete) FROM traces") == [("4", "3")]


def released(name):
    return gzip.decompress((PIECES / f"2.0-{name}.gz").read_bytes())


def test_a_released_sqlite_database_can_be_appended_to(sqlite):
    sqlite.path.write_bytes(released("database.db"))
    check_append_to_a_released_database(sqlite)


def test_so_can_one_on_a_server(served):
    served.server.run(released(f"{served.server.format}.sql"))
    check_append_to_a_released_database(served)


def check_append_to_one_of_release_2_1(database):
    """It has the first two of three rotated files, each with ten reads."""
    query = "SELECT count(*) FROM operations WHERE name = 'pread64' AND comm = 'workload'"
    assert database.rows(query) == [("20",)]
    migrate(database)
    assert database.load(RELEASE_2_1 / "rotated.0003.lket.zst") == (True, "")
    assert database.rows(query) == [("30",)]


def test_one_of_release_2_1_can_be_appended_to(sqlite):
    sqlite.path.write_bytes(gzip.decompress((RELEASE_2_1 / "database.db.gz").read_bytes()))
    check_append_to_one_of_release_2_1(sqlite)


def test_also_on_a_server(served):
    served.server.run(
        gzip.decompress((RELEASE_2_1 / f"{served.server.format}.sql.gz").read_bytes()))
    check_append_to_one_of_release_2_1(served)


def check_new_trace_in_released_database(database):
    """The old rows stay as they were, and the new ones have the new columns."""
    old_rows = "SELECT trace_id, id, kind, name, ts, dur FROM operations"
    # The released dumps hold no operation, so here is one as 2.0 stored it.
    database.run("INSERT INTO operations VALUES "
                 "(1, 1, 'syscall', 'read', 5, 70, 10, 10, 'db', '/data', 512, 'sda', 1, NULL)")
    before, flock = set(database.rows(old_rows)), FIXTURES / "incidents/flock.lket.zst"
    loaded, said = database.load(flock)
    assert loaded and before and before < set(database.rows(old_rows))
    if said:
        assert "ALTER TABLE `causes` ADD COLUMN `culprit`" in said
        migrate(database)
        assert database.load(flock) == (True, "")
    assert set(database.rows(f"{old_rows} WHERE unfinished = 0 AND began_before = 0")) >= before
    assert ("holder", "nullb0") in database.rows(
        "SELECT DISTINCT culprit, root_resource FROM causes WHERE cause = 'lock'")
    return said


def test_a_released_sqlite_database_gains_the_new_columns(sqlite):
    sqlite.path.write_bytes(released("database.db"))
    assert not check_new_trace_in_released_database(sqlite)
    assert sqlite.rows("SELECT sum(count) FROM operation_latency WHERE kind = 'syscall'") == \
        sqlite.rows("SELECT count(dur) FROM syscalls")


def test_so_does_one_on_a_server(served):
    served.server.run(released(f"{served.server.format}.sql"))
    said = check_new_trace_in_released_database(served)
    assert bool(said) == isinstance(served.server, ClickHouse)


def test_dumps_given_together_load_alike_everywhere(served):
    dumps = [dump(FLIGHT, 0, 9000), dump(FLIGHT, 4000, 20_000)]
    assert served.load(*dumps) == served.load(*dumps) == (True, "")
    assert numbers(served) == list(range(200))
    assert Counter(served.rows("SELECT events FROM traces")) == \
        Counter((str(events),) for events in
                served.b2a.database(*dumps).column("SELECT events FROM traces"))
