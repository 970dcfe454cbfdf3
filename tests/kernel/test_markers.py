"""Markers and spans, in programs that know what they did."""

import collections
import os
import re
import shlex
import subprocess
import time

import pytest

from support import servers, viewers
from support.applications import build, build_sites
from support.devices import CLEAN_UP
from support.paths import LKET, SOURCE
from support.recorders import Recording, ThisMachine

ODD = (42, -30, -77, 0x12, -5, None, None, -1, None)


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_every_site_and_operand(any_bpf, optimization):
    program = build_sites(any_bpf.machine, optimization)
    recording = any_bpf.record(program, events="none", options=shlex.join([
        "--usdt", f"{program}:test:text(far:string, bad : string)", "--usdt", str(program)]))
    database = recording.whole
    assert database.column("SELECT arg1 FROM test_value") == [11, -22, 33_000_000_000]
    assert database.one("SELECT * FROM test_odd")[8:-1] == ODD
    assert database.one("SELECT far, bad FROM test_text") == ("far off", None)
    assert 'argument 6 of test:odd is NULL' in recording.result.stderr
    assert re.search('"8@.*nowhere.*" cannot be read', recording.result.stderr)


def test_markers_through_the_tapset(tapset):
    program = build_sites(tapset.machine, "-O2")
    own = build(tapset.machine, "own_markers.c", "-O2", "-pthread")
    script = tapset.machine.share / "markers.stp"
    script.write_text(f"""
        probe process("{program}").mark("value"), process("{own}").mark("*"),
              process("{program.parent}/libsites.so").mark("value") {{ @lket_marker("") }}
        probe process("{program}").mark("text") {{ @lket_marker("far:string, n:uint8") }}""")
    # SystemTap 5.1 goes by the inode that it finds at the start, and the share's do not last.
    in_memory = f"""{CLEAN_UP}
        for file in {program} {own} {program.parent}/libsites.so; do
            cp $file .; mount --bind $(basename $file) $file; later umount -l $file
        done"""
    database = tapset.record(f"sh -c '{program}; {own} >&2'", in_memory,
                             module=tapset.module(script, "-w")).whole
    assert database.column("SELECT arg1 FROM test_value") == [11, -22, 33_000_000_000]
    assert database.one("SELECT far, n FROM test_text") == (None, 8)
    assert database.column("SELECT name FROM spans WHERE dur > 0 ORDER BY end_ts") == \
        ["step 0", "step 1", "outer", "request", "request"]


def test_listing(tmp_path):
    listed = subprocess.run([LKET, "list", "--usdt", build_sites(ThisMachine(tmp_path), "-O2")],
                            check=True, capture_output=True, text=True).stdout
    assert listed.count("test:value") == 3 and "libsites.so" in listed
    assert "(argument 6 cannot be read)" in listed


@pytest.mark.parametrize("option, complaint", [
    ("--usdt={}:test:valeu", "did you mean test:value?"),
    ("--usdt={}:test:value(a:strng)", "did you mean string?"),
    ("--usdt={}:test:value(a, b)", "only 1 argument"), ("--usdt=/etc/passwd", "not an ELF"),
    ("--uprobe={}:mian", "did you mean main?"),
    ("--uprobe=libc:strlen", "is an IFUNC"), ("--uprobe=libc:memcpy", "is an IFUNC"),
    ("--uprobe=libc:strle?", "nothing is left"),
    ("--uprobe={}", "the form is FILE:SYMBOL"), ("--entry-only", "need --usdt"),
    ("--tracepoint=sched:sched_swich", "did you mean sched:sched_switch?")])
def test_a_mistaken_probe_is_refused(bpf_here, option, complaint):
    option = option.format(build_sites(bpf_here.machine, "-O0"))
    recording = bpf_here.capture(shlex.join([str(LKET), "record", option, "--", "echo", "ran"]),
                                 check=False)
    assert complaint in recording.result.stderr
    assert recording.result.returncode != 0 and not recording.result.stdout


def test_semaphores_and_probes_go_with_a_killed_recorder(bpf):
    program = build_sites(bpf.machine, "-O2")
    options = f"--usdt {program}:value --no-children"
    told = bpf.capture(f"""
        coproc {program} wait
        mkfifo other; {program} wait < other > others & exec 9> other
        ask() {{ echo >&${{COPROC[1]}}; read -r -u ${{COPROC[0]}} watchers; }}
        {bpf.command_line(pid="$COPROC_PID", events="none", options=options)} &
        recorder=$!
        until [ -s trace ]; do kill -0 $recorder; sleep 0.1; done
        ask; echo during $watchers
        echo >&9; until [ -s others ]; do sleep 0.1; done; echo bystander $(cat others)
        kill -KILL $recorder; wait $recorder || true
        ask; echo after $watchers""").told
    assert told == {"during": 2, "bystander": 0, "after": 0}


