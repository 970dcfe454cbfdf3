"""The converter's speed and memory."""

import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import time

from support import servers
from support.browser import Browser
from support.formats import FORMATS
from support.paths import B2A, BUILD, LKET, SOURCE, WORKLOAD

from .common import note, regressions, row, run, seconds, totals_of
from .on_machine import medians

SYNTHESIZE = BUILD / "tests/synthesize"
MOST_MIB = 128


# One of each of the largest tables. The last two read every column.
QUERIES = [
    "SELECT name, count(*), max(dur) FROM syscalls GROUP BY name",
    "SELECT name, count(*) FROM syscall_entry GROUP BY name",
    "SELECT name, count(*), sum(dur) FROM operations GROUP BY name",
    "SELECT device, percentile(dur, 99) FROM block_requests GROUP BY device",
    "SELECT cause, sum(ns) FROM causes GROUP BY cause",
    "SELECT next_comm, count(*) FROM tskdispatch_ctxswitch GROUP BY next_comm",
    "SELECT * FROM operations ORDER BY dur DESC LIMIT 10",
    "SELECT * FROM causes ORDER BY ns DESC LIMIT 10"]


def record_reads(trace, reads):
    """Real direct reads, with the default events. Each read has about ten."""
    if not (trace.parent / "data").exists():
        run("dd", "if=/dev/zero", "of=data", "bs=1M", "count=400", "conv=fsync", cwd=trace.parent)
    each = min(reads, 50_000)
    run(LKET, "record", "-o", trace, "--", "sh", "-c",
        f"for i in $(seq {reads // each}); do {WORKLOAD} reads data {each} 4096; done",
        cwd=trace.parent)


def io_trace(folder):
    if not (folder / "reads.lket").exists():
        record_reads(folder / "reads.lket", 300_000)
    return folder / "reads.lket", totals_of(folder / "reads.lket")[1]


def converting(trace, *options):
    """The time of one conversion. A file or a folder that it names with -o is removed."""
    took = seconds(B2A, *options, trace, stderr=subprocess.DEVNULL)
    if "-o" in options:
        output = options[options.index("-o") + 1]
        (shutil.rmtree if output.is_dir() else os.unlink)(output)
    return took


def beside_why(trace, options, rounds):
    """For each round, the time with these options, and that of -F why just before."""
    return [(converting(trace, "-F", "why"), converting(trace, *options))[::-1]
            for _ in range(rounds)]


def spread(pairs):
    ratios = [ours / why for ours, why in pairs]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def median_pair(pairs):
    """Of an odd number of rounds, the one with the median ratio, in milliseconds."""
    return [1000 * took for took in sorted(pairs, key=lambda p: p[0] / p[1])[len(pairs) // 2]]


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


def sqlite_beside_why(folder):
    """A query of one table and a whole load, of about 8.6 million events."""
    trace = folder / "many.lket"
    record_reads(trace, 850_000)
    queries = {query: beside_why(trace, ["--query", query], 5) for query in QUERIES}
    ours, why = max(map(median_pair, queries.values()), key=lambda pair: pair[0] / pair[1])
    row("--query of one table, the slowest", ours, "-F why", why, "ms", 2, 1)
    for query, pairs in queries.items():
        note(f"{spread(pairs)}: {query}")
    loads = beside_why(trace, ["-o", folder / "many.db"], 5)
    ours, why = median_pair(loads)
    row("a SQLite database with its indexes", ours, "-F why", why, "ms", 6, 4)
    note(f"{spread(loads)}; {totals_of(trace)[1]:,} events")
    trace.unlink()


def record_build(trace, files):
    sources = sorted(SOURCE.glob("lket-b2a/[emr]*/*.c"))[:files]
    run(LKET, "record", "--stacks", "-o", trace, "--", "xargs", "-P2", "-n1", "gcc", "-c",
        "-D_GNU_SOURCE", f"-I{SOURCE}/runtime", f"-I{SOURCE}/lket-b2a", "-o", os.devnull,
        input="\n".join(map(str, sources)))


def record_server(trace, transactions):
    with servers.Postgres(durable=True) as server:
        bench = f"{servers.postgres_program('pgbench')} -h {server.folder} -U tester postgres"
        run(*bench.split(), "-i")
        server.stop()
        account = "setpriv --reuid nobody --regid nogroup --clear-groups" * bool(server.account)
        run(LKET, "record", "--stacks", "-o", trace, "--", "bash", "-ec", f"""cd /
            {account} {servers.postgres_program('postgres')} -D {server.folder}/data \\
                -k {server.folder} -h '' 2> /dev/null & trap 'kill -INT $!; wait' EXIT
            until {bench} -n -t1 > /dev/null 2>&1; do sleep 0.05; done
            {bench} -n -c2 -t{transactions // 2}""")


def every_command(trace):
    commands = {name: options for name, options in FORMATS.items()
                if name != "why" and "marked" not in options[-1]}
    for name in ("sqlite", "ctf"):
        commands[name] = [*commands[name], "-o", trace.with_suffix(f".{name}")]
    for name in ("folded", "flamegraph"):
        commands[name] = [*commands[name], "--weight", "off-cpu"]
    return commands | {
        "csv": ["--table", "syscalls"], "--query": ["--query", QUERIES[0]],
        "--baseline": ["--baseline", trace], "--budget": ["--budget", "execve:p99<1000s"],
        "--slower": ["--slower", "1ms"]}


def every_format(folder):
    """Each output as a multiple of -F why. One that grows with the trace is worse than linear."""
    trace, columns = folder / "formats.lket", {}
    for load, record, sizes in (("build", record_build, (5, 100)),
                                ("server", record_server, (400, 8000)),
                                ("disk", record_reads, (5000, 100_000))):
        for size in sizes:
            record(trace, size)
            pairs = {name: beside_why(trace, options, 3)
                     for name, options in every_command(trace).items()}
            why = statistics.median(why for rounds in pairs.values() for _, why in rounds)
            columns[f"{load}, {totals_of(trace)[1]:,}"] = {"why": f"{1000 * why:.0f} ms"} | {
                name: spread(rounds) for name, rounds in pairs.items()}
            trace.unlink()
    print("every format, in times -F why, by the load and its number of events:")
    note(f"{'':11}" + "".join(f"{title:>23}" for title in columns))
    for name in next(iter(columns.values())):
        note(f"{name:11}" + "".join(f"{column[name]:>23}" for column in columns.values()))


def page(folder):
    """The HTML report of ten million real events: making it, opening it and narrowing it."""
    trace, report = folder / "many.lket", folder / "report.html"
    record_reads(trace, 1_100_000)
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
