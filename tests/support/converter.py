"""Runs lket-b2a, and reads what it wrote."""

import json
import os
import resource
import sqlite3
import subprocess
from pathlib import Path

from .paths import HANG
from .writer import Trace

# A sanitizer's report must not pass for one of the converter's own statuses.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "exitcode=90", "UBSAN_OPTIONS": "exitcode=90"}


def zstd(data, *options):
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


def limited(**limits):
    """For `preexec_fn`: limited(NOFILE=32) is `ulimit -n 32`."""
    def apply():
        for name, limit in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))
    return apply


class Database:
    def __init__(self, path):
        self.path = path
        self.connection = sqlite3.connect(path)

    def rows(self, sql, *parameters):
        return self.connection.execute(sql, parameters).fetchall()

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def one(self, sql, *parameters):
        (row,) = self.rows(sql, *parameters)
        return row if len(row) > 1 else row[0]


class Converter:
    """An argument that is a Trace or bytes is written to a file first."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = Path(folder)
        self.files = 0
        self.warnings = ""
        self.status = None

    def new_path(self, extension):
        self.files += 1
        return self.folder / f"file{self.files}{extension}"

    def as_argument(self, argument):
        if not isinstance(argument, (Trace, bytes)):
            return str(argument)
        path = self.new_path(".lket")
        path.write_bytes(argument.bytes() if isinstance(argument, Trace) else argument)
        return str(path)

    def run(self, *arguments, status=0, environment=None, **options):
        result = subprocess.run([self.program, *map(self.as_argument, arguments)],
                                capture_output=True, env=ENVIRONMENT | (environment or {}),
                                cwd=self.folder, timeout=HANG, **options)
        self.warnings, self.status = result.stderr.decode(), result.returncode
        assert result.returncode in (status if isinstance(status, tuple) else (status,)), \
            self.warnings
        return result.stdout.decode()

    def events(self, *arguments, **options):
        lines = self.run("-F", "jsonl", *arguments, **options).split("\n")
        return [json.loads(line) for line in lines[:-1]]

    def report(self, *arguments, **options):
        return json.loads(self.run("-F", "json", *arguments, **options))

    def numbers(self, *arguments, **options):
        return [event["fields"]["n"] for event in self.events(*arguments, **options)
                if event["event"] == "tick"]

    def database(self, *arguments, **options):
        path = self.new_path(".db")
        self.run("-o", path, *arguments, **options)
        return Database(path)
