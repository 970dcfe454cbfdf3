"""What `lket why` costs a build and a server, beside perf's recording of stacks."""

import random
import re
import shlex
import statistics

from support import servers
from support.paths import LKET, SOURCE

from .common import compare_slowdowns, note, row, run, slowdown, totals_of

ROUNDS = 25
PERF = "perf record -q -o stacks.data --call-graph dwarf"
RECORDERS = {
    "nothing": "",
    "lket why": f"{LKET} why -q -o stacks.data --",
    "lket why --no-stacks": f"{LKET} why -q --no-stacks -o stacks.data --",
    "lket why --compress": f"{LKET} why -q --compress -o stacks.data --",
    "perf": f"{PERF} --",
    # Without this, perf has no stack of any wait.
    "perf with switches": f"{PERF} -m 16M -e cpu-clock -e sched:sched_switch --"}


def compare(what, folder, script, rate_of):
    """The script times its own work, so that no recorder's start or report counts."""
    rates, sizes = ({name: [] for name in RECORDERS} for _ in range(2))
    for _ in range(ROUNDS):
        for name, recorder in random.sample(list(RECORDERS.items()), len(RECORDERS)):
            output = run(*shlex.split(recorder), "bash", "-ec", script, cwd=folder).stdout
            rates[name].append(rate_of(output))
            if name.startswith("lket"):
                totals_of(folder / "stacks.data")
            if recorder:
                sizes[name].append((folder / "stacks.data").stat().st_size)
                (folder / "stacks.data").unlink()
    bare = rates.pop("nothing")
    costs = {name: slowdown(its_rates, bare) for name, its_rates in rates.items()}
    size = {name: statistics.median(sizes[name]) / 1024 for name in costs}
    compare_slowdowns(f"lket why, the slowdown of {what}", costs["lket why"], "perf", costs["perf"],
                      0.5)
    row(f"lket why, the trace of {what}", size["lket why"], "perf", size["perf"], "KiB", 0.1)
    for name, (mean, error) in costs.items():
        note(f"{name}: {mean:.1f}% ± {error:.1f}, {size[name]:,.0f} KiB")


def stacks_of_build(folder):
    compiler = f"gcc -O2 -g -D_GNU_SOURCE -I{SOURCE}/runtime -I{SOURCE}/lket-b2a -c -o /dev/null"
    compare("a build", folder, f"""start=$(date +%s%N)
        ls {SOURCE}/lket-b2a/report/[a-h]*.c | xargs -P 2 -n 1 {compiler}
        echo took $(($(date +%s%N) - start))""",
            lambda output: 1 / int(re.search(r"took (\d+)", output)[1]))


def stacks_of_server(folder):
    with servers.Postgres(durable=True) as server:
        bench = f"{servers.postgres_program('pgbench')} -h {server.folder} -U tester postgres"
        run(*bench.split(), "-i")
        server.stop()
        account = "setpriv --reuid nobody --regid nogroup --clear-groups" * bool(server.account)
        compare("a server", folder, f"""cd /
            {account} {servers.postgres_program('postgres')} -D {server.folder}/data \\
                -k {server.folder} -h '' 2> /dev/null & trap 'kill -INT $!; wait' EXIT
            until {bench} -n -c2 -t100 > /dev/null 2>&1; do sleep 0.05; done
            {bench} -n -c2 -t1500""",
                lambda output: float(re.search(r"tps = ([\d.]+)", output)[1]))
