"""Costs in time, on this machine's kernel. Only the benchmark's own commands are traced."""

import json
import os
import re
import statistics
import subprocess

from support.paths import LKET, WORKLOAD

from .common import bound, note, row, run, seconds, told, totals_of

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


def locked_memory(folder):
    """That of the maps and the programs, as the kernel counts it."""
    def locked(*options):
        listed = run(LKET, "record", *options, "--", "sh", "-c", "cat /proc/$PPID/fdinfo/*; :",
                     cwd=folder).stdout
        return sum(map(int, re.findall(r"memlock:\s+(\d+)", listed))) / 2**20

    bound(f"--light, locked memory on {os.cpu_count()} CPUs", locked("--light"), "MiB", 24)
    note(f"the default set locks {locked():.1f} MiB")


def start_up(folder):
    ours, theirs = medians([
        lambda: seconds(LKET, "record", "-q", "--", "true", cwd=folder, stderr=subprocess.DEVNULL),
        lambda: seconds(*PERF, "raw_syscalls:sys_enter", "-q", "true", cwd=folder)], 5)
    note(f"lket record -- true: {ours:.2f} s, {ours / theirs:.2f} times perf's {theirs:.2f} s")