@pytest.mark.parametrize("compiler, language", [("gcc", "c"), ("clang", "c"), ("g++", "c++")])
@pytest.mark.integration
def test_our_own_markers(bpf_here, compiler, language):
    program = build(bpf_here.machine, "own_markers.c", "-O2", "-pthread", "-Wall", "-Wextra",
                    "-Wpedantic", "-Werror", "-x", language, compiler=compiler)
    assert subprocess.check_output(program) == b"watched 0\n"
    recording = bpf_here.record(program, events="default", options=f"--usdt {program}")
    database = recording.whole
    assert recording.told["watched"] == 1
    assert database.rows("SELECT name, depth, parent_id, key, tid = end_tid, dur > 1e7 "
                         "FROM spans") \
        == [("step 0", 1, 1, 0, 1, 1), ("step 1", 1, 1, 0, 1, 1), ("outer", 0, None, 0, 1, 1),
            ("request", 0, None, 8, 0, 1), ("request", 0, None, 7, 0, 1)]
    assert database.one("SELECT id, pid != target_pid FROM app_in_child, traces") == (5, 1)
    assert database.rows("SELECT dur = sum(ns) FROM spans JOIN causes USING (operation_id) "
                         "GROUP BY span_id") == [(1,)] * 5
    spent = collections.Counter(dict(database.rows(
        "SELECT cause, sum(ns) FROM spans JOIN causes USING (operation_id) "
        "WHERE name = 'outer' GROUP BY cause")))
    # Some kernels run no tracer while certain tasks are on the CPU, so a wake-up can be missing.
    # The trace then also lacks the switch away from that task. Only that excuses unknown time.
    missing_switches = database.one("""
        SELECT count(*) FROM spans, (SELECT ts, next_tid, lead(prev_tid) OVER
            (PARTITION BY cpu ORDER BY ts) AS next_to_leave FROM tskdispatch_ctxswitch) switch
        WHERE name = 'outer' AND switch.ts BETWEEN spans.ts AND end_ts
            AND next_tid != next_to_leave""")
    assert spent["sleep"] + (spent["unknown"] if missing_switches else 0) > 19e6
    assert spent["sleep"] == database.one("""
        SELECT total(wakeup.ts - switch.ts) FROM spans
        JOIN tskdispatch_ctxswitch switch ON prev_tid = spans.tid AND prev_state = 'sleeping'
            AND switch.ts BETWEEN spans.ts AND end_ts
        JOIN tskdispatch_wakeup wakeup ON target_tid = spans.tid
            AND wakeup.ts BETWEEN switch.ts AND end_ts
        WHERE name LIKE 'step %'""")
    assert {"outer", "step 1", "request"} <= \
        {item.name for item in viewers.Perfetto(recording.converter, *recording.files).slices}


def test_a_marker_is_a_nop_and_can_be_compiled_away(tmp_path):
    def code(body, *flags):
        subprocess.run(["gcc", "-O2", "-c", "-xc", "-", f"-I{SOURCE}/runtime/include", *flags],
                       input=f"#include <lket.h>\nvoid f(long id) {{ {body} }}", text=True,
                       cwd=tmp_path, check=True)
        subprocess.run(["objcopy", "-Obinary", "-j.text", "./-.o", "code"], cwd=tmp_path,
                       check=True)
        return (tmp_path / "code").read_bytes()

    assert code("LKET_MARK(a, id);") == b"\x90" + code("")
    assert code("if (LKET_ENABLED(a)) LKET_BEGIN_NAMED(\"a\", id);", "-DLKET_DISABLE") == code("")


def test_pythons_collections(bpf_here):
    script = ("import gc, os\n"
              "for _ in range(100000): cycle = []; cycle.append(cycle)\n"
              "gc.collect(); gc.disable()\n"
              "print('collections', sum(s['collections'] for s in gc.get_stats()), flush=True)\n"
              "os._exit(0)")
    recording = bpf_here.record(shlex.join(["/usr/bin/python3", "-c", script]), events="default",
                                options="--no-children --usdt '/usr/bin/python3:python:gc__*'")
    assert recording.whole.one("SELECT count(*), count(dur) FROM spans WHERE name = 'gc'") == \
        (recording.told["collections"],) * 2
    assert recording.told["collections"] > 30


@pytest.mark.integration
def test_postgres_under_pgbench(bpf_here):
    folder = bpf_here.machine.share
    with servers.Postgres(durable=True) as server:
        postgres = server.folder / "postgres"
        bench = [servers.postgres_program("pgbench"), "-h", server.folder, "-U", "tester"]
        subprocess.run([*bench, "-iq", "postgres"], check=True, capture_output=True)
        with subprocess.Popen([LKET, "record", "-o", "trace", "-p", str(server.process.pid),
                               "--usdt", f"{postgres}:postgresql:query(query:string)",
                               "--usdt", f"{postgres}:postgresql:buffer__sync__start"],
                              cwd=folder) as recorder:
            while not (folder / "trace").exists() or not os.path.getsize(folder / "trace"):
                assert recorder.poll() is None
                time.sleep(0.05)
            subprocess.run([*bench, "-n", "-c2", "-t50", "postgres"], check=True,
                           capture_output=True)
            recorder.terminate()
    recording = Recording(folder, subprocess.CompletedProcess([], 0, ""))
    database = recording.whole
    assert dict(database.rows("SELECT substr(text, 1, 6), count(dur) FROM spans "
                              "WHERE name = 'query' AND text GLOB '[A-Z]*' GROUP BY 1")) == \
        {"BEGIN;": 100, "UPDATE": 300, "SELECT": 100, "INSERT": 100, "END;": 100}
    commit = database.one(
        "SELECT spans.ts, operations.path, blame FROM spans JOIN operations USING (span_id) "
        "JOIN causes ON causes.operation_id = spans.operation_id WHERE text = 'END;' AND "
        "operations.name = 'fdatasync' AND cause = 'device' ORDER BY operations.dur DESC LIMIT 1")
    assert "/pg_wal/" in commit[1] and commit[2] in database.column("SELECT name FROM devices")
    report = recording.converter.run("-F", "latency", "--from", commit[0], "--to", commit[0],
                                     *recording.files)
    assert all(words in report for words in
               ("END;", f"device    {commit[2]}", f"in fdatasync of {commit[1]}"))
    query = re.search(r"(?s)```sql\n(.*?)```", (SOURCE / "docs/applications.md").read_text())[1]
    assert len(database.rows(query)) == 1
