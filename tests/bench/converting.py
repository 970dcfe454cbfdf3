"""The converter's speed and memory."""

import json
import os
import sqlite3
import statistics
import subprocess
import time

from support.browser import Browser
from support.paths import B2A, BUILD, LKET, WORKLOAD

from .common import note, regressions, row, run, seconds, totals_of
from .on_machine import medians

SYNTHESIZE = BUILD / "tests/synthesize"
MOST_MIB = 128


def io_trace(folder):
    """Real direct reads, with the default events."""
    if not (folder / "reads.lket").exists():
        run("dd", "if=/dev/zero", "of=data", "bs=1M", "count=400", "conv=fsync", cwd=folder)
        run(LKET, "record", "-o", "reads.lket", "--", "sh", "-c",
            f"for i in 1 2 3 4 5 6; do {WORKLOAD} reads data 50000 4096; done", cwd=folder)
    return folder / "reads.lket", totals_of(folder / "reads.lket")[1]


def text_and_report(folder):
    trace, events = io_trace(folder)
    run(B2A, "-o", folder / "trace.ctf", trace)
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    commands = {"text": (B2A, trace), "-F latency": (B2A, "-F", "latency", trace)}
    commands |= {f"{name} on one CPU": (*one_cpu, *command) for name, command in commands.items()}
    commands["babeltrace2"] = ("babeltrace2", folder / "trace.ctf")
    rates = dict(zip(commands, zip(*([events / seconds(*command) for command in commands.values()]
                                     for _ in range(7)))))
    for name, limit in (("text", 30), ("-F latency", 20)):
        row(name, statistics.median(rates[name]), "babeltrace2",
            statistics.median(rates["babeltrace2"]), "events a second", limit, at_least=True)
    note("million a second: " + "; ".join(
        f"{name} {statistics.median(all) / 1e6:.2f} ({min(all) / 1e6:.2f} to {max(all) / 1e6:.2f})"
        for name, all in rates.items()))


def sqlite(folder):
    trace, _ = io_trace(folder)
    made, imported = folder / "made.db", folder / "imported.db"

    def ours():
        made.unlink(missing_ok=True)
        return seconds(B2A, "--no-indexes", "-o", made, trace)

    ours()
    database = sqlite3.connect(made)
    script, rows = ["PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"], 0
    for table, definition in database.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
        (count,) = database.execute(f'SELECT count(*) FROM "{table}"').fetchone()
        if count:
            run("sqlite3", "-csv", made, f".output {folder}/{table}.csv",
                f'SELECT * FROM "{table}"')
            script += [definition + ";", f".import --csv {folder}/{table}.csv {table}"]
            rows += count

    def peer():
        imported.unlink(missing_ok=True)
        return seconds("sqlite3", imported, input="\n".join(script).encode())

    mine, theirs = medians([ours, peer], 3)
    row("SQLite", rows / mine, "sqlite3 .import", rows / theirs, "rows a second", 2, at_least=True)


def page(folder):
    """The HTML report of ten million real events: making it, opening it and narrowing it."""
    trace, report = folder / "many.lket", folder / "report.html"
    io_trace(folder)
    run(LKET, "record", "-o", trace, "--", "sh", "-c",
        f"for i in $(seq 22); do {WORKLOAD} reads data 50000 4096; done", cwd=folder)
    made, plain = medians([lambda: seconds(B2A, "-o", report, trace),
                           lambda: seconds(B2A, "-F", "latency", trace)], 5)
    row("the HTML report", 1000 * made, "-F latency", 1000 * plain, "ms", 1.5)
    with Browser() as browser:
        def timed(action):
            start = time.perf_counter()
            action()
            browser.settle()
            return time.perf_counter() - start

        def narrowed():
            browser.show(report)
            return timed(lambda: browser.execute_script("location.hash = 'cause=device'"))

        opened, narrow = medians([lambda: timed(lambda: browser.show(report)), narrowed], 5)
    note(f"{totals_of(trace)[1]:,} events; the page has {report.stat().st_size / 2**20:.1f} MiB, "
         f"opens in {opened:.2f} s and narrows in {narrow:.2f} s")
    trace.unlink()


def peak(output, *shape):
    with subprocess.Popen([SYNTHESIZE, *map(str, shape)], stdout=subprocess.PIPE) as source:
        start = time.perf_counter()
        result = run("/usr/bin/time", "-f", "%M", B2A, "-F", *output.split(), "-o", os.devnull, "-",
                     stdin=source.stdout)
    return int(result.stderr) / 1024, time.perf_counter() - start


def memory(folder):
    shapes = {"10 million events": (10**7, 2, 8), "100 million": (10**8, 2, 8),
              "256 CPUs": (10**7, 256, 8), "100,000 tasks": (10**7, 2, 10**5)}
    for output in ("text", "jsonl", "csv --table syscalls", "latency", "html", "json", "top"):
        results = {name: peak(output, "reads", *shape) for name, shape in shapes.items()}
        if max(size for size, _ in results.values()) >= MOST_MIB:
            regressions.append(f"the memory of {output}")
        note(f"{output}: " + "; ".join(f"{name} {size:.0f} MiB in {took:.1f} s"
                                       for name, (size, took) in results.items()))


def shapes(folder):
    """Ten times the events, with ten times the tasks or the depth, may take ten times as long."""
    for shape, tasks, causes in (("waiters", 1000, ("lock", "device")),
                                 ("chain", 1000, ("lock", "device")),
                                 ("queue", 1638, ("queue", "queue"))):
        traces = [folder / f"{shape}{size}.lket" for size in (1, 10)]
        for trace, size in zip(traces, (1, 10)):
            with trace.open("wb") as file:
                subprocess.run([SYNTHESIZE, shape, str(size * 10**6), "2", str(size * tasks)],
                               stdout=file, check=True)
        result = run("/usr/bin/time", "-f", "%M", B2A, "-F", "json", traces[1])
        verdict, size = json.loads(result.stdout)["verdict"], int(result.stderr) / 1024
        assert (verdict["cause"], verdict["root_cause"]) == causes, verdict
        small, large = medians([lambda trace=trace: seconds(B2A, "-F", "latency", trace)
                                for trace in traces], 5)
        row(f"{shape}, ten times the size", 1000 * large, "the small one", 1000 * small, "ms", 12)
        note(f"{size:.0f} MiB")
        if size >= MOST_MIB:
            regressions.append(f"the memory of {shape}")
        for trace in traces:
            trace.unlink()
