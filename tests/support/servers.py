"""Database servers in a scratch folder, on loopback or a socket of their own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from .paths import HANG

numbers = itertools.count()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_program(name):
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


class Daemon:
    # These servers refuse to run as root.
    account = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lket-server-", dir="/var/tmp"))
        self.process = None
        if self.account:
            shutil.chown(self.folder, **self.account)

    def prepare(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.account)

    def start(self, *command):
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, **self.account)

    def wait_until(self, is_ready):
        deadline = time.monotonic() + HANG
        while not is_ready():
            assert self.process.poll() is None and time.monotonic() < deadline, \
                (self.folder / "log").read_text()
            time.sleep(0.1)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def stop(self):
        self.process.kill()
        self.process.wait()


class Server(Daemon):
    """`database` is the one that scripts and queries go to."""

    database = None

    def attempt(self, script):
        return subprocess.run(self.client(), capture_output=True, timeout=HANG,
                              input=script.encode() if isinstance(script, str) else script)

    def run(self, script):
        result = self.attempt(script)
        assert (result.returncode, result.stderr) == (0, b""), result.stderr.decode()
        return result.stdout.decode()

    def wait_for_answer(self):
        self.wait_until(lambda: self.attempt("SELECT 1;").returncode == 0)

    def new_database(self):
        name = f"test{next(numbers)}"
        self.run(f"CREATE DATABASE {name};")
        self.database = name

    def cells(self, table, columns):
        """All rows, with each cell as the hex of its text, or None."""
        cells = ", ".join(self.as_hex(name, kind) for name, kind in columns)
        lines = self.run(f"SELECT {cells} FROM {self.quote}{table}{self.quote};").splitlines()
        return [tuple(None if cell in ("NULL", "\\N") else cell.lower()
                      for cell in line.split("\t")) for line in lines]


class MariaDB(Server):
    format, quote = "mysql", "`"

    def __init__(self):
        super().__init__()
        self.socket = self.folder / "socket"
        options = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=8M",
                   "--innodb-flush-log-at-trx-commit=0", "--innodb-file-per-table=0"]
        self.prepare("mariadb-install-db", *options, "--skip-test-db")
        self.start("/usr/sbin/mariadbd", *options, "--skip-networking", "--skip-grant-tables",
                   "--skip-sync-frm", f"--socket={self.socket}")
        self.wait_for_answer()

    def client(self):
        return ["mariadb", "--no-defaults", f"--socket={self.socket}", "-N",
                *filter(None, [self.database])]

    def as_hex(self, name, kind):
        return f"hex(CAST(`{name}` AS BINARY))"

    def tables(self):
        return set(self.run("SHOW TABLES;").split())


class Postgres(Server):
    format, quote, database = "postgres", '"', "postgres"

    def __init__(self, durable=False):
        super().__init__()
        self.prepare(postgres_program("initdb"), "-D", "data", "-U", "tester", "-E", "UTF8",
                     "--no-locale", "--no-sync")
        # A copy, so that probes on it touch no other server.
        program = shutil.copy(postgres_program("postgres"), self.folder)
        self.start(program, "-D", "data", "-k", self.folder, "-h", "",
                   "-c", f"fsync={durable}")
        self.wait_for_answer()

    def stop(self):
        self.process.send_signal(3)  # it takes its children along
        self.process.wait()

    def client(self):
        return [postgres_program("psql"), "-XqAt", "-F", "\t", "-P", "null=NULL", "-h", self.folder,
                "-U", "tester", self.database]

    def wait_for_answer(self):
        self.wait_until(lambda: self.attempt("SELECT 1;").stdout)

    def as_hex(self, name, kind):
        return f"""encode({f'"{name}"' if kind is bytes else
                           f'convert_to("{name}"::text, $$UTF8$$)'}, 'hex')"""

    def tables(self):
        return set(self.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public';").split())


class ZooKeeper(Daemon):
    def __init__(self):
        super().__init__()
        self.port = free_port()
        (self.folder / "zoo.cfg").write_text(
            f"dataDir={self.folder}/data\nclientPort={self.port}\nclientPortAddress=127.0.0.1\n"
            "admin.enableServer=false\nforceSync=no\n")
        self.start("java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/zookeeper.jar",
                   "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg")
        self.wait_until(self.serves)

    def serves(self):
        """It listens before it serves, and that crashes ClickHouse 18.16."""
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=2) as probe:
                probe.sendall(b"srvr")
                return b"Mode: standalone" in probe.makefile("rb").read()
        except OSError:
            return False


def address(tag, port):
    return f"<{tag}><host>127.0.0.1</host><port>{port}</port></{tag}>"


class ClickHouse(Server):
    """`shards` are the ports of the cluster named fleet."""

    format, quote, database = "clickhouse", "`", "default"

    def __init__(self, port=None, shards=(), zookeeper=None):
        super().__init__()
        self.port = port or free_port()
        fleet = "".join(f"<shard>{address('replica', shard)}</shard>" for shard in shards)
        (self.folder / "config.xml").write_text(f"""<yandex>
            <logger><level>warning</level><console>1</console></logger>
            <listen_host>127.0.0.1</listen_host><tcp_port>{self.port}</tcp_port>
            <path>{self.folder}/</path><mark_cache_size>100000000</mark_cache_size>
            <profiles><default><distributed_ddl_task_timeout>{HANG}</distributed_ddl_task_timeout>
                <connect_timeout_with_failover_ms>{HANG}000</connect_timeout_with_failover_ms>
            </default></profiles><quotas><default/></quotas>
            <users><default><password/><networks><ip>127.0.0.1</ip></networks>
                <profile>default</profile><quota>default</quota></default></users>
            {f"<remote_servers><fleet>{fleet}</fleet></remote_servers>" if shards else ""}
            {f"<zookeeper>{address('node', zookeeper.port)}</zookeeper>"
             "<distributed_ddl><path>/ddl</path></distributed_ddl>" if zookeeper else ""}
            </yandex>""")
        self.start("/usr/sbin/clickhouse-server", f"--config-file={self.folder}/config.xml")
        self.wait_for_answer()

    def client(self):
        return ["clickhouse-client", "--host=127.0.0.1", f"--port={self.port}", "--multiquery",
                f"--database={self.database}"]

    def as_hex(self, name, kind):
        return f"hex(toString(`{name}`))"

    def tables(self):
        return set(self.run("SHOW TABLES;").split())


def assert_same_rows(server, database):
    """Every table of a SQLite database, cell by cell."""
    def as_hex(cell):
        return None if cell is None else \
            (cell if isinstance(cell, bytes) else str(cell).encode()).hex()

    tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    assert server.tables() == set(tables)
    for table in tables:
        rows = database.rows(f'SELECT * FROM "{table}"')
        names = database.column("SELECT name FROM pragma_table_info(?)", table)
        columns = [(name, bytes if any(isinstance(row[i], bytes) for row in rows) else str)
                   for i, name in enumerate(names)]
        assert Counter(server.cells(table, columns)) == \
            Counter(tuple(map(as_hex, row)) for row in rows), table
