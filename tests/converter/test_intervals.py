"""-F top and --metrics: who waited in each interval."""

import re
import struct
import subprocess

import pytest

from support.paths import B2A, FIXTURES, SOURCE
from support.runs import MS, SECOND, Run
from support.scenes import FLOCK, SLEEPING, Scene
from support.served import blocked_loop, steady
from support.writer import text


def blocks(b2a, *arguments):
    return b2a.run("-F", "top", *arguments).split("\n\n")[:-1]


def metrics(b2a, *arguments):
    path = b2a.folder / "lket.prom"
    b2a.run("-F", "top", "--metrics", path, *arguments)
    checked = subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(),
                             capture_output=True)
    assert checked.returncode == 0, checked.stderr
    assert path.read_text().endswith("# EOF\n") and path.stat().st_mode & 0o777 == 0o644
    samples = re.findall(r"(?m)^lket_(.*) (\S+)$", path.read_text())
    assert len(dict(samples)) == len(samples)
    return {name: float(value) for name, value in samples}


def total(samples, name):
    return sum(value for key, value in samples.items() if key.startswith(name))


def test_a_long_wait_shows_while_it_lasts(b2a):
    run = Run().commit(pause=SECOND + 200 * MS).commit(2 * SECOND, pause=SECOND).commit()
    shown = blocks(b2a, run)
    assert ["STUCK" in block for block in shown] == [False, True, True, False, False]
    assert re.search(r"STUCK +1.80s  fsync of /data by db\[10\]\n +the device sda", shown[2])
    assert [re.search(r"(\S+%) +\S+  db", block)[1] for block in shown[1:4]] == \
        ["80%", "100%", "20%"]


def test_by_process_and_by_container(b2a):
    run = Run()
    run.task(11, "db", pid=10)
    run.task(12, "cache")
    for tid in 10, 11, 12:
        run.join(tid, f"/system.slice/docker-{'3f' * 32}.scope")
        run.commit(queue=99 * MS, tid=tid)
    (block,) = blocks(b2a, "--interval", "1m", run)
    assert re.findall(r"ms  (\S+) +99% queue +.*backup", block) == ["db[10]", "cache[12]"]
    (block,) = blocks(b2a, "--by", "container", run)
    assert re.findall(r"ms  (\S+) +99% queue", block) == ["3f" * 6]


@pytest.mark.integration
def test_the_counters_are_exact(b2a):
    run = Run()
    for _ in range(40):
        run.commit(30 * MS, queue=70 * MS, pause=25 * MS - 200)
    run.loss(run.at - 20, run.at - 10, 7)
    samples = metrics(b2a, run.hang(3 * SECOND))
    assert samples['blamed_seconds_total{process="db",cause="queue",culprit="backup"}'] == 2.8
    assert samples['wait_seconds_total{cause="device"}'] == pytest.approx(1.2 + 3, abs=1e-6)
    assert (samples["stuck_operations"], samples["lost_events_total"]) == (1, 7)
    assert samples["oldest_stuck_seconds"] == pytest.approx(3, abs=1e-6)


@pytest.mark.integration
def test_the_labels_are_bounded_and_nothing_is_dropped(b2a):
    run = Run()
    for n in range(600):
        run.task(100 + n, b'"\\\n\xff%d' % n)
        run.commit(20 * MS, tid=100 + n)
    samples = metrics(b2a, run)
    assert sum(key.startswith("blamed") and "(others)" not in key for key in samples) == 200
    assert total(samples, "blamed") == pytest.approx(12) == total(samples, "wait")


@pytest.mark.parametrize("name", ["mutex", "tag", "postgres", "remote", "flock-command"])
@pytest.mark.integration
def test_the_intervals_add_up_to_the_report(b2a, name):
    """Only the total must. A wait that goes on is explained from what is known so far."""
    trace = FIXTURES / f"incidents/{name}.lket.zst"
    samples = metrics(b2a, "--interval", "100ms", trace)
    waits = [row["ns"] for row in b2a.report(trace)["causes"] if row["cause"] != "running"]
    assert total(samples, "wait") == pytest.approx(sum(waits) / 1e9, rel=0.05)


