"""What recording costs PostgreSQL and Redis, and how much of that the flight memory holds."""

import contextlib
import math
import os
import random
import re
import signal
import statistics
import subprocess
import time

from support import servers
from support.paths import B2A, LKET

from .common import bound, compare_slowdowns, empty_probe, judge, note, run, slowdown, totals_of

# A virtual machine's speed wanders from second to second, so the runs are many and short.
ROUNDS = int(os.environ.get("ROUNDS", 150))
ALWAYS_ON = "--light --flight 64M --trigger-slower 1s"
BUSIEST_HOOKS = """sched_switch sched_waking sk_data_ready sock_send_length tcp_rcv_space_adjust
    skb_copy_datagram_iovec softirq_raise softirq_entry softirq_exit""".split()
HOOKS_TO_TIME_REQUESTS = "+sched_switch +sched_waking +sk_data_ready +sock_send_length".split()
PERF = "perf record -q -m 64M --no-buildid -e raw_syscalls:*,sched:sched_switch,sched:sched_waking"


class Shell:
    """Starts the servers and their clients, so that a recorder can be given just its pid."""

    def __init__(self, server):
        self.bench = f"{servers.postgres_program('pgbench')} -h {server.folder} -U tester postgres"
        self.port = servers.free_port()
        self.process = subprocess.Popen("sh", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        cwd="/", text=True)
        self.pid = self.process.pid

    def run(self, command):
        print(f"{command} 2>&1; echo status $?", file=self.process.stdin, flush=True)
        output = ""
        while not (line := self.process.stdout.readline()).startswith("status"):
            output += line
        assert line == "status 0\n", output
        return output

    def pgbench(self, length="-t700"):
        return float(re.search(r"tps = ([\d.]+)", self.run(f"{self.bench} -n -c2 {length}"))[1])

    def redis(self, requests=40_000):
        output = self.run(f"redis-benchmark -p {self.port} -t get -c 8 -n {requests} --csv")
        return float(re.search(r'"GET","([\d.]+)', output)[1])

    def rates(self, loads):
        """A recorder's start has left the caches cold, so each load warms up first."""
        return {load: [self.pgbench("-t50"), self.pgbench()][1] if load == "pgbench" else
                [self.redis(2000), self.redis()][1] for load in random.sample(loads, len(loads))}


@contextlib.contextmanager
def both_servers():
    with servers.Postgres(durable=True) as server:
        shell = Shell(server)
        shell.run(f"{shell.bench} -i")
        server.stop()
        account = "setpriv --reuid nobody --regid nogroup --clear-groups" * bool(server.account)
        # Not through pg_ctl, which would leave it to init, outside what is recorded.
        shell.run(f"{account} {servers.postgres_program('postgres')} -D {server.folder}/data "
                  f"-k {server.folder} -h '' < /dev/null > /dev/null 2>&1 & postgres=$!")
        shell.run(f"redis-server --bind 127.0.0.1 --port {shell.port} --save '' "
                  "< /dev/null > /dev/null & redis=$!")
        with shell.process:
            try:
                shell.run(f"until {shell.bench} -n -t1 && redis-cli -p {shell.port} ping; "
                          "do sleep 0.1; done")
                yield shell
            finally:
                shell.run("kill -INT $postgres; kill $redis; wait")


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.said = "".join(filter(None, process.communicate()))


def await_file(path, process):
    while not (path.exists() and path.stat().st_size):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


# Each of the following gives its recorder once that is at work, and checks that it lost nothing.

@contextlib.contextmanager
def recording(folder, shell, options=""):
    trace = folder / "servers.lket"
    with running(LKET, "record", *options.split(), "-o", trace, "-p", shell.pid,
                 stderr=subprocess.PIPE) as recorder:
        if "--flight" in options:
            next(line for line in recorder.stderr if "recording to memory" in line)
        else:
            await_file(trace, recorder)
        yield recorder
    assert " 0 lost" in recorder.said, recorder.said
    # Or its write-back would slow the next run down.
    trace.unlink(missing_ok=True)


@contextlib.contextmanager
def top(folder, shell):
    metrics = folder / "top.prom"
    with running(LKET, "top", "--metrics", metrics, "-p", shell.pid, stdout=subprocess.DEVNULL,
                 stderr=subprocess.PIPE) as viewer:
        await_file(metrics, viewer)
        yield viewer
    assert re.search(r"(?m)^lket_lost_events_total 0$", metrics.read_text())
    metrics.unlink()


