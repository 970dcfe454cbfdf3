"""What the parts of the benchmark share."""

import re
import subprocess
import time

from support.paths import B2A

missed = []


def row(what, ours, peer, theirs, unit, limit, at_least=False):
    ratio = ours / theirs
    reached = ratio >= limit if at_least else ratio <= limit
    if not reached:
        missed.append(what)
    print(f"{what}: {ours:,.0f} {unit}, {ratio:.2f} times {peer}'s {theirs:,.0f} "
          f"({'reaches' if reached else 'MISSES'} {limit})", flush=True)


def bound(what, ours, unit, limit):
    """A row that has no peer."""
    if ours > limit:
        missed.append(what)
    print(f"{what}: {ours:,.1f} {unit} ({'MISSES' if ours > limit else 'reaches'} {limit})",
          flush=True)


def note(text):
    print(f"    {text}", flush=True)


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


def seconds(*command, **options):
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, **options)
    return time.perf_counter() - start


def told(output, name="ns"):
    return int(re.search(rf"(?m)^{name} (\d+)", output)[1])


def totals(info):
    """The bytes and the events of a trace, which must be whole."""
    assert "lost      0 dropped, 0 skipped\nstate     complete" in info, info
    return tuple(map(int, re.search(r"size +(\d+).*\nevents +(\d+)", info).groups()))


def totals_of(trace):
    return totals(run(B2A, "-F", "info", trace).stdout)
