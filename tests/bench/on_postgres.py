"""What recording costs PostgreSQL under pgbench, and how much of that the flight memory holds."""

import contextlib
import math
import re
import statistics
import subprocess

from guest import kernels
from support import servers
from support.paths import LKET, SOURCE

from .common import missed, note, row, run, totals_of
from .on_machine import PERF, PERF_DEFAULT

ROUNDS, SECONDS = 40, 2
RELEASE = "d081091"


@contextlib.contextmanager
def pgbench():
    """Gives the command for so many seconds. The server has to be the recorded command's child."""
    with servers.Postgres(durable=True) as server:
        bench = f"{servers.postgres_program('pgbench')} -h {server.folder} -U tester postgres"
        run(*bench.split(), "-i")
        server.stop()
        account = "setpriv --reuid nobody --regid nogroup --clear-groups" * bool(server.account)
        control = f"{account} {servers.postgres_program('pg_ctl')} -s -D {server.folder}/data"
        yield lambda seconds, then=":": [
            "sh", "-c", f"cd /; {control} -l /dev/null -o \"-k {server.folder} -h ''\" start; "
                        f"{bench} -c2 -T{seconds}; {then}; {control} stop"]


def rate_of(result):
    assert not re.search(r"[1-9]\d* lost", result.stderr), result.stderr
    return float(re.search(r"tps = ([\d.]+)", result.stdout)[1])


def slowdown(rates, bare):
    """In percent: the mean over the rounds, and half of its 95% confidence interval."""
    logs = [math.log(rate / its_bare) for rate, its_bare in zip(rates, bare)]
    return (100 * (1 - math.exp(statistics.mean(logs))),
            200 * statistics.stdev(logs) / math.sqrt(len(logs)))


def postgres_slowdown(folder):
    recorders = {"nothing": [], "the default events": [LKET, "record", "--"],
                 "--light": [LKET, "record", "--light", "--"],
                 "--light --flight 64M --trigger-slower 1s":
                     [LKET, "record", *"--light --flight 64M --trigger-slower 1s --".split()],
                 "perf record": [*PERF, PERF_DEFAULT, "--"]}
    names, rates = list(recorders), {name: [] for name in recorders}
    with pgbench() as command:
        for turn in range(ROUNDS):
            for name in names[turn % len(names):] + names[:turn % len(names)]:
                rates[name].append(rate_of(run(*recorders[name], *command(SECONDS), cwd=folder)))
                # Or their write-back would slow the next one down.
                for left in (*folder.glob("trace.*"), *folder.glob("perf.data*")):
                    left.unlink()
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


def time_held(folder, command, seconds, *recorder):
    result = run(*recorder, "--flight", "64M", "-o", "flight.lket", "--",
                 *command(seconds, "kill -USR1 $PPID"), cwd=folder)
    (dump,) = folder.glob("flight.*.lket")
    size, _ = totals_of(dump)
    dump.unlink()
    held = float(re.search(r"wrote the last ([\d.]+) s", result.stderr)[1])
    note(f"{held:.1f} s of {seconds}, at {rate_of(result):,.0f} transactions a second; "
         f"the dump has {size / 2**20:.0f} MiB")
    return held


def flight_memory(folder):
    with pgbench() as command:
        before = time_held(folder, command, 30, released_recorder(), "record")
        if before >= 30:
            missed.append("the released recorder's memory did not fill")
        now = time_held(folder, command, math.ceil(35 * before), LKET, "record", "--light")
    row("--light --flight 64M, time held", 1000 * now, f"the default set at {RELEASE}",
        1000 * before, "ms", 10, at_least=True)