def test_metrics_replace_no_other_file(b2a):
    (b2a.folder / "notes").write_text("mine")
    b2a.run("-F", "top", "--metrics", "notes", Run().commit(), status=1)
    assert (b2a.folder / "notes").read_text() == "mine" and "not replaced" in b2a.warnings
    b2a.run("-F", "top", "--metrics", "no/folder.prom", Run().commit(), status=1)
    assert "no/folder.prom" in b2a.warnings


def test_no_process_waits_for_longer_than_the_interval(b2a):
    shown = b2a.run("-F", "top", "--interval", "100ms", FIXTURES / "incidents/postgres.lket.zst")
    assert max(map(int, re.findall(r"(?m)^ *(\d+)% +\S+  pgbench", shown))) == 100


def test_a_long_wait_for_a_busy_holder_has_its_main_root(b2a):
    """Only the sums of what the holder did are kept, and the queue is the last kind among them."""
    run = Run()
    run.task(11, "waiter")
    run.enter(500, FLOCK, tid=11, cpu=1, file=run.data)
    run.switch(600, 11, 0, SLEEPING, cpu=1)
    run.commits(100, 50 * MS, pause=0).commits(100, 45 * MS, queue=15 * MS, pause=0)
    run.wake(run.at, 11, by=10)
    run.switch(run.at + 10, 0, 11, cpu=1)
    run.leave(run.at + 20, FLOCK, tid=11, cpu=1)
    assert re.search(r"waiter.*held by db.10., which waited for sda$", blocks(b2a, run)[-1], re.M)


def crowd(count):
    """So many processes wait for one lock, for three seconds."""
    run = Run()
    for tid in range(100, 100 + count):
        run.task(tid, "flock")
        run.enter(10 * tid, FLOCK, tid=tid, file=run.data)
        run.event("lock.wait", 10 * tid + 1, tid=tid, task_tid=tid, lock_id=1, kind=6,
                  holder_tid=20, file=run.data)
        run.switch(10 * tid + 2, tid, 0, SLEEPING)
    run.last_until(3 * SECOND)
    return run


def test_every_waiter_of_a_crowd_is_counted(b2a):
    assert "8000 processes" in blocks(b2a, crowd(8000))[1]


def test_memory_stays_flat_as_cgroups_come_and_go():
    def peak_kib(count):
        run = Scene(records_per_packet=40)
        for n in range(count):
            ts = n * MS
            run.control(13, struct.pack("<Q", 1000 + n) + text(f"/{n:01000}.scope"), ts=ts)
            run.control(20, struct.pack("<IQ", 10, 1000 + n), ts=ts)
            run.call(FLOCK, ts + 10, ts + 20)
        told = subprocess.run(["/usr/bin/time", "-f", "%M", B2A, "-F", "top", "-"],
                              input=run.bytes(), capture_output=True, check=True)
        return int(told.stderr.split()[-1])

    assert peak_kib(40_000) < peak_kib(20_000) + 4096  # the further paths have 20 MB


@pytest.mark.integration
def test_the_manual_names_the_format_of_the_metrics(b2a):
    """In OpenMetrics, the name of a counter's type would lack the _total."""
    metrics(b2a, Run().commit())
    assert "# TYPE lket_wait_seconds_total counter" in (b2a.folder / "lket.prom").read_text()
    assert "Prometheus's text format" in (SOURCE / "docs/monitoring.md").read_text()
    assert not any("OpenMetrics" in path.read_text() for path in SOURCE.glob("docs/**/*.*[d1]"))


def test_by_service(b2a):
    (block,) = blocks(b2a, "--by", "service", "--interval", "1m", blocked_loop())
    assert re.search(r"\n +2 +20\d\.\dms +\S+ +300.0ms  192.0.2.1:80 web ", block)


@pytest.mark.integration
def test_the_metrics_of_requests(b2a):
    samples = metrics(b2a, steady([MS] * 9 + [500 * MS]))
    labels = 'service="192.0.2.1:80",process="web"'
    assert samples[f"request_seconds_count{{{labels}}}"] == 10
    assert samples[f"request_seconds_sum{{{labels}}}"] == 0.509
    assert samples[f'request_phase_seconds_total{{{labels},phase="serve"}}'] == 0.509
    assert {count for key, count in samples.items() if "_bucket" in key} == {0, 9, 10}
