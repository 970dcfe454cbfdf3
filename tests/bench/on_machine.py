"""Costs in time, on this machine's kernel. Only the benchmark's own commands are traced."""

import json
import re
import statistics
import subprocess

from support import servers
from support.paths import LKET, WORKLOAD

from .common import note, row, run, seconds, told, totals_of

PERF = ["perf", "record", "-o", "perf.data", "-m", "64M", "--no-buildid", "-e"]
# The closest that perf has to our default events.
PERF_DEFAULT = ("raw_syscalls:*,sched:sched_switch,sched:sched_waking,block:block_bio_queue,"
                "block:block_getrq,block:block_rq_*")


def medians(measures, rounds):
    """The measures take turns, so that a noisy spell falls on all."""
    return [statistics.median(results) for results in
            zip(*([measure() for measure in measures] for _ in range(rounds)))]


def syscall_time(folder):
    calls = 3_000_000
    storm = [WORKLOAD, "storm", calls, 1]
    sizes = {}

    def ours():
        output = run(LKET, "record", "-e", "syscall", "--buffer", "16M", "--", *storm, cwd=folder)
        size, events = totals_of(folder / "trace.lket")
        sizes["lket record"] = size / events
        return told(output.stdout)

    def perf():
        output = run(*PERF, "raw_syscalls:*", "--",
                     *storm, cwd=folder)
        assert "lost" not in output.stderr.lower(), output.stderr
        sizes["perf"] = (folder / "perf.data").stat().st_size / calls / 2
        (folder / "perf.data").unlink()
        return told(output.stdout)

    bare, mine, theirs = medians([lambda: told(run(*storm).stdout), ours, perf], 7)
    row("lket record, each syscall event", (mine - bare) / calls / 2, "perf record",
        (theirs - bare) / calls / 2, "ns", 0.25)
    note(", ".join(f"{name} {size:.1f} bytes" for name, size in sizes.items()))


def slowdown(name, folder, command, rate_of):
    def under(*recorder):
        return lambda: rate_of(run(*recorder, *command, cwd=folder).stdout)

    def ours():
        rate = under(LKET, "record", "--")()
        totals_of(folder / "trace.lket")
        return rate

    bare, mine, theirs = medians(
        [under(), ours, under(*PERF, PERF_DEFAULT, "--")], 5)
    note(f"{name}: {bare:,.0f} a second; {100 * (1 - mine / bare):.0f}% fewer under the default "
         f"events, {100 * (1 - theirs / bare):.0f}% fewer under perf record")


def applications(folder):
    slowdown("fio, random direct reads", folder,
             "fio --name=reads --size=64M --rw=randread --direct=1 --runtime=2 --time_based "
             "--output-format=json".split(),
             lambda output: json.loads(output[output.index("{"):])["jobs"][0]["read"]["iops"])
    with servers.Postgres(durable=True) as server:
        bench = f"{servers.postgres_program('pgbench')} -h {server.folder} -U tester postgres"
        run(*bench.split(), "-i")
        server.stop()
        # The server has to be the recorded command's child.
        account = "setpriv --reuid nobody --regid nogroup --clear-groups" * bool(server.account)
        control = f"{account} {servers.postgres_program('pg_ctl')} -s -D {server.folder}/data"
        slowdown("pgbench, 2 clients", folder,
                 ["sh", "-c",
                  f"cd /; {control} -l /dev/null -o \"-k {server.folder} -h ''\" start; "
                  f"{bench} -c2 -T3; {control} stop"],
                 lambda output: float(re.search(r"tps = ([\d.]+)", output)[1]))


def start_up(folder):
    ours, theirs = medians([
        lambda: seconds(LKET, "record", "-q", "--", "true", cwd=folder, stderr=subprocess.DEVNULL),
        lambda: seconds(*PERF, "raw_syscalls:sys_enter", "-q", "true", cwd=folder)], 5)
    note(f"lket record -- true: {ours:.2f} s, {ours / theirs:.2f} times perf's {theirs:.2f} s")
