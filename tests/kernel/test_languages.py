"""The frames of Python, Java and Node.js, against what each says of itself.

LKET_PYTHONS, LKET_JAVAS and LKET_NODES may list more versions to try.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.applications import APPLICATIONS
from support.devices import CLEAN_UP
from support.paths import LKET
from support.stacks import frames_of, line_of, report_of, steps_of


def versions(name, usual):
    return pytest.mark.parametrize(name, [usual, *os.environ.get(f"LKET_{name.upper()}S",
                                                                 "").split()])


PYTHONS, NODES = versions("python", "/usr/bin/python3"), versions("node", "node")
JAVAS = versions("java", shutil.which("java"))
WAITER = f"-BS {APPLICATIONS}/waiter.py"


def record(recorder, command, before="", options=""):
    """Returns the recording, and the texts that the command has left beside it."""
    recording = recorder.record(command, before, events="default", options=f"--stacks {options}")
    told = [path.read_text() for path in recording.files[1:]]
    del recording.files[1:]
    return recording, told


def assert_as_traceback(step, told):
    ours = [[name.rpartition(".")[2], line] for name, line in frames_of(step)]
    assert ours[-len(told):] == told[::-1]
    assert step["code"][0]["function"] == "Ledger.größe_speichern"


@PYTHONS
@pytest.mark.parametrize("way", ["exit", "thread", "fork"])
def test_python_agrees_with_traceback(bpf_here, python, way):
    recording, (told,) = record(bpf_here, f"{python} {WAITER} {way}")
    assert_as_traceback(steps_of(report_of(bpf_here, recording), "saver")[0], json.loads(told))
    assert b"hunter2" not in recording.files[0].read_bytes()


def test_python_in_a_pid_namespace(every_bpf):
    recording, (told,) = record(every_bpf, f"unshare -pf /usr/bin/python3 {WAITER} thread",
                                options="--light")
    steps = steps_of(report_of(every_bpf, recording), "saver")
    assert_as_traceback(next(step for step in steps if step["cause"] == "sleep"), json.loads(told))


def test_python_that_was_asleep_before_the_recording(bpf_here):
    shown = bpf_here.capture(f"""{CLEAN_UP}
        printf 'import time\\ndef wait_long():\\n    time.sleep(99)\\nwait_long()' > app.py
        /usr/bin/python3 app.py & later kill $!
        until grep -q '^230 ' /proc/$!/syscall; do sleep 0.05; done
        {LKET} why -p $! --duration 1.2s""").result.stdout
    assert "in wait_long (app.py:3) < <module> (app.py:4)" in shown


def test_a_later_file_names_its_frames_again(bpf_here):
    job = f"""/usr/bin/python3 {WAITER} exit; kill -USR1 $PPID
        until [ -e trace.0002 ]; do sleep 0.05; done; /usr/bin/python3 {WAITER} exit"""
    recording = bpf_here.record("sh job", f"cat > job <<'END'\n{job}\nEND", events="default",
                                options="--stacks --rotate 64M")
    told, _, later = recording.files
    report = recording.converter.report("--comm", "saver", later)
    assert_as_traceback(steps_of(report, "saver")[0], json.loads(told.read_text()))


@PYTHONS
def test_the_gil_has_its_holder(bpf_here, python):
    recording, _ = record(bpf_here, f"{python} {WAITER} gil")
    row = next(row for row in report_of(bpf_here, recording)["critical_path"]
               if row["comm"] == "cruncher" and row["cause"] == "running")
    wait = row["via"][-1]
    assert (wait["comm"], wait["cause"], wait["resource"]) == ("request", "lock", "GIL")
    assert wait["code"][0]["line"] == line_of("the wait for the GIL", "waiter.py")
    assert row["code"][0]["function"] == "crunch" and row["ns"] > 0.75 * 500_000_000


def test_an_unknown_python_gets_native_frames_and_says_so(bpf_here):
    program, image = bpf_here.machine.share / "python9", Path("/usr/bin/python3").read_bytes()
    symbols = subprocess.getoutput("objdump -DF --disassemble=Py_Version /usr/bin/python3")
    at = int(re.search(r"<Py_Version.*Offset: (\w+)\):", symbols)[1], 16)
    program.write_bytes(image[:at + 2] + b"\x63" + image[at + 3:])
    program.chmod(0o755)
    recording, _ = record(bpf_here, f"env PYTHONHOME=/usr {program} {WAITER} exit")
    stack = steps_of(report_of(bpf_here, recording), "saver")[0]["stack"]
    assert "_PyEval_EvalFrameDefault" in stack and "save" not in stack
    assert "Not seen: the Python functions in python9, as only" in \
        recording.converter.run("-F", "why", *recording.files)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "--release", "11", "-d", folder, APPLICATIONS / "Waiter.java"],
                   check=True)
    return folder


COMPILED = "-Xcomp -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Waiter::*"


@pytest.mark.integration
@JAVAS
@pytest.mark.parametrize("flags", ["-Xint", f"{COMPILED} -XX:TieredStopAtLevel=1",
                                   f"{COMPILED} -XX:-TieredCompilation"], ids=["int", "c1", "c2"])
def test_java_agrees_with_jstack(bpf_here, classes, java, flags):
    jstack = Path(java).resolve().with_name("jstack")
    job = f"""set -f; mkfifo fifo; {java} {flags} -cp {classes} Waiter wait & exec 9> fifo
        until grep -q readLedger trace-jstack && ! grep -q open0 trace-jstack; do
            {jstack} $! > trace-jstack
        done 2> /dev/null
        sleep 0.3; echo >&9; wait"""
    recording, (dump,) = record(bpf_here, "bash job", f"cat > job <<'END'\n{job}\nEND")
    told = re.findall(r"\tat (\S+)\((?:\S+/)?(.*)\)", dump.split('"saver"')[1].split("\n\n")[0])
    step = next(step for step in steps_of(report_of(bpf_here, recording, "--comm", "saver"),
                                          "saver") if step["operation"] == "read")
    ours = [(name, line or "Native Method") for name, line in frames_of(step)
            if re.match(r"(java\.|Waiter\.)", name)]
    assert len(told) >= 7 and ours == [frame for frame in told if "$$Lambda" not in frame[0]]
    assert step["code"][0]["function"] == "Waiter.readLedger"


@pytest.mark.integration
@JAVAS
def test_java_that_computes(bpf_here, classes, java):
    recording, _ = record(bpf_here, f"{java} -cp {classes} Waiter compute")
    row = next(step for step in steps_of(report_of(bpf_here, recording), "saver")
               if step["cause"] == "running")
    assert row["code"][0]["function"] == "Waiter.mix" and row["code"][0]["ns"] > row["ns"] * 0.8
    assert row["stack"][1] == "Waiter.compute"


@pytest.mark.integration
@JAVAS
@pytest.mark.parametrize("collector", ["Serial", "G1"])
def test_a_pause_for_collection(bpf_here, classes, java, collector):
    recording, (log,) = record(bpf_here, f"{java} -XX:+Use{collector}GC -Xlog:gc:file=trace-gc "
                                         f"-cp {classes} Waiter collect")
    paused = 1e6 * sum(map(float, re.findall(r"Pause.* ([\d.]+)ms", log)))
    report = report_of(bpf_here, recording, "--comm", "saver")
    ours = sum(row["ns"] for row in report["critical_path"]
               if [*row["via"], row][0]["cause"] == "gc")
    assert ours == pytest.approx(paused, rel=0.25)
    assert (report["verdict"]["cause"], report["verdict"]["culprit"]) == ("gc", "VM Thread")


@pytest.mark.integration
@NODES
@pytest.mark.parametrize("flags", ["--perf-basic-prof",
                                   "--perf-prof --interpreted-frames-native-stack"])
def test_node_with_its_flag(bpf_here, node, flags):
    run = f"sh -c '{node} {flags} {APPLICATIONS}/waiter.js & echo $! > trace-pid; wait'"
    recording, (pid,) = record(bpf_here, run)
    Path(f"/tmp/perf-{int(pid)}.map").unlink(missing_ok=True)
    rows = report_of(bpf_here, recording)["critical_path"]
    running, asleep = (next(row for row in rows if row["cause"] == cause)
                       for cause in ("running", "sleep"))
    assert (running["code"][0]["function"], running["code"][0]["line"]) == \
        ("render", f"{APPLICATIONS}/waiter.js:5")
    assert " pause save " in " ".join(asleep["stack"]) and asleep["code"][0]["function"] == "pause"


@pytest.mark.integration
@NODES
def test_node_without_it(bpf_here, node):
    shown = bpf_here.capture(f"{LKET} why -- {node} {APPLICATIONS}/waiter.js").result.stdout
    assert "need node's flag --perf-basic-prof" in shown and "render" not in shown


@pytest.mark.integration
@pytest.mark.not_in("arm64")
def test_a_perf_map_in_a_container(bpf):
    """The map that another process with that pid has left outside is not taken."""
    run = (f"unshare -mpf sh -c 'mount -t tmpfs none /tmp; "
           f"exec node --perf-basic-prof {APPLICATIONS}/waiter.js'")
    recording, _ = record(bpf, run, f"{CLEAN_UP}\necho '0 ffffff JS:*other /a.js:1:1' > "
                                    "/tmp/perf-1.map; later rm /tmp/perf-1.map")
    assert "render" in [site["function"] for row in report_of(bpf, recording)["critical_path"]
                        for site in row["code"]]
