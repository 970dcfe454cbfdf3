"""What the parts of the benchmark share."""

import json
import math
import re
import statistics
import subprocess
import time
from pathlib import Path

from support.paths import B2A

ACCEPTED = Path(__file__).with_name("accepted.json")

# How much worse than its accepted figure a row may be. Counts of instructions repeat closely, and
# times do not.
EXACT_MARGIN, TIMED_MARGIN = 0.05, 0.3

figures = {}
regressions = []


def judge(what, figure, goal, aim=None, *, error=0, is_exact=False, at_least=False):
    """Returns the words on how far the figure is from its goal and its aim.

    It is a regression if it is worse than the accepted one by more than the margin and its own
    error. A row that has no accepted figure is held to its goal.
    """
    figures[what] = float(f"{figure:.3g}")
    sign = -1 if at_least else 1
    accepted = json.loads(ACCEPTED.read_text()).get(what)
    margin = EXACT_MARGIN if is_exact else TIMED_MARGIN
    worst = goal if accepted is None else accepted + sign * margin * abs(accepted)

    def distance(name, target):
        gap = sign * (figure - target)
        return f"{gap:.3g} short of the {name} of {target}" if gap > 0 else \
            f"reaches the {name} of {target}"

    words = [distance(name, target) for name, target in (("goal", goal), ("aim", aim)) if target]
    if sign * (figure - worst) > error:
        regressions.append(what)
        words.append(f"a REGRESSION from {goal if accepted is None else accepted}")
    return "; ".join(words)


def accept():
    ACCEPTED.write_text(json.dumps(json.loads(ACCEPTED.read_text()) | figures, indent=0,
                                   sort_keys=True) + "\n")


def row(what, ours, peer, theirs, unit, goal, aim=None, at_least=False, error=0):
    """`error` is that of the ratio."""
    ratio = ours / theirs
    verdict = judge(what, ratio, goal, aim, error=error, is_exact=unit == "instructions",
                    at_least=at_least)
    print(f"{what}: {ours:,.0f} {unit}, {ratio:.2f} times {peer}'s {theirs:,.0f} ({verdict})",
          flush=True)


def bound(what, ours, unit, goal, aim=None, error=0):
    """A row that has no peer."""
    verdict = judge(what, ours, goal, aim, error=error, is_exact=unit.endswith("instructions"))
    spread = f" ± {error:.1f}" if error else ""
    print(f"{what}: {ours:,.1f}{spread} {unit} ({verdict})", flush=True)


def slowdown(rates, bare):
    """In percent: the mean over the rounds, and half of its 95% confidence interval."""
    logs = [math.log(rate / its_bare) for rate, its_bare in zip(rates, bare)]
    kept = math.exp(statistics.mean(logs))
    return 100 * (1 - kept), 200 * kept * statistics.stdev(logs) / math.sqrt(len(logs))


def compare_slowdowns(what, ours, peer, theirs, goal, aim=None):
    """Each is a result of slowdown()."""
    error = math.hypot(ours[1], theirs[1] * ours[0] / theirs[0]) / theirs[0]
    row(what, 100 * ours[0], peer, 100 * theirs[0], "in 10,000", goal, aim, error=error)


def note(text):
    print(f"    {text}", flush=True)


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


def empty_probe(folder, *hooks):
    """The start of a command that runs its last argument with an empty program on each hook."""
    if not (folder / "empty_probe").exists():
        run("cc", "-o", folder / "empty_probe", Path(__file__).with_name("empty_probe.c"), "-lbpf")
    return [str(folder / "empty_probe"), *hooks]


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
