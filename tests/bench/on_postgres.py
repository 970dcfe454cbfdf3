"""What recording costs PostgreSQL under pgbench, and how much of that the flight memory holds."""

import contextlib
import math
import random
import re
import signal
import statistics
import subprocess
import time

from guest import kernels
from support import servers
from support.paths import B2A, LKET, SOURCE

from .common import note, row, run, totals_of

# This machine's speed wanders from second to second, so the runs are many and short.
ROUNDS, TRANSACTIONS = 200, 800
WARM_UP = 200  # transactions, since the recorder's start has left the caches cold
RELEASE = "d081091"
ALWAYS_ON = "--light --flight 64M --trigger-slower 1s"


class Shell:
    """Starts the server and each pgbench, so that a recorder can be given just its pid."""

    def __init__(self, server):
        self.bench = f"{servers.postgres_program('pgbench')} -h {server.folder} -U tester postgres"
        self.process = subprocess.Popen("sh", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        cwd="/", text=True)

    def run(self, command):
        print(f"{command} 2>&1; echo status $?", file=self.process.stdin, flush=True)
        output = ""
        while not (line := self.process.stdout.readline()).startswith("status"):
            output += line
        assert line == "status 0\n", output
        return output

    def rate(self, length):
        return float(re.search(r"tps = ([\d.]+)", self.run(f"{self.bench} -n -c2 {length}"))[1])


@contextlib.contextmanager
def postgres():
    with servers.Postgres(durable=True) as server:
        shell = Shell(server)
        shell.run(f"{shell.bench} -i")
        server.stop()
        account = "setpriv --reuid nobody --regid nogroup --clear-groups" * bool(server.account)
        # Not through pg_ctl, which would leave it to init, outside what is recorded.
        shell.run(f"{account} {servers.postgres_program('postgres')} -D {server.folder}/data "
                  f"-k {server.folder} -h '' < /dev/null > /dev/null 2>&1 & server=$!")
        with shell.process:
            try:
                shell.run(f"until {shell.bench} -n -t1; do sleep 0.1; done")
                yield shell
            finally:
                shell.run("kill -INT $server; wait")


@contextlib.contextmanager
def recording(folder, shell, options, program=LKET):
    """Gives the recorder once its programs run. It must lose nothing."""
    trace = folder / "pgbench.lket"
    with subprocess.Popen([program, "record", *options.split(), "-o", trace,
                           "-p", str(shell.process.pid)],
                          stderr=subprocess.PIPE, text=True) as recorder:
        try:
            if "--flight" in options:
                next(line for line in recorder.stderr if "recording to memory" in line)
            while "--flight" not in options and not (trace.exists() and trace.stat().st_size):
                assert recorder.poll() is None, recorder.stderr.read()
                time.sleep(0.01)
            yield recorder
        finally:
            recorder.send_signal(signal.SIGINT)
        said = recorder.stderr.read()
    assert " 0 lost" in said, said
    # Or its write-back would slow the next run down.
    trace.unlink(missing_ok=True)


def slowdown(rates, bare):
    """In percent: the mean over the rounds, and half of its 95% confidence interval."""
    logs = [math.log(rate / its_bare) for rate, its_bare in zip(rates, bare)]
    return (100 * (1 - math.exp(statistics.mean(logs))),
            200 * statistics.stdev(logs) / math.sqrt(len(logs)))


def postgres_slowdown(folder):
    recorders = {"nothing": None, "the default events": "", "--light": "--light",
                 ALWAYS_ON: ALWAYS_ON, "--light --stacks": "--light --stacks"}
    rates = {name: [] for name in recorders}
    with postgres() as shell:
        for _ in range(ROUNDS):
            for name, options in random.sample(list(recorders.items()), len(recorders)):
                with contextlib.nullcontext() if options is None else \
                        recording(folder, shell, options):
                    shell.rate(f"-t{WARM_UP // 2}")
                    rates[name].append(shell.rate(f"-t{TRANSACTIONS // 2}"))
    bare = rates.pop("nothing")
    costs = {name: slowdown(its_rates, bare) for name, its_rates in rates.items()}
    row("--light, pgbench's slowdown", 100 * costs["--light"][0], "the default set",
        100 * costs["the default events"][0], "in 10,000", 0.5)
    note(f"{statistics.median(bare):,.0f} transactions a second; fewer under " +
         "; ".join(f"{name} {mean:.1f}% ± {error:.1f}" for name, (mean, error) in costs.items()))


def released_recorder():
    folder = kernels.CACHE / f"lket-{RELEASE}"
    if not (folder / "build/bin/lket").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(f"""set -e; git -C {SOURCE} archive {RELEASE} | tar x; autoreconf -i
            mkdir -p build; cd build; ../configure --enable-bpf; make -j2""",
                       shell=True, cwd=folder, check=True, capture_output=True)
    return folder / "build/bin/lket"


def time_held(folder, shell, seconds, *recorder):
    with recording(folder, shell, *recorder) as process:
        rate = shell.rate(f"-T{seconds}")
        process.send_signal(signal.SIGUSR1)
        held = float(re.search(r"wrote the last ([\d.]+) s", process.stderr.readline())[1])
    (dump,) = folder.glob("pgbench.*.lket")
    size, _ = totals_of(dump)
    assert "fdatasync" in run(B2A, "-F", "latency", dump).stdout, "the server is not recorded"
    dump.unlink()
    note(f"{held:.1f} s of {seconds}, at {rate:,.0f} transactions a second; "
         f"the dump has {size / 2**20:.0f} MiB")
    return held


def flight_memory(folder):
    released = released_recorder()
    with postgres() as shell:
        before = time_held(folder, shell, 30, "--flight 64M", released)
        assert before < 30, "its memory did not fill"
        now = time_held(folder, shell, math.ceil(35 * before), "--light --flight 64M")
    row("--light --flight 64M, time held", 1000 * now, f"the default set at {RELEASE}",
        1000 * before, "ms", 10, at_least=True)