@contextlib.contextmanager
def perf(folder, shell):
    pids = ",".join(run("pgrep", "-P", shell.pid).stdout.split() + [str(shell.pid)])
    with running(*PERF.split(), "-o", folder / "perf.data", "-p", pids,
                 stderr=subprocess.PIPE) as recorder:
        await_file(folder / "perf.data", recorder)
        time.sleep(0.3)
        yield recorder
    assert "lost" not in recorder.said.lower(), recorder.said
    (folder / "perf.data").unlink()


@contextlib.contextmanager
def empty_hooks(folder, hooks):
    with running(*empty_probe(folder, *hooks), "echo; read end",
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
        probe.stdout.readline()
        yield probe


def slowdowns(folder, recorders, loads, rounds):
    """Each run under a recorder is compared with the two runs under none that are around it."""
    rates, bare = ({(name, load): [] for name in recorders for load in loads} for _ in range(2))
    with both_servers() as shell:
        before = shell.rates(loads)
        for _ in range(rounds):
            for name, recorder in random.sample(list(recorders.items()), len(recorders)):
                with recorder(folder, shell):
                    during = shell.rates(loads)
                after = shell.rates(loads)
                for load in loads:
                    rates[name, load].append(during[load])
                    bare[name, load].append(math.sqrt(before[load] * after[load]))
                before = after
    note(f"{rounds} rounds; with no recorder, " + " and ".join(
        f"{load} does {statistics.median(bare[name, load]):,.0f} a second" for load in loads))
    return {key: slowdown(rates[key], bare[key]) for key in rates}


def left_on(folder):
    recorders = {ALWAYS_ON: lambda *place: recording(*place, ALWAYS_ON), "lket top": top}
    costs = slowdowns(folder, recorders, ["pgbench", "redis-benchmark"], ROUNDS)
    for (name, load), (mean, error) in costs.items():
        bound(f"{name}, the slowdown of {load}", mean, "%",
              *((3, 1) if name == ALWAYS_ON else (5, 2)), error=error)


def hooks_alone(folder):
    """What bounds the rows above: our busiest hooks, and those that any such recorder needs."""
    costs = slowdowns(folder, {
        "empty programs on our busiest hooks": lambda *_: empty_hooks(folder, BUSIEST_HOOKS),
        "clocks on switches, wake-ups, arrivals and sends":
            lambda *_: empty_hooks(folder, HOOKS_TO_TIME_REQUESTS),
    }, ["pgbench", "redis-benchmark"], ROUNDS)
    for (name, load), (mean, error) in costs.items():
        note(f"{name} slow {load} by {mean:.1f}% ± {error:.1f}")


def default_events(folder):
    costs = slowdowns(folder, {"lket": recording, "perf": perf}, ["pgbench", "redis-benchmark"],
                      ROUNDS // 5)
    compare_slowdowns("the default events, the slowdown of redis-benchmark",
                      costs["lket", "redis-benchmark"], "perf", costs["perf", "redis-benchmark"],
                      0.33, 0.25)
    note("; ".join(f"{name} slows {load} by {mean:.1f}% ± {error:.1f}"
                   for (name, load), (mean, error) in costs.items()))


def flight_memory(folder):
    """The load goes on until the memory has filled, so that the dump shows all that it can hold."""
    with both_servers() as shell, recording(folder, shell, ALWAYS_ON + " --dump-interval 1s") \
            as recorder:
        held = elapsed = 0
        while held >= elapsed:
            rate, elapsed = shell.pgbench("-T60"), elapsed + 60
            recorder.send_signal(signal.SIGUSR1)
            line = next(line for line in recorder.stderr if "SIGUSR1" in line)
            held = float(re.search(r"wrote the last ([\d.]+) s", line)[1])
    dumps = sorted(folder.glob("servers.*.lket"))
    size, _ = totals_of(dumps[-1])
    assert "fdatasync" in run(B2A, "-F", "latency", dumps[-1]).stdout, "the server is not recorded"
    for dump in dumps:
        dump.unlink()
    what = "--light --flight 64M, the seconds of pgbench that it holds"
    print(f"{what}: {held:.0f} ({judge(what, held, 30, at_least=True)})", flush=True)
    note(f"at {rate:,.0f} transactions a second; the dump has {size / 2**20:.0f} MiB")
