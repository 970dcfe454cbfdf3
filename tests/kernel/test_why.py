"""lket why, and comparisons of what it records."""

import json
import re
import subprocess

import pytest

from incidents.stage import PRELUDE, disk
from incidents.waits import postgres
from support.converter import Converter
from support.devices import CHECKSUMS, in_background, slow_disk
from support.paths import B2A, LKET
from support.recorders import workload

# The database and its backup share a disk that takes two requests at a time, 10 ms for each. The
# log's first file lasts throughout, for making another would be a real change between two runs.
BENCHMARKS = PRELUDE + disk(0, 10, hw_queue_depth=2, max_sectors=128) + f"""
    modprobe ext4; {CHECKSUMS}; mkfs.ext4 -q -E lazy_itable_init=0,nodiscard -N 4096 /dev/nullb0
    mkdir mnt; mount /dev/nullb0 mnt; chmod 777 . mnt
    later "until umount $PWD/mnt 2> /dev/null; do sleep 0.2; done"
    echo mq-deadline > /sys/block/nullb0/queue/scheduler
    {postgres('initdb')} -D mnt/data -U tester --no-locale --no-sync --wal-segsize=64 > /dev/null
    start {postgres('postgres')} -D mnt/data -k $PWD -h '' 2> /dev/null; server=$!
    later "kill -QUIT $server; wait $server"
    until {postgres('pg_isready')} -q -h $PWD; do sleep 0.2; done
    export PGHOST=$PWD PGUSER=tester PGDATABASE=postgres
    {postgres('pgbench')} -i -q 2> /dev/null; {postgres('psql')} -qc checkpoint; sync
    start {postgres('pgbench')} -n -N -c 4 -T 3600; sleep 10
    why() {{ {LKET} why --buffer 8M --stacks $mode -p $server -o trace.$1 --duration $2; }}
"""
BACKUP = """ln -s $(command -v dd) backup; start sh -c 'while tar -c mnt/data/base 2> /dev/null |
        ./backup of=mnt/backup.tar bs=1M iflag=fullblock conv=fsync status=none; do :; done'"""


def test_it_shows_the_answer_and_keeps_the_trace(bpf):
    recording = bpf.capture(
        slow_disk(20, "hw_queue_depth=1", "mq-deadline") + f"ln -s {workload()} hog" +
        in_background("./hog reads disk 1000000000 4096") +
        f"{LKET} why --buffer 8M -- {workload('reads', 'disk', 30, 4096)}")
    assert "hog[" in recording.result.stdout.split("The slowest operations")[0]
    assert "more: lket-b2a -o report.html trace.lket" in recording.result.stderr
    assert recording.result.stdout.endswith(recording.converter.run("-F", "why", *recording.files))


@pytest.mark.parametrize("budget, command, status", [
    ("max<1h", "true", 0), ("max<1ms", "true", 4), ("max<1ms", "exit 7", 7)])
def test_the_exit_status_is_the_commands_and_then_the_budgets(quick_bpf, budget, command, status):
    result = quick_bpf.capture(f"{LKET} why --buffer 1M --budget 'clock_nanosleep:{budget}' -- "
                               f"sh -c 'sleep 0.02; {command}'", check=False).result
    assert result.returncode == status
    assert ("is BROKEN" if budget == "max<1ms" else "is kept") in result.stderr


def test_a_command_that_the_duration_ends_keeps_no_budget(quick_bpf):
    result = quick_bpf.capture(f"{LKET} why --buffer 1M --duration 0.5s --budget 'read:max<1h' -- "
                               "sh -c 'exec sleep 999'", check=False).result
    assert result.returncode == 5 and "is UNDECIDED" in result.stderr
    assert "still running when --duration ended it" in result.stdout


def test_a_command_that_leaves_a_daemon_says_how_to_trace_that(quick_bpf):
    recording = quick_bpf.capture(f"""trap 'kill $(cat pid)' EXIT
        {LKET} why --buffer 1M -- sh -c 'setsid sleep 999 > /dev/null 2>&1 & echo $! > pid'
        echo daemon $(cat pid)""")
    assert f"left sleep[{recording.told['daemon']}] running" in recording.result.stdout
    assert f"lket why -p {recording.told['daemon']}" in " ".join(recording.result.stdout.split())


def test_files_that_were_removed_keep_no_budget(quick_bpf):
    result = quick_bpf.capture(f"{LKET} why --buffer 8M --rotate 64K --keep 2 --budget "
                               f"'getppid:max<1h' -- {workload('storm', 20_000, 1)}", False).result
    assert result.returncode == 5 and "--keep has left only a part" in result.stderr


def test_ctrl_c_ends_the_recording_and_not_the_report(quick_bpf):
    recording = quick_bpf.capture(f"""
        sleep 1000 & target=$!; trap 'kill $target' EXIT
        {LKET} why --buffer 1M -p $target 2> messages &
        until grep -qs Ctrl-C messages; do sleep 0.1; done; kill -INT $!; wait $!""")
    assert re.match(r"sleep took .* \(100%\) it was sleeping", recording.result.stdout)


def test_it_reports_on_the_files_of_this_recording_only(quick_bpf):
    recording = quick_bpf.capture(f"""echo rubbish > trace.0001.lket
        {LKET} why --rotate 64K --buffer 1M -- {workload('storm', 3000, 1)}""")
    assert f"the trace is in trace.0002.lket to {recording.files[-1].name}" in \
        recording.result.stderr


@pytest.mark.parametrize("options", [
    "--baseline trace.lket", "--baseline trace.lket.old",
    "--baseline trace.0001.lket --rotate 1M --keep 2"])
def test_the_baseline_is_never_replaced(tmp_path, options):
    for name in "trace.lket", "trace.lket.old", "trace.0001.lket":
        (tmp_path / name).touch()
    result = subprocess.run([LKET, "why", *options.split(), "--", "true"], cwd=tmp_path,
                            capture_output=True, text=True)
    assert result.returncode == 2 and "take the place of the baseline" in result.stderr


def test_no_dump_is_no_kept_budget(quick_bpf):
    result = quick_bpf.capture(f"{LKET} why --buffer 1M --flight 1M --budget 'read:max<1s' -- true",
                               check=False).result
    assert result.returncode == 1 and "no trace to report on" in result.stderr


@pytest.mark.extended
@pytest.mark.steady
@pytest.mark.not_in("arm64")
@pytest.mark.parametrize("mode", ["", "--light"], ids=["full", "light"])
def test_postgres_with_and_without_a_backup(every_bpf, mode):
    folder = every_bpf.capture(f"""mode={mode}
        {BENCHMARKS}
        why good 10; why again 15; {BACKUP}; sleep 5; why bad 12""").folder
    b2a = Converter(B2A, folder)
    for baseline, trace in ("good", "again"), ("again", "good"):
        same = b2a.report("--baseline", f"trace.{baseline}", f"trace.{trace}")
        assert same["findings"][0].startswith("No change"), json.dumps(same["change"], indent=1)
    report = b2a.report("--baseline", "trace.good", "trace.bad")
    assert report["change"]["culprits"][0]["name"] == report["change"]["root_culprit"] == "backup"
    commit = next(row for row in report["slowest"] if row["name"] == "fdatasync")
    own = ["fdatasync", "XLogFlush", "CommitTransactionCommand",
           "PostgresMain", "PostmasterMain", "main"]
    assert [name for name in commit["stack"] if name in own] == own
